/* Exact JSON trees: cJSON nodes in an arena, so no node is freed individually.
 *
 * Two things differ from plain cJSON, so that every value round-trips:
 * - A number is a cJSON_Raw node that keeps its text in `valuestring`.
 * - In strings and names, U+0000 is the bytes C0 80, which valid UTF-8 never contains.
 *
 * Read trees with cJSON_Is*, `valuestring` and the functions here; build them only with these. */
#pragma once
#include "base/buffer.h"
#include "base/sorted_index.h"
#include "json/scan.h"
#include <cJSON.h>

#define JSON_FOR_EACH(item, container)                                                             \
    for (cJSON * (item) = json_get_first_child(container); (item); (item) = (item)->next)

struct json_error {
    const char *message; /* such as "expected a colon at byte 7" */
    bool over_budget;    /* the text is valid, but its tree would exceed the memory budget */
    const char
        *path; /* of a nested object with a duplicate name, such as "legs[2].route"; or nullptr */
};

/* Parses untrusted `text`. Rejects duplicate names, lone surrogates and nesting beyond `max_depth`.
 * On failure, sets `error` and returns nullptr. */
cJSON *json_parse(struct arena *arena, struct span text, unsigned max_depth,
                  struct json_error *error);
/* Parses upstream or internal `text`. Allows duplicate names, and replaces a lone surrogate with
 * U+FFFD. On failure, sets `error` unless it is nullptr, and returns nullptr. */
cJSON *json_parse_lenient(struct arena *arena, struct span text, struct json_error *error);

/* The accessors treat nullptr, or a node of another type, as an absent value. */
static inline cJSON *json_get_first_child(const cJSON *container)
{
    return container ? container->child : nullptr;
}
cJSON *json_get(const cJSON *object, const char *name);
const char *json_get_string(const cJSON *object, const char *name);
bool json_get_boolean(const cJSON *object, const char *name);
bool json_member_equals(const cJSON *object, const char *name, const char *text);
/* Sets `*out` to whether the member `name` is true. Returns false if it exists and is not a
 * boolean. */
[[nodiscard]] bool json_get_optional_boolean(bool *out, const cJSON *object, const char *name);
bool json_string_equals(const cJSON *node, const char *text);
bool json_is_number(const cJSON *node);
/* Returns false unless `node` is a number of digits only, up to UINT64_MAX. */
[[nodiscard]] bool json_to_unsigned(uint64_t *out, const cJSON *node);
/* Returns "object", "array", "string", "number", "boolean" or "null". */
const char *json_get_type_name(const cJSON *node);
/* Decodes `stored`, a node's `valuestring` or `string`, restoring each U+0000. The result is
 * NUL-terminated. */
struct span json_get_bytes(struct arena *arena, const char *stored);

cJSON *json_new_object(struct arena *arena);
cJSON *json_new_array(struct arena *arena);
cJSON *json_new_null(struct arena *arena);
cJSON *json_new_boolean(struct arena *arena, bool value);
cJSON *json_new_unsigned(struct arena *arena, uint64_t value);
cJSON *json_new_signed(struct arena *arena, int64_t value);
/* Copies `text`, which is UTF-8. */
cJSON *json_new_string_span(struct arena *arena, struct span text);
cJSON *json_new_string(struct arena *arena, const char *text);
/* Copies `text`: a number, or any JSON that will only be serialized. */
cJSON *json_new_raw(struct arena *arena, struct span text);
cJSON *json_copy(struct arena *arena, const cJSON *node);
/* Returns a shallow copy of `object`: its own member list, which shares the values. */
cJSON *json_copy_members(struct arena *arena, const cJSON *object);

/* json_add and json_push return `item`. `name` is not copied or checked for a duplicate. */
cJSON *json_add(cJSON *object, const char *name, cJSON *item);
cJSON *json_push(cJSON *array, cJSON *item);
/* Adds nothing if `text` is nullptr. */
void json_add_string(struct arena *arena, cJSON *object, const char *name, const char *text);
void json_add_boolean(struct arena *arena, cJSON *object, const char *name, bool value);
void json_push_string(struct arena *arena, cJSON *array, const char *text);
/* Replaces the value of `node` with `value`, keeping its name and position. */
void json_assign(cJSON *node, const cJSON *value);
void json_remove(cJSON *container, cJSON *item);
/* Does nothing if `object` has no member `name`. */
void json_remove_member(cJSON *object, const char *name);

/* Returns a sorted index of the members of `object`, by name. */
struct sorted_index json_index_members(struct arena *arena, const cJSON *object);
