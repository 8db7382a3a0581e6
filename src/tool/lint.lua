--- Finds what MCP clients and model APIs reject in a tool's name and input schema.
local json = require "json"

--- Cursor allows 60 characters for the server's name and the tool's together.
local MAX_NAME_LENGTH = 40
local BRANCH_KEYWORDS = { "anyOf", "oneOf", "allOf", "prefixItems" }
--- The key under which lint.c lists each object's members, in order: `{ name, unportableLabel? }`.
local MEMBERS = "\xFF"

local NAME_TOO_LONG = ("is longer than %d characters, so Cursor may hide it; shorten the name"):format(
  MAX_NAME_LENGTH
)
local ROOT_COMBINATOR = "has anyOf, oneOf or allOf at its root, which model APIs refuse; make it one object, "
  .. "and check either-or rules in run"
local UNPORTABLE_KEYWORD = "uses %s in a form that Gemini rejects; it is rewritten only if $schema is not 2020-12 "
  .. "and each $ref is a non-recursive #/$defs/NAME"
local MISSING_ITEMS = "is an array with no items, which VS Code refuses; use s.array(item)"
local MISSING_PROPERTIES =
  "is an object with no properties, which OpenAI refuses; add properties = {}"

---@class LintWarning
---@field path string
---@field field string? The key to find in the tool's source file.
---@field message string

--- Appends to `warnings` those for `schema` and its subschemas.
---@param warnings LintWarning[]
---@param schema any
---@param path string
---@param field string
local function lint_schema(warnings, schema, path, field)
  if type(schema) ~= "table" or not schema[MEMBERS] then
    return
  end
  local function add_warning(message)
    table.insert(warnings, { path = path, field = field, message = message })
  end
  for _, member in ipairs(schema[MEMBERS]) do
    if member.unportableLabel then
      add_warning(UNPORTABLE_KEYWORD:format(member.unportableLabel))
    end
  end
  if schema.type == "array" and schema.items == nil then
    add_warning(MISSING_ITEMS)
  end
  if schema.type == "object" and schema.properties == nil then
    add_warning(MISSING_PROPERTIES)
  end

  for _, member in ipairs(schema.properties and schema.properties[MEMBERS] or {}) do
    lint_schema(warnings, schema.properties[member.name], path .. "." .. member.name, member.name)
  end
  for _, keyword in ipairs(BRANCH_KEYWORDS) do
    for _, branch in ipairs(schema[keyword] or {}) do
      lint_schema(warnings, branch, path, field)
    end
  end
  lint_schema(warnings, schema.additionalProperties, path, field)
  lint_schema(warnings, schema.items, path .. "[]", field)
end

---@param args { name: string, input: table }
---@return LintWarning[]
local function lint_tool(args)
  local warnings, input = json.array(), args.input
  if #args.name > MAX_NAME_LENGTH then
    table.insert(warnings, { path = args.name, message = NAME_TOO_LONG })
  end
  if input.anyOf or input.oneOf or input.allOf then
    table.insert(warnings, { path = "input", field = "input", message = ROOT_COMBINATOR })
  end
  lint_schema(warnings, input, "input", "input")
  return warnings
end

return { run = lint_tool }
