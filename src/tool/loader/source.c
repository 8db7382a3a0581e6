#include "tool/loader/source.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/string.h"
#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    /* Long enough for `git checkout`, or an editor that saves by renaming, to put a file back. */
    DELETION_WAIT_MS = 200,
    /* Timestamps are coarse: a file this recent could change again with the same ctime. */
    TIMESTAMP_RESOLUTION_MS = 20,
    CHUNK_BYTES = 256,
    DELETED = -1,
};

struct walk {
    struct sources *sources;
    struct arena arena;
    size_t directory_index, known_count;
    bool reread;
    int64_t now_unix_ms;
    /* Paths that could not be examined, and so may contain files that the scan did not list. */
    struct source **unreadable;
    size_t unreadable_count;
};

static int compare_sources(const void *left, const void *right)
{
    const struct source *a = *(struct source *const *)left, *b = *(struct source *const *)right;
    if (a->directory_index != b->directory_index)
        return a->directory_index < b->directory_index ? -1 : 1;
    return strcmp(a->relative, b->relative);
}

static struct source *create_source(const struct walk *walk, const char *relative)
{
    struct source *source = alloc_or_abort(sizeof *source);
    source->directory_index = walk->directory_index;
    source->arena.chunk_size = CHUNK_BYTES;
    source->path = arena_format(&source->arena, "%s/%s",
                                walk->sources->directories[walk->directory_index], relative);
    source->relative = source->path + strlen(source->path) - strlen(relative);
    struct span stem = span_from_string(relative);
    source->is_module = span_starts_with(stem, "_lib/");
    stem = span_skip(stem, source->is_module ? strlen("_lib/") : 0);
    stem.len -= span_ends_with(stem, ".lua") ? strlen(".lua") : 0;
    source->name = string_replace_byte(&source->arena, stem, '/', '.');
    return source;
}

static struct source *find_or_add_source(struct walk *walk, const char *relative)
{
    struct sources *sources = walk->sources;
    const struct source *key =
        &(struct source){.directory_index = walk->directory_index, .relative = relative};
    struct source **known = walk->known_count ? bsearch(&key, sources->list, walk->known_count,
                                                        sizeof *sources->list, compare_sources)
                                              : nullptr;
    struct source *source = known ? *known : create_source(walk, relative);
    if (!known)
        ARENA_PUSH(&sources->arena, sources->list, sources->count) = source;
    source->seen = true;
    source->missing_since = 0;
    return source;
}

static void reset_source(struct source *source)
{
    arena_free(&source->content);
    source->content.chunk_size = CHUNK_BYTES;
    source->changed = true;
    source->was_read = false;
    source->text = SPAN("");
    source->chunk = (struct chunk){.name = source->relative};
    source->digest[0] = '\0';
}

static void set_unreadable(struct source *source, const char *reason)
{
    source->is_identity_stable = false;
    if (source->chunk.error && strcmp(source->chunk.error, reason) == 0)
        return;
    reset_source(source);
    source->chunk.error = arena_copy(&source->content, span_from_string(reason));
}

static const char *format_read_error(struct walk *walk, int error)
{
    if (error == EFBIG)
        return "it is over the limit of 1 MiB for a Lua file";
    if (error == ELOOP)
        return "it is a symbolic link that loops; point it at a file, or remove it";
    return arena_format(&walk->arena, "it cannot be read: %s", strerror(error));
}

static bool is_timestamp_stable(const struct walk *walk, const struct stat *status)
{
    int64_t changed_at = status->st_ctim.tv_sec * 1000 + status->st_ctim.tv_nsec / 1000000;
    /* A tv_nsec of 0 suggests a file system with a resolution of seconds. */
    return llabs(walk->now_unix_ms - changed_at) >
           (status->st_ctim.tv_nsec ? TIMESTAMP_RESOLUTION_MS : 2000);
}

static void update_text(struct source *source, struct span text)
{
    if (source->was_read && span_equal(text, source->text))
        return;
    reset_source(source);
    source->text = (struct span){arena_copy(&source->content, text), text.len};
    source->was_read = true;
}

static void refresh_source(struct walk *walk, struct source *source, const struct stat *status)
{
    const uint64_t file_identity[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size,
                                      (uint64_t)status->st_ctim.tv_sec,
                                      (uint64_t)status->st_ctim.tv_nsec};
    if (source->is_identity_stable && !walk->reread &&
        memcmp(file_identity, source->file_identity, sizeof file_identity) == 0)
        return;
    /* The watch on a link's directory reports no change to the link's target. */
    struct stat link_status;
    if (walk->sources->watch && lstat(source->path, &link_status) == 0 &&
        S_ISLNK(link_status.st_mode))
        directory_watch_add(walk->sources->watch, source->path);
    struct arena scratch = {};
    struct span text;
    if (file_read(&text, &scratch, source->path, MAX_SOURCE_BYTES)) {
        memcpy(source->file_identity, file_identity, sizeof file_identity);
        source->is_identity_stable = is_timestamp_stable(walk, status);
        update_text(source, text);
    } else {
        set_unreadable(source, format_read_error(walk, errno));
    }
    arena_free(&scratch);
}

void source_compile(struct source *source)
{
    if (!source->was_read || source->digest[0])
        return;
    digest_format(source->digest, source->text);
    chunk_compile(&source->chunk, &source->content, source->relative, source->text);
}

static bool is_not_found(int error)
{
    return error == ENOENT || error == ENOTDIR;
}

