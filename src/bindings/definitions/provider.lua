---@meta

--- What a file of `_prompts` returns. Its `run` returns a string, a `content.result`, or a list of
--- `{ role = "user" or "assistant", content = a string or a block }`.
---@class (exact) solua.Prompt
---@field description string
---@field title? string
---@field role? solua.Role The lowest role that may list and use it; default `reader`
---@field tools? string[] The tools that it needs. It is listed only to a caller who may call them all
---@field input? solua.Schema|table JSON Schema of the arguments, which are coerced from strings
---@field run fun(args: table<string, any>, ctx: solua.Context): any Its only I/O is `ctx.call` of a read tool in `tools`
---@field complete? fun(request: solua.Completion, ctx: solua.Context): string[]? The candidates; nil selects the argument's `enum`

--- What a file of `_resources` returns. Its `run` returns a string, a table for JSON, a
--- `content.result`, or nil for "not found".
---@class (exact) solua.Resource: solua.Prompt
---@field uri string A URI, or a template with `{name}`, `{+name}` and a final `{?a,b}`
---@field mimeType? string

---@class solua.Completion
---@field name string The argument to complete
---@field value string What the user has typed
---@field arguments table<string, string> The arguments that are already set, not validated
