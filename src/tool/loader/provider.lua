--- Validates the table of a prompt or a resource, and compiles it for mcp/providers.lua.
local json = require "json"
local s = require "schema"

---@class ProviderDefinition
---@field id? string The dotted path of its file. mcp/providers.c adds it.
---@field listing table Its item in an MCP list.
---@field role string
---@field tools string[] Those that it may call.
---@field input? table The JSON Schema of its arguments. Only the loader reads it.
---@field choices table<string, string[]> For each argument, the values that its schema enumerates.
---@field hasComplete boolean
---@field uri? string A resource's URI or URI template.
---@field template? UriTemplate

---@class UriTemplate
---@field prefix string The literal text before the first variable.
---@field path PathVariable[] The variables before the query.
---@field query string[] The names in `{?...}`.

---@class PathVariable
---@field name string
---@field allowsSlash boolean Whether it is a `{+name}`.
---@field suffix string The literal text that follows it.

local TEXT = s.string { min = 1 }
local FUNCTION = { const = "function", ["x-message"] = "must be a function" }
local PROMPT_FIELDS = {
  description = TEXT,
  title = TEXT,
  role = s.enum { "reader", "agent", "operator" },
  tools = s.array(TEXT),
  input = { type = "object", properties = { properties = s.map(s.object({}, { open = true })) } },
  run = FUNCTION,
  complete = FUNCTION,
}
local RESOURCE_FIELDS = { uri = TEXT, mimeType = TEXT }
for name, schema in pairs(PROMPT_FIELDS) do
  RESOURCE_FIELDS[name] = schema
end

---@param field string?
---@param format string
---@param ... any
local function raise_field_error(field, format, ...)
  error { field = field, error = format:format(...) }
end

---@param map table<string, any>
---@return string[]
local function get_sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = tostring(key)
  end
  table.sort(keys)
  return keys
end

---@param fields table
---@param is_prompt boolean
local function check_fields(fields, is_prompt)
  local schemas = is_prompt and PROMPT_FIELDS or RESOURCE_FIELDS
  for _, name in ipairs(get_sorted_keys(fields)) do
    if not schemas[name] then
      local kind, names = is_prompt and "prompt" or "resource", get_sorted_keys(schemas)
      raise_field_error(
        name,
        "%s is not a field of a %s: %s",
        name,
        kind,
        table.concat(names, ", ")
      )
    end
    local is_valid, message = s.validate({ properties = schemas }, { [name] = fields[name] })
    if not is_valid then
      raise_field_error(name, "%s", message)
    end
  end
  for _, name in ipairs { "description", "run", not is_prompt and "uri" or nil } do
    if not fields[name] then
      raise_field_error(nil, "%s is required", name)
    end
  end
end

--- Compiles the subset of RFC 6570 that can be matched unambiguously.
---@param uri string
---@return UriTemplate? template nil if `uri` has no variables
local function compile_template(uri)
  if not uri:find "^%a[%w+.-]*:[!-~]+$" then
    raise_field_error("uri", "uri must be a scheme and printable ASCII, such as docs://guide")
  end
  local template, seen = { path = json.array(), query = json.array() }, {}
  local function check_variable(name)
    if not name:find "^[%w_]+$" or seen[name] then
      raise_field_error("uri", "uri: %q is repeated, or is not a variable name", name)
    end
    seen[name] = true
  end
  local remainder, query = uri:match "^([^?]*){%?([^{}]+)}$"
  for name in (query and query .. "," or ""):gmatch "([^,]*)," do
    check_variable(name)
    table.insert(template.query, name)
  end
  template.prefix, remainder = (remainder or uri):match "^([^{}]*)(.*)$"
  while remainder ~= "" do
    local operator, name, suffix, rest = remainder:match "^{(%+?)([%w_]+)}([^{}]*)(.*)$"
    if not name or (suffix == "" and rest ~= "") then
      raise_field_error(
        "uri",
        "uri supports {name} and {+name}, separated by text, and a final {?a,b}"
      )
    end
    check_variable(name)
    table.insert(template.path, { name = name, allowsSlash = operator == "+", suffix = suffix })
    remainder = rest
  end
  return next(seen) and template or nil
end

--- Returns `input`, or else a schema in which each variable is a string.
---@param template UriTemplate?
---@param input table?
---@return table
local function build_resource_input(template, input)
  local variables = {}
  for _, variable in ipairs(template and template.path or {}) do
    variables[variable.name] = s.string()
  end
  for _, name in ipairs(template and template.query or {}) do
    variables[name] = s.string():optional()
  end
  local expected = table.concat(get_sorted_keys(variables), ", ")
  if input and table.concat(get_sorted_keys(input.properties or {}), ", ") ~= expected then
    raise_field_error("input", "input must have exactly the variables of uri: {%s}", expected)
  end
  return input or s.object(variables)
end

--- Lists the required arguments first, because some clients pass arguments by position.
---@param input table
---@return table[]
local function list_arguments(input)
  local required, required_arguments, optional_arguments = {}, json.array(), {}
  for _, name in ipairs(type(input.required) == "table" and input.required or {}) do
    required[name] = true
  end
  for _, name in ipairs(get_sorted_keys(input.properties or {})) do
    local argument =
      { name = name, description = input.properties[name].description, required = required[name] }
    table.insert(required[name] and required_arguments or optional_arguments, argument)
  end
  return table.move(
    optional_arguments,
    1,
    #optional_arguments,
    #required_arguments + 1,
    required_arguments
  )
end

---@param input table
---@return table<string, any[]>
local function collect_choices(input)
  local choices = {}
  for name, schema in pairs(input.properties or {}) do
    choices[name] = schema.enum or schema.type == "boolean" and { true, false } or json.array()
  end
  return choices
end

---@param args { name: string, isPrompt: boolean, fields: table }
---@return ProviderDefinition
local function build_definition(args)
  local fields = args.fields
  -- An empty Lua table is also an empty list.
  if json.equal(fields.tools or false, {}) then
    fields.tools = nil
  end
  check_fields(fields, args.isPrompt)
  local listing = { name = args.name, title = fields.title, description = fields.description }
  local template, input = nil, fields.input or s.object {}
  if args.isPrompt then
    listing.arguments = list_arguments(input)
  else
    template = compile_template(fields.uri)
    input = build_resource_input(template, fields.input)
    listing[template and "uriTemplate" or "uri"], listing.mimeType = fields.uri, fields.mimeType
  end
  return {
    listing = listing,
    role = fields.role or "reader",
    tools = fields.tools or json.array(),
    input = input,
    choices = collect_choices(input),
    hasComplete = fields.complete ~= nil,
    uri = fields.uri,
    template = template,
  }
end

return {
  run = function(args)
    local ok, result = pcall(build_definition, args)
    return (ok or type(result) == "table") and result or error(result, 0)
  end,
}