static void report_path_error(struct walk *walk, const char *relative, int error)
{
    struct source *source = find_or_add_source(walk, relative);
    set_unreadable(source, format_read_error(walk, error));
    if (!is_not_found(error) && error != ELOOP)
        ARENA_PUSH(&walk->arena, walk->unreadable, walk->unreadable_count) = source;
}

static bool is_ignored(const FTSENT *entry)
{
    const char *name = entry->fts_name;
    bool is_reserved =
        entry->fts_level == 1 && string_list_contains("_lib,_prompts,_resources", name);
    return entry->fts_level > FTS_ROOTLEVEL && (*name == '.' || (*name == '_' && !is_reserved));
}

static void visit_entry(struct walk *walk, const FTSENT *entry)
{
    const char *relative =
        entry->fts_path + strlen(walk->sources->directories[walk->directory_index]);
    relative += *relative == '/';
    bool is_lua = span_ends_with(span_from_string(relative), ".lua") &&
                  !span_ends_with(span_from_string(relative), "_spec.lua");
    switch (entry->fts_info) {
    case FTS_D:
        /* fts has not read the directory yet, so no change can fall between the two. */
        if (walk->sources->watch)
            directory_watch_add(walk->sources->watch, entry->fts_path);
        break;
    case FTS_DC:
        set_unreadable(find_or_add_source(walk, relative),
                       "it is a symbolic link that loops back to a parent directory; remove it");
        break;
    case FTS_F:
        if (is_lua)
            refresh_source(walk, find_or_add_source(walk, relative), entry->fts_statp);
        break;
    case FTS_DEFAULT:
        if (is_lua)
            set_unreadable(find_or_add_source(walk, relative), "it is not a regular file");
        break;
    case FTS_SLNONE: {
        /* fts discards the errno of a link that it cannot resolve. */
        int error = stat(entry->fts_path, &(struct stat){}) == 0 ? ENOENT : errno;
        if (is_lua || !is_not_found(error))
            report_path_error(walk, relative, error);
        break;
    }
    case FTS_DNR:
    case FTS_NS:
    case FTS_ERR:
        if (!is_not_found(entry->fts_errno))
            report_path_error(walk, relative, entry->fts_errno);
        break;
    default:
        break;
    }
}

static void walk_directory(struct walk *walk)
{
    char *roots[] = {
        arena_copy_string(&walk->arena, walk->sources->directories[walk->directory_index]),
        nullptr};
    FTS *tree = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, nullptr);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (is_ignored(entry))
            fts_set(tree, entry, FTS_SKIP);
        else
            visit_entry(walk, entry);
    }
    /* fts_read sets errno to 0 at the end of the tree. */
    if (errno)
        report_path_error(walk, "", errno);
    if (tree)
        fts_close(tree);
}

/* Whether `source`, which the scan did not list, may still exist under an unreadable directory. */
static bool is_hidden_by_error(const struct walk *walk, const struct source *source)
{
    for (size_t i = 0; i < walk->unreadable_count; i++) {
        const struct source *directory = walk->unreadable[i];
        struct span prefix = span_from_string(directory->relative);
        if (directory->directory_index == source->directory_index &&
            span_starts_with(span_from_string(source->relative), prefix.data) &&
            (!prefix.len || source->relative[prefix.len] == '/'))
            return stat(source->path, &(struct stat){}) == 0 || !is_not_found(errno);
    }
    return false;
}

static void free_source(struct source *source)
{
    tool_release(source->tool);
    free(source->error);
    arena_free(&source->content);
    arena_free(&source->arena);
    free(source);
}

bool source_is_deleted(const struct source *source)
{
    return source->missing_since == DELETED;
}

/* Rebuilds the list without the files that the previous scan marked as deleted. */
static void remove_deleted_sources(struct sources *sources)
{
    struct sources old = *sources;
    sources->arena = (struct arena){};
    sources->list = nullptr;
    sources->count = 0;
    for (size_t i = 0; i < old.count; i++) {
        struct source *source = old.list[i];
        source->seen = source->changed = false;
        if (source_is_deleted(source))
            free_source(source);
        else
            ARENA_PUSH(&sources->arena, sources->list, sources->count) = source;
    }
    arena_free(&old.arena);
}

static void handle_missing_file(const struct walk *walk, struct source *source)
{
    int64_t now = clock_get_monotonic_ms();
    if (!source->missing_since)
        source->missing_since = now;
    if (now - source->missing_since < DELETION_WAIT_MS) {
        walk->sources->any_pending = true;
        return;
    }
    source->missing_since = DELETED;
    source->changed = true;
}

void sources_scan(struct sources *sources, bool reread)
{
    remove_deleted_sources(sources);
    struct walk walk = {.sources = sources,
                        .known_count = sources->count,
                        .reread = reread,
                        .now_unix_ms = clock_get_unix_ms()};
    for (; walk.directory_index < sources->directory_count; walk.directory_index++)
        walk_directory(&walk);
    if (sources->count > walk.known_count)
        qsort(sources->list, sources->count, sizeof *sources->list, compare_sources);

    sources->any_changed = sources->any_pending = false;
    for (size_t i = 0; i < sources->count; i++) {
        if (!sources->list[i]->seen && !is_hidden_by_error(&walk, sources->list[i]))
            handle_missing_file(&walk, sources->list[i]);
        sources->any_changed |= sources->list[i]->changed;
    }
    arena_free(&walk.arena);
}
