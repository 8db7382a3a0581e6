/* Compiles a tool's input and output schemas, and the forms of them that clients list. */
#pragma once
#include "tool/tool.h"

/* Compiles `input` and `output`, which must live in `tool->arena`. Either may be nullptr. */
[[nodiscard]] struct tool_error tool_set_schemas(struct tool *tool, cJSON *input, cJSON *output);
