/* Fuzzes [schema, value...]: compiles the schema, and validates each value as plain JSON and as
 * tool arguments. */
#include "schema/schema.h"
#include "gateway/id_hints.h"
#include "support/fuzz.h"
#include "json/equal.h"
#include "json/write.h"

static void check_value(struct arena *arena, const struct schema *schema, const cJSON *value)
{
    const char *error = nullptr;
    cJSON *copy = json_copy(arena, value);
    if (!schema_validate(schema, arena, copy, &error))
        fuzz_assert_printable(error);
    EXPECT(json_equal(copy, value));

    if (!schema_check_arguments(schema, arena, copy, BLANKS_ARE_ABSENT, &error))
        fuzz_assert_printable(error);
    (void)gateway_find_malformed_ids(schema, arena, copy);
    struct json_error parse_error;
    EXPECT(json_parse_lenient(arena, json_print(arena, copy), &parse_error));
}

void fuzz_run_input(struct call *call, struct span input)
{
    const cJSON *document = json_get_first_child(fuzz_parse(call->arena, input));
    if (!document)
        return;
    struct schema_compile_error error = {};
    struct schema *schema = schema_compile(call->arena, document, &error);
    const cJSON *public_schema = schema_build_public(call->arena, document);
    if (schema)
        (void)schema_build_portable(call->arena, public_schema);
    else
        fuzz_assert_printable(error.message);
    for (const cJSON *value = document->next; schema && value; value = value->next)
        check_value(call->arena, schema, value);
    schema_free(schema);
}
