#include "idl/loader.h"
#include "base/os/clock.h"
#include "base/os/file.h"
#include "base/os/process.h"
#include "base/string.h"
#include "core/settings.h"
#include "idl/idl_account.h"
#include "solana/programs.h"
#include <errno.h>
#include <sys/stat.h>

/* File timestamps are coarse: a file newer than this could change again with the same identity. */
enum { TIMESTAMP_RESOLUTION_MS = 3000 };

struct file_identity {
    uint64_t parts[5]; /* all zero if it cannot be trusted */
};

/* A cache entry's value. The fingerprint covers the source bytes, so the entry is valid on any
 * cluster. */
struct cached_idl {
    const struct idl *idl;
    struct file_identity identity;
};

static void set_lookup_result(struct idl_lookup *lookup, struct cache_entry *entry,
                              const char *source)
{
    lookup->cache_entry = entry;
    lookup->idl = ((const struct cached_idl *)entry->value)->idl;
    lookup->fingerprint = entry->fingerprint;
    lookup->source = source;
}

/* Returns the entry under `key` if it matches `account_data` and `identity`, or else compiles a new
 * one. */
static struct cache_entry *load_idl(struct call *call, const char *key, const char *label,
                                    const struct idl_account_data *account_data,
                                    struct file_identity identity)
{
    char fingerprint[FINGERPRINT_STRING_SIZE];
    fingerprint_compute(fingerprint, &account_data->bytes, 1);
    struct cache_entry *entry = cache_find(key);
    if (entry && strcmp(entry->fingerprint, fingerprint) == 0 &&
        memcmp(&((const struct cached_idl *)entry->value)->identity, &identity, sizeof identity) ==
            0)
        return entry;
    cache_release(entry);

    entry = cache_entry_create();
    struct cached_idl *compiled = entry->value = ARENA_NEW(&entry->arena, struct cached_idl, 1);
    struct arena scratch = {};
    struct span text;
    const char *reason = idl_account_get_text(&text, &scratch, account_data);
    if (reason)
        call_fail(call, ERROR_INVALID, "%s %s", label, reason);
    else if (call_check_active(call))
        *compiled = (struct cached_idl){idl_parse(&entry->arena, call, label, text), identity};
    arena_free(&scratch);
    if (!compiled->idl ||
        (!arena_reserve(call->arena, compiled->idl->size) && !call_fail_busy(call))) {
        cache_release(entry);
        return nullptr;
    }
    memcpy(entry->fingerprint, fingerprint, sizeof fingerprint);
    cache_store(entry, key, compiled->idl->size);
    return entry;
}

static struct cache_entry *load_file(struct call *call, const char *path, const char *label,
                                     const struct stat *status)
{
    struct file_identity identity = {{status->st_dev, status->st_ino, (uint64_t)status->st_size,
                                      (uint64_t)status->st_ctim.tv_sec,
                                      (uint64_t)status->st_ctim.tv_nsec}};
    struct cache_entry *entry = cache_find(path);
    if (entry && memcmp(&((const struct cached_idl *)entry->value)->identity, &identity,
                        sizeof identity) == 0)
        return entry;
    cache_release(entry);

    if (clock_get_unix_ms() - status->st_ctim.tv_sec * 1000 < TIMESTAMP_RESOLUTION_MS)
        identity = (struct file_identity){};
    struct idl_account_data file = {};
    if (!S_ISREG(status->st_mode))
        call_fail(call, ERROR_INVALID, "%s is not a regular file", label);
    else if (!file_read(&file.bytes, call->arena, path, IDL_MAX_TEXT_BYTES))
        call_fail(call, ERROR_INVALID, "%s cannot be read: %s", label,
                  errno == EFBIG ? "it is over the limit of 4 MiB" : strerror(errno));
    else
        return load_idl(call, path, label, &file, identity);
    return nullptr;
}

/* Returns whether `directory` contains the IDL file, valid or not. */
static bool search_directory(struct idl_lookup *lookup, struct call *call, struct span directory)
{
    const char *name =
        arena_format(call->arena, "_idl/%s.json", pubkey_to_string(call->arena, &lookup->program));
    const char *path = arena_format(call->arena, "%.*s/%s", SPAN_ARG(directory), name);
    struct stat status;
    if (stat(path, &status) != 0)
        return errno != ENOENT && errno != ENOTDIR &&
               !call_fail(call, ERROR_INVALID, "%s cannot be read: %s", name, strerror(errno));
    struct cache_entry *entry = load_file(call, path, name, &status);
    if (entry)
        set_lookup_result(lookup, entry, "file");
    return true;
}

static bool search_files(struct idl_lookup *lookup, struct call *call)
{
    for (size_t i = settings.tool_directory_count; i-- > 0;)
        if (search_directory(lookup, call, span_from_string(settings.tool_directories[i])))
            return true;
    const char *bundled = process_find_data_path(call->arena, "tools.d");
    return bundled && search_directory(lookup, call, span_from_string(bundled));
}

