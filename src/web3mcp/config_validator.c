#include "web3mcp/config_validator.h"
#include "base/embedded.h"
#include "base/string.h"
#include "idl/sanitize.h"
#include "schema/schema.h"
#include "json/decimal.h"
#include <pthread.h>

enum { MAX_ERROR_BYTES = 400 };

static struct schema *schemas[CONFIG_SCHEMA_COUNT];

static void compile_schemas()
{
    static struct arena arena;
    struct json_error error;
    const cJSON *profile =
        json_parse_lenient(&arena, embedded_find("web3mcp/profile.schema.json"), &error);
    const cJSON *documents[CONFIG_SCHEMA_COUNT] = {
        json_parse_lenient(&arena, embedded_find("web3mcp/config.schema.json"), &error),
        json_get(profile, "instruction"),
        json_get(profile, "derivedAccount"),
        json_get(profile, "account"),
        json_get(profile, "type"),
    };
    for (size_t i = 0; i < CONFIG_SCHEMA_COUNT; i++)
        schemas[i] = schema_compile(&arena, documents[i], nullptr);
}

const char *config_validator_check_schema(struct config_validator *validator,
                                          enum config_schema schema, const cJSON *node)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_schemas);
    struct arena *arena = validator->call->arena;
    const char *reason;
    return schema_validate(schemas[schema], arena, node, &reason)
               ? nullptr
               : sanitize_text(arena, reason, MAX_ERROR_BYTES);
}

const char *config_validator_quote(struct config_validator *validator, const char *name)
{
    struct arena *arena = validator->call->arena;
    return arena_format(arena, "\"%s\"", sanitize_name(arena, name));
}

struct span config_validator_copy_bytes(struct config_validator *validator, const cJSON *array)
{
    char *bytes =
        arena_alloc_uninitialized(validator->result_arena, (size_t)cJSON_GetArraySize(array) + 1);
    size_t len = 0;
    JSON_FOR_EACH (byte, array) {
        struct decimal number = decimal_parse(byte->valuestring);
        bytes[len++] = (char)(number.count ? decimal_to_size(&number) : 0);
    }
    return (struct span){bytes, len};
}
