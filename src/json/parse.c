/* The JSON parser: json_scan validates, cJSON builds the tree, and each number gets its source
 * text. */
#include "base/interrupt.h"
#include "base/string.h"
#include "json/json.h"
#include "json/path.h"
#include <pthread.h>
#include <stdlib.h>

/* BYTES_PER_VALUE is one node, plus the alignment padding of its name and text. */
enum { BYTES_PER_VALUE = sizeof(cJSON) + 32, LINEAR_SEARCH_MAX = 12, MAX_PATH_BYTES = 200 };

/* cJSON's hooks are process-wide, so they look up the arena of the parse on this thread. */
static thread_local struct arena *parse_arena;

static void *allocate_in_arena(size_t size)
{
    return is_interrupted() ? nullptr : arena_alloc_uninitialized(parse_arena, size);
}

static void skip_free(void *)
{
}

static void install_hooks()
{
    cJSON_InitHooks(&(cJSON_Hooks){allocate_in_arena, skip_free});
}

static bool is_number_start(char byte)
{
    return byte == '-' || (byte >= '0' && byte <= '9');
}

static struct span read_number(const char *position, const char *end)
{
    const char *start = position;
    while (position < end && (is_number_start(*position) || *position == '+' || *position == '.' ||
                              (*position | 0x20) == 'e'))
        position++;
    return span_from_range(start, position);
}

/* Returns a copy of `text` without the escapes and numbers that cJSON would truncate or reject. */
static struct span rewrite_for_cjson(struct arena *arena, struct span text)
{
    struct buffer out = {.arena = arena};
    const char *end = text.data + text.len;
    bool in_string = false;
    for (const char *position = text.data; position < end;) {
        struct span token = {position, 1}, replacement = {};
        int unit = json_parse_escaped_unit(position, end);
        if (json_is_surrogate_pair(position, end)) {
            token.len = 12;
        } else if (unit == 0 || (unit >= 0xD800 && unit <= 0xDFFF)) {
            token.len = 6;
            replacement = unit ? SPAN("\xEF\xBF\xBD") : SPAN("\xC0\x80");
        } else if (*position == '\\') {
            token.len = 2;
        } else if (*position == '"') {
            in_string = !in_string;
        } else if (!in_string && is_number_start(*position)) {
            token = read_number(position, end);
            replacement = SPAN("0");
        }
        buffer_append(&out, replacement.data ? replacement : token);
        position += token.len;
    }
    return buffer_to_span(&out);
}

static struct span find_next_number(const char **cursor, const char *end)
{
    const char *position = *cursor;
    for (; !is_number_start(*position); position++) {
        if (*position != '"')
            continue;
        for (position = json_skip_plain(position + 1, end); *position != '"';
             position = json_skip_plain(position, end))
            position += *position == '\\' ? 2 : 1;
    }
    struct span number = read_number(position, end);
    *cursor = position + number.len;
    return number;
}

/* In document order, the n-th number node is the n-th number in the text. */
static void restore_numbers(struct arena *arena, cJSON *node, const char **cursor, const char *end)
{
    if (node->type == cJSON_Number) {
        node->type = cJSON_Raw;
        node->valuestring = arena_copy(arena, find_next_number(cursor, end));
    }
    for (cJSON *item = node->child; item && !is_interrupted(); item = item->next)
        restore_numbers(arena, item, cursor, end);
}

static const char *find_duplicate_member(struct arena *arena, const cJSON *object)
{
    if (cJSON_GetArraySize(object) <= LINEAR_SEARCH_MAX) {
        JSON_FOR_EACH (member, object)
            if (json_get(object, member->string) != member)
                return member->string;
        return nullptr;
    }
    struct sorted_index members = json_index_members(arena, object);
    const struct sorted_index_entry *duplicate = sorted_index_find_duplicate(&members);
    return duplicate ? duplicate->name : nullptr;
}

/* Returns the first duplicate member name in `node`, or nullptr. Sets `*object` to its object. */
static const char *find_duplicate_name(struct arena *arena, const cJSON *node, const cJSON **object)
{
    const char *name = node->type == cJSON_Object ? find_duplicate_member(arena, node) : nullptr;
    *object = node;
    for (const cJSON *item = node->child; item && !name && !is_interrupted(); item = item->next)
        name = find_duplicate_name(arena, item, object);
    return name;
}

static cJSON *set_parse_error(struct json_error *error, const char *message)
{
    *error = (struct json_error){.message = message};
    return nullptr;
}

static cJSON *parse_document(struct arena *arena, struct span text, unsigned max_depth, bool strict,
                             struct json_error *error)
{
    static pthread_once_t hooks_once = PTHREAD_ONCE_INIT;
    struct json_scan scan;
    if (!json_scan(&scan, text, max_depth))
        return set_parse_error(
            error, scan.too_deep
                       ? arena_format(arena, "it is nested more than %u levels deep", max_depth)
                       : arena_format(arena, "%s at byte %td", scan.error_message,
                                      scan.cursor - scan.start));
    if (strict && scan.has_lone_surrogate)
        return set_parse_error(error, "a string contains a lone surrogate");
    if (!arena_reserve(arena, text.len + scan.value_count * BYTES_PER_VALUE)) {
        *error = (struct json_error){.message =
                                         "parsing it exceeds the memory limit (SOLUA_MEMORY_BYTES)",
                                     .over_budget = true};
        return nullptr;
    }

    text = string_strip_bom(text);
    bool needs_rewrite = scan.has_nul || scan.has_lone_surrogate || scan.has_long_number;
    struct span input = needs_rewrite ? rewrite_for_cjson(arena, text) : text;
    pthread_once(&hooks_once, install_hooks);
    parse_arena = arena;
    cJSON *root = cJSON_ParseWithLengthOpts(input.data, input.len, nullptr, false);
    if (!root)
        return set_parse_error(error, "cJSON could not parse it");
    const char *cursor = text.data;
    restore_numbers(arena, root, &cursor, text.data + text.len);

    const cJSON *object = root;
    const char *duplicate = strict ? find_duplicate_name(arena, root, &object) : nullptr;
    if (!duplicate)
        return root;
    set_parse_error(
        error, arena_format(arena, "the key \"%s\" is repeated",
                            string_format_excerpt(arena, json_get_bytes(arena, duplicate), 64)));
    if (object != root)
        error->path = string_format_excerpt(
            arena, span_from_string(json_path_find(arena, root, object)), MAX_PATH_BYTES);
    return nullptr;
}

cJSON *json_parse(struct arena *arena, struct span text, unsigned max_depth,
                  struct json_error *error)
{
    return parse_document(arena, text, max_depth, true, error);
}

cJSON *json_parse_lenient(struct arena *arena, struct span text, struct json_error *error)
{
    return parse_document(arena, text, JSON_MAX_DEPTH, false,
                          error ? error : &(struct json_error){});
}
