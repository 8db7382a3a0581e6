/* Sanitizes the metadata and names in a config. Inputs are strings as a JSON tree stores them. */
#pragma once
#include "web3mcp/name_index.h"

enum { PUBLISHER_NAME_BYTES = 128 };

/* Returns the sanitized {title?, description?, annotations?, effects?} of `tool`. */
cJSON *publisher_sanitize_metadata(struct arena *arena, const cJSON *tool);
/* Returns the sanitized `errors` that have a code and a name. No schema validates them. */
cJSON *publisher_sanitize_errors(struct arena *arena, const cJSON *errors);

/* Both return `name`, or a placeholder such as "field_3" that is not in `names` if `name` is
 * unsafe. An input's name must be an identifier, because some MCP clients reject all tools over one
 * invalid name. */
const char *publisher_sanitize_field_name(struct arena *arena, const struct name_index *names,
                                          const char *name, size_t index);
const char *publisher_sanitize_input_name(struct arena *arena, const struct name_index *names,
                                          const char *name, size_t index);
