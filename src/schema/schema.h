/* JSON Schema: Draft-07, and the 2020-12 keywords that schema generators emit.
 *
 * A compiled schema is immutable and safe from any thread. These extension keywords are also
 * supported, and schema_build_public() omits them:
 *
 * - "x-trim": true. In arguments, trims the string; a blank required string is missing.
 * - "x-blank-absent": true. In arguments, removes the optional member if it is blank.
 * - "x-verbatim": true. In arguments, disables coercion and defaults inside the value.
 * - "x-id": "a UUID". The format that the upstream expects; see gateway/id_hints.h.
 * - "x-also": schema. Validated as `allOf` is, for constraints that clients do not support.
 * - "x-message": "text". The error message for this schema, after the value's path. */
#pragma once
#include "json/json.h"

struct schema;

struct schema_compile_error {
    const char *message; /* with the path in the document */
    bool is_unsupported; /* a remote reference, or a dialect or keyword that is not implemented */
};

/* Compiles `document`, which must outlive the result. Release the result with schema_free(), then
 * free `arena`. If the schema is invalid, returns nullptr and sets `*error`, unless that is
 * nullptr. */
struct schema *schema_compile(struct arena *arena, const cJSON *document,
                              struct schema_compile_error *error);

/* Frees the compiled patterns, which the arena does not own. `schema` may be nullptr. */
void schema_free(struct schema *schema);

/* Returns whether `value` is valid. If not, `*error` is a message with the invalid value's path. */
[[nodiscard]] bool schema_validate(const struct schema *schema, struct arena *arena,
                                   const cJSON *value, const char **error);

/* What "" means for an optional member whose schema does not accept it. */
enum blank_policy { BLANKS_ARE_INVALID, BLANKS_ARE_ABSENT };

/* Coerces `args` in place, then validates it as schema_validate() does. Coercion is lossless: it
 * removes null and blank optional members and client metadata, parses values sent as strings,
 * converts integers to digit strings, and fills in defaults. */
[[nodiscard]] bool schema_check_arguments(const struct schema *schema, struct arena *arena,
                                          cJSON *args, enum blank_policy blanks,
                                          const char **error);

/* Returns a copy of `document` for clients, without the extension keywords. */
cJSON *schema_build_public(struct arena *arena, const cJSON *document);
/* Rewrites `public_schema`, a result of schema_build_public(), with only the keywords that every
 * model API supports. The result accepts every value that `public_schema` does. Returns
 * `public_schema` itself if it is not an object's schema, declares the 2020-12 dialect, or has a
 * reference that cannot be inlined. */
const cJSON *schema_build_portable(struct arena *arena, const cJSON *public_schema);
/* Whether every model API supports `member`, which is a keyword with its value. */
bool schema_keyword_is_portable(const cJSON *member);
