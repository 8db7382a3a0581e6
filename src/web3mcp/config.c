/* The config account's header, and the envelope inside it. */
#include "base/string.h"
#include "idl/sanitize.h"
#include "solana/byte_reader.h"
#include "web3mcp/config_validator.h"
#include "web3mcp/metadata.h"
#include <sodium.h>

enum { OFFSET_STATUS = 40, OFFSET_EXPECTED_LENGTH = 41, OFFSET_DIGEST = 45, OFFSET_LENGTH = 77 };
enum { STATUS_UNINITIALIZED, STATUS_UPLOADING, STATUS_PUBLISHED };
/* The format sets no limit; this is the most that cJSON reads. */
enum { MAX_DEPTH = CJSON_NESTING_LIMIT, VERSION_BYTES = 40 };

static bool index_names(struct name_index *out, struct config_validator *validator,
                        const cJSON *list, const char *path)
{
    *out = name_index_create(validator->call->arena, list);
    const struct name_entry *duplicate = name_index_find_duplicate(out);
    return !duplicate || REJECT(validator, "%s has the name %s twice", path,
                                config_validator_quote(validator, duplicate->name));
}

static bool check_envelope(struct config *config, struct config_validator *validator,
                           const cJSON *document)
{
    if (!cJSON_IsObject(document))
        return REJECT(validator, "the payload must be a JSON object; it is a JSON %s",
                      json_get_type_name(document));
    const char *reason = config_validator_check_schema(validator, CONFIG_SCHEMA_ROOT, document);
    if (reason)
        return REJECT(validator, "%s", reason);
    const cJSON *idl = json_get(document, "idl");
    const char *program_id = json_get_string(document, "programId"),
               *idl_address = json_get_string(idl, "address");
    if (!pubkey_from_json(&config->program, json_get(document, "programId")))
        return REJECT(validator, "programId must be base58 for 32 bytes, received %s",
                      config_validator_quote(validator, program_id));
    if (strcmp(idl_address, program_id) != 0)
        return REJECT(validator, "idl.address must equal programId, received %s and %s",
                      config_validator_quote(validator, idl_address),
                      config_validator_quote(validator, program_id));
    validator->has_read_seeds =
        span_starts_with(span_from_string(json_get_string(document, "version")), "0.2.");
    return index_names(&(struct name_index){}, validator, json_get(document, "tools"), "tools") &&
           index_names(&validator->instructions, validator, json_get(idl, "instructions"),
                       "idl.instructions") &&
           index_names(&validator->accounts, validator, json_get(idl, "accounts"),
                       "idl.accounts") &&
           index_names(&validator->types, validator, json_get(idl, "types"), "idl.types");
}

static const struct config *compile_document(struct config_validator *validator,
                                             const cJSON *document)
{
    struct arena *result_arena = validator->result_arena;
    struct config *config = ARENA_NEW(result_arena, struct config, 1);
    if (!check_envelope(config, validator, document))
        return nullptr;
    const cJSON *idl = json_get(document, "idl"), *tools = json_get(document, "tools");
    const cJSON *metadata = json_get(idl, "metadata"), *errors = json_get(idl, "errors");
    config->version =
        sanitize_line(result_arena, json_get_string(document, "version"), VERSION_BYTES);
    config->program_name =
        sanitize_line(result_arena, json_get_string(metadata, "name"), PUBLISHER_NAME_BYTES);
    config->program_version =
        sanitize_line(result_arena, json_get_string(metadata, "version"), VERSION_BYTES);
    config->errors = publisher_sanitize_errors(result_arena, errors);
    config->tools = ARENA_NEW(result_arena, struct config_tool, (size_t)cJSON_GetArraySize(tools));
    JSON_FOR_EACH (tool, tools) {
        size_t index = config->tool_count++;
        if (!config_validator_check_tool(&config->tools[index], validator, tool, index))
            return nullptr;
    }
    return config;
}

static bool check_length(struct call *call, uint64_t length)
{
    return length <= CONFIG_MAX_PAYLOAD_BYTES ||
           call_fail(call, ERROR_INVALID, "the payload has %ju bytes, and the limit is %d",
                     (uintmax_t)length, CONFIG_MAX_PAYLOAD_BYTES);
}

const struct config *config_from_payload(struct arena *arena, struct call *call,
                                         struct span payload)
{
    struct config_validator validator = {.call = call, .result_arena = arena};
    struct json_error error;
    if (!check_length(call, payload.len))
        return nullptr;
    const cJSON *document = json_parse(call->arena, payload, MAX_DEPTH, &error);
    if (document)
        return compile_document(&validator, document);
    if (error.over_budget)
        call_fail_busy(call);
    else
        REJECT(&validator, "the payload is not strict JSON: %s%s%s", error.message,
               error.path ? " in " : "", error.path ? error.path : "");
    return nullptr;
}

bool config_is_account(struct span data)
{
    /* The start of SHA-256("account:Web3McpConfig"). */
    return span_starts_with(data, "\x99\x1d\xc7\x93\xe1\x35\x8b\x35");
}

static bool check_header(struct call *call, struct span data)
{
    if (data.len < CONFIG_HEADER_BYTES)
        return call_fail(call, ERROR_INVALID, "the account has %zu bytes, and its header needs %d",
                         data.len, CONFIG_HEADER_BYTES);
    if (!config_is_account(data))
        return call_fail(call, ERROR_INVALID, "the account's discriminator is not Web3McpConfig's");
    unsigned status = (uint8_t)data.data[OFFSET_STATUS];
    uintmax_t expected = read_le(data.data + OFFSET_EXPECTED_LENGTH, 4);
    uintmax_t length = read_le(data.data + OFFSET_LENGTH, 4);
    struct span payload = span_skip(data, CONFIG_HEADER_BYTES);
    if (status == STATUS_UPLOADING)
        return call_fail(call, ERROR_INVALID,
                         "its status is uploading (%ju of %ju bytes), not published; try again "
                         "once the publisher has finalized it",
                         length, expected);
    if (status != STATUS_PUBLISHED)
        return call_fail(call, ERROR_INVALID, "its status is %u (%s), not published", status,
                         status == STATUS_UNINITIALIZED ? "uninitialized" : "unknown");
    if (!check_length(call, expected))
        return false;
    if (length != expected)
        return call_fail(call, ERROR_INVALID,
                         "the header's payload length, %ju, differs from its expected length, %ju",
                         length, expected);
    if (payload.len != length)
        return call_fail(call, ERROR_INVALID,
                         "the header's payload length is %ju, but %zu bytes follow it", length,
                         payload.len);
    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, (const unsigned char *)payload.data, payload.len);
    return memcmp(digest, data.data + OFFSET_DIGEST, sizeof digest) == 0 ||
           call_fail(call, ERROR_INVALID, "the header's digest is not the payload's SHA-256");
}

const struct config *config_from_account(struct arena *arena, struct call *call, struct span data)
{
    return check_header(call, data)
               ? config_from_payload(arena, call, span_skip(data, CONFIG_HEADER_BYTES))
               : nullptr;
}
