/* Lossless conversion between JSON and Lua values, for use inside bindings. */
#pragma once
#include "sandbox/binding.h"
#include "json/json.h"

/* A userdata with the text of a number that neither an integer nor a float preserves. */
#define EXACT_CLASS "exact number"
/* A userdata that contains a uint64_t. */
#define AMOUNT_CLASS "amount"
/* A userdata that contains text which Lua may pass on but never read. */
#define SECRET_CLASS "secret"

enum secret_mode { SECRETS_REJECT, SECRETS_REDACT, SECRETS_INCLUDE };

/* A `null` at the top is pushed as nil, and one inside as json.null. */
MAY_RAISE void value_push(lua_State *L, const cJSON *node);
/* Parses `json` in the binding's arena: with json_parse() if `strict`, or else leniently. */
MAY_RAISE cJSON *value_parse(lua_State *L, struct span json, bool strict);
/* Pushes `json`, which must be valid. */
MAY_RAISE void value_push_json(lua_State *L, struct span json);
/* Pushes `text`, valid JSON, unparsed: an exact number, or a large result to relay. */
MAY_RAISE void value_push_exact(lua_State *L, struct span text);
/* Replaces an exact number at `index` by the nearest float, and returns true. Returns false for any
 * other value, an integer beyond 64 signed bits, or a number beyond the range of a float. */
MAY_RAISE bool value_coerce_float(lua_State *L, int index);
/* Sets `*value` to the float nearest to the JSON number `text`. Returns false if `text` is an
 * integer, or beyond the range of a float. */
[[nodiscard]] bool value_parse_float(double *value, const char *text);
/* The value on top is that of `name`, or else of `index`, in `table`. If it is still the float that
 * was decoded there from another notation, such as 1.50, replaces it by that exact number. */
MAY_RAISE void value_restore_notation(lua_State *L, int table, const char *name, lua_Integer index);
void value_push_null(lua_State *L);
/* Marks the table on top as an array, even when it is empty. */
MAY_RAISE void value_mark_array(lua_State *L);
MAY_RAISE void value_push_secret(lua_State *L, struct span text);

/* Serializes the value at `index`. `label` names it in errors, as "the result". No metamethod runs.
 */
MAY_RAISE struct span value_to_json(lua_State *L, int index, struct arena *arena, const char *label,
                                    enum secret_mode secrets);
/* As value_to_json(), but returns a tree in the binding's arena. */
MAY_RAISE cJSON *value_to_tree(lua_State *L, int index, const char *label,
                               enum secret_mode secrets);
/* As value_to_tree(), for a table with string keys. Includes secrets. Returns nullptr for nil. */
MAY_RAISE cJSON *value_to_request_part(lua_State *L, int index, const char *label);

/* Returns the NUL-terminated bytes of a string or a secret; `data` is nullptr for any other value.
 */
MAY_RAISE struct span value_reveal(lua_State *L, int index);
/* Returns the content of an exact number or a secret; `data` is nullptr unless it has `class_name`.
 */
MAY_RAISE struct span value_get_userdata_string(lua_State *L, int index, const char *class_name);

/* The `..` of exact numbers and amounts. */
MAY_RAISE int value_concat_as_string(lua_State *L);

/* As lua_getfield, with no metamethod. */
MAY_RAISE int value_get_raw_field(lua_State *L, int index, const char *name);

/* A decoded table's metatable has its kind at TABLE_KIND_INDEX. An object's metatable also lists
 * its keys, so that they are serialized in their original order. At TABLE_NOTATIONS_INDEX it may
 * have the JSON text, by key, of each float that value_format_float writes differently. */
enum {
    TABLE_NOTATIONS_INDEX = -1,
    TABLE_KIND_INDEX = 0,
    TABLE_KIND_ARRAY = 1,
    TABLE_KIND_OBJECT = 2
};

enum { FLOAT_STRING_SIZE = 40 };
/* Returns the shortest text that parses back to `value`, in JavaScript's format, but with ".0"
 * after an integral value. */
struct span value_format_float(char out[FLOAT_STRING_SIZE], double value);
