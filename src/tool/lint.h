/* Client-compatibility warnings for a tool that solua can serve. lint.lua has the rules. */
#pragma once
#include "core/call.h"
#include "json/json.h"

/* Returns a list of {field?, path, message}, or nullptr if `call` fails. `field` is the argument's
 * name, "input" for the root, or absent for the tool name. `path` is not sanitized. `input_json` is
 * the input schema as MCP lists it. */
const cJSON *lint_find_warnings(struct call *call, const char *name, struct span input_json);
