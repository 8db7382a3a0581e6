/* Internal interface of the config validator. A function that returns false or nullptr has failed
 * the call with the violated rule. */
#pragma once
#include "web3mcp/config.h"
#include "web3mcp/name_index.h"

struct config_validator {
    struct call *call;          /* its arena contains the document and temporary data */
    struct arena *result_arena; /* owns the compiled config */
    bool has_read_seeds;        /* v0.2 */
    struct name_index instructions, accounts, types;
};

/* The schema in config.schema.json, and those in profile.schema.json. */
enum config_schema {
    CONFIG_SCHEMA_ROOT,
    CONFIG_SCHEMA_INSTRUCTION,
    CONFIG_SCHEMA_DERIVED_ACCOUNT,
    CONFIG_SCHEMA_ACCOUNT,
    CONFIG_SCHEMA_TYPE,
    CONFIG_SCHEMA_COUNT
};

#define REJECT(validator, ...) call_fail((validator)->call, ERROR_INVALID, __VA_ARGS__)

/* Returns nullptr if `node` matches `schema`, or else a message that starts with the error's path.
 */
const char *config_validator_check_schema(struct config_validator *validator,
                                          enum config_schema schema, const cJSON *node);
/* Returns `name` sanitized and in quotes, for an error message. */
const char *config_validator_quote(struct config_validator *validator, const char *name);
/* Copies `array`, already validated as bytes, to `result_arena`. */
struct span config_validator_copy_bytes(struct config_validator *validator, const cJSON *array);

/* layout.c: each checks an entry of the IDL the first time that a tool names it. */
const struct config_layout *config_validator_check_instruction(struct config_validator *validator,
                                                               struct name_entry *entry);
const struct config_layout *config_validator_check_account(struct config_validator *validator,
                                                           struct name_entry *entry);
/* `name` must already be validated against the schemas. */
const struct idl_type *config_validator_find_primitive(const char *name);

/* tool.c */
[[nodiscard]] bool config_validator_check_tool(struct config_tool *out,
                                               struct config_validator *validator,
                                               const cJSON *node, size_t index);