static void fail_not_found(struct call *call, const struct pubkey *program)
{
    const char *id = pubkey_to_string(call->arena, program);
    struct cluster cluster = {.name = "this cluster"};
    if (!program_get_name(program) && !rpc_get_cluster(&cluster, call))
        return;
    call_fail(
        call, ERROR_INVALID,
        "No Anchor IDL is published for %s on %s; an operator can put one in a tools directory, "
        "as _idl/%s.json",
        id, cluster.name, id);
}

static void search_accounts(struct idl_lookup *lookup, struct call *call,
                            const struct account accounts[IDL_SOURCE_COUNT])
{
    static const char *const sources[IDL_SOURCE_COUNT] = {"metadata", "legacy"};
    const char *id = pubkey_to_string(call->arena, &lookup->program);
    for (enum idl_source source = 0; source < IDL_SOURCE_COUNT && !lookup->idl; source++) {
        struct idl_account_data account_data;
        const char *label = arena_format(call->arena, "The IDL that %s publishes", id);
        const char *key = arena_format(call->arena, "%s %s", sources[source], id);
        const char *reason =
            idl_account_read(&account_data, source, &accounts[source], &lookup->program);
        struct cache_entry *entry = nullptr;
        if (reason)
            call_fail(call, ERROR_INVALID, "%s %s", label, reason);
        else if (account_data.bytes.data)
            entry = load_idl(call, key, label, &account_data, (struct file_identity){});
        if (entry)
            set_lookup_result(lookup, entry, sources[source]);
        else if (call->error.kind != ERROR_NONE && call->error.kind != ERROR_INVALID)
            return; /* a transient error must not select the legacy IDL */
    }
}

static void move_error(struct idl_lookup *lookup, struct call *call)
{
    lookup->error = lookup->idl ? (struct call_error){} : call->error;
    call->error = (struct call_error){};
}

bool idl_find_each_with_accounts(struct idl_lookup *items, size_t count, struct call *call,
                                 struct account *extra, size_t extra_count)
{
    struct call_error saved_error = call->error;
    struct idl_lookup **remote = ARENA_NEW(call->arena, struct idl_lookup *, count);
    struct pubkey *addresses =
        ARENA_NEW(call->arena, struct pubkey, count * IDL_SOURCE_COUNT + extra_count);
    size_t remote_count = 0;
    call->error = (struct call_error){};
    for (struct idl_lookup *lookup = items; lookup < items + count; lookup++) {
        *lookup = (struct idl_lookup){.program = lookup->program};
        if (!search_files(lookup, call) && !program_get_name(&lookup->program)) {
            idl_account_derive_addresses(&addresses[remote_count * IDL_SOURCE_COUNT],
                                         &lookup->program);
            remote[remote_count++] = lookup;
        }
        move_error(lookup, call);
    }
    size_t extra_index = remote_count * IDL_SOURCE_COUNT;
    struct account *accounts = ARENA_NEW(call->arena, struct account, extra_index + extra_count);
    for (size_t i = 0; i < extra_count; i++)
        addresses[extra_index + i] = extra[i].address;
    bool is_fetched = accounts_fetch(accounts, call, addresses, extra_index + extra_count, nullptr);
    for (size_t i = 0; is_fetched && i < extra_count; i++)
        extra[i] = accounts[extra_index + i];
    for (size_t i = 0; i < remote_count; i++) {
        if (is_fetched) {
            search_accounts(remote[i], call, &accounts[i * IDL_SOURCE_COUNT]);
            move_error(remote[i], call);
        } else {
            remote[i]->error = call->error;
        }
    }
    call->error = saved_error;
    return is_fetched;
}

void idl_find_each(struct idl_lookup *items, size_t count, struct call *call)
{
    idl_find_each_with_accounts(items, count, call, nullptr, 0);
}

bool idl_find(struct idl_lookup *out, struct call *call, const struct pubkey *program)
{
    out->program = *program;
    idl_find_each(out, 1, call);
    if (out->error.kind != ERROR_NONE)
        call->error = out->error;
    else if (!out->idl)
        fail_not_found(call, program);
    return out->idl != nullptr;
}

void idl_release(struct idl_lookup *lookup)
{
    cache_release(lookup->cache_entry);
    *lookup = (struct idl_lookup){.program = lookup->program};
}

bool idl_check_fingerprint(const struct idl_lookup *lookup, struct call *call,
                           const char *fingerprint)
{
    return !fingerprint || strcmp(lookup->fingerprint, fingerprint) == 0 ||
           call_fail(
               call, ERROR_INVALID,
               "The IDL of %s has changed since this was set up; prepare it again, or have an "
               "operator register it again",
               pubkey_to_string(call->arena, &lookup->program));
}

bool anchor_check_fingerprint(struct call *call, const char *program_id, const char *fingerprint)
{
    struct pubkey program;
    struct idl_lookup lookup;
    if (!pubkey_parse_argument(&program, call, "programId", span_from_string(program_id)) ||
        !idl_find(&lookup, call, &program))
        return false;
    bool is_same = idl_check_fingerprint(&lookup, call, fingerprint);
    idl_release(&lookup);
    return is_same;
}
