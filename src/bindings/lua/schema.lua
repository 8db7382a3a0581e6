-- The schema builder. Each node is a plain JSON Schema table, and can contain literal schemas.
-- definitions/schema.lua documents it.
local native = ...

local methods = {}
local REQUIRED = { __index = methods }
local OPTIONAL = { __index = methods }

---@param keywords table
---@return table
local function create_node(keywords)
  return setmetatable(keywords, REQUIRED)
end

-- Nodes are shared between tools' fields, so every method makes a copy.
---@param keywords table
---@return table
function methods:with(keywords)
  local copy = {}
  for keyword, value in next, self do
    copy[keyword] = value
  end
  for keyword, value in next, keywords do
    copy[keyword] = value
  end
  return setmetatable(copy, getmetatable(self))
end

---@return table
function methods:optional()
  return setmetatable(methods.with(self, {}), OPTIONAL)
end

---@param text string
---@return table
function methods:describe(text)
  return methods.with(self, { description = text })
end

---@param value any
---@return table
function methods:default(value)
  return setmetatable(methods.with(self, { default = value }), OPTIONAL)
end

---@return table
function methods:trim()
  return methods.with(self, { ["x-trim"] = true })
end

---@return table
function methods:nullable()
  return methods.with(self, { nullable = true })
end

local EMPTY = {}

---@param other table
---@return table
function methods:extend(other)
  local required = {}
  for _, list in ipairs { self.required or EMPTY, other.required or EMPTY } do
    for _, name in ipairs(list) do
      if list ~= self.required or not other.properties[name] then
        required[#required + 1] = name
      end
    end
  end
  local copy = methods.with(self, {
    properties = methods.with(self.properties, other.properties),
    additionalProperties = other.additionalProperties,
  })
  copy.required = required[1] and required
  return copy
end

---@param options table?
---@param ... string the names that it may have
---@return table
local function check_options(options, ...)
  if options ~= nil then
    native.check_options(options, ...)
  end
  return options or EMPTY
end

---@param value any
---@param label string
---@return table
local function expect_schema(value, label)
  if type(value) ~= "table" and type(value) ~= "boolean" then
    error(("%s must be a schema, such as s.string(), not a %s"):format(label, type(value)), 3)
  end
  return value --[[@as table]]
end

-- Sorts ids first, because an error reports only the first missing field.
---@param a string
---@param b string
---@return boolean
local function compare_field_names(a, b)
  local a_is_id, b_is_id = a:sub(-2) == "Id", b:sub(-2) == "Id"
  if a_is_id ~= b_is_id then
    return a_is_id
  end
  return a < b
end

local M = { validate = native.validate }

function M.string(options)
  options = check_options(options, "min", "max", "pattern", "format")
  return create_node {
    type = "string",
    minLength = options.min,
    maxLength = options.max,
    pattern = options.pattern,
    format = options.format,
  }
end

function M.integer(options)
  options = check_options(options, "min", "max", "format")
  return create_node {
    type = "integer",
    minimum = options.min,
    maximum = options.max,
    format = options.format,
  }
end

function M.number(options)
  options = check_options(options, "min", "max", "above", "format")
  return create_node {
    type = "number",
    minimum = options.min,
    maximum = options.max,
    exclusiveMinimum = options.above,
    format = options.format,
  }
end

function M.boolean()
  return create_node { type = "boolean" }
end

function M.any()
  return create_node {}
end

function M.enum(values)
  local common = math.type(values[1]) == "integer" and "integer" or "string"
  for _, value in ipairs(values) do
    if (math.type(value) or type(value)) ~= common then
      return create_node { enum = values }
    end
  end
  return create_node { type = common, enum = values }
end

function M.array(item, options)
  options = check_options(options, "min", "max")
  local items = expect_schema(item, "the item")
  return create_node { type = "array", items = items, minItems = options.min, maxItems = options.max }
end

function M.map(value)
  local values = expect_schema(value, "the value")
  return create_node { type = "object", properties = {}, additionalProperties = values }
end

function M.any_of(branches)
  return create_node { anyOf = branches }
end

function M.object(fields, options)
  options = check_options(options, "open")
  local properties, required = {}, {}
  for name, field in pairs(fields or EMPTY) do
    properties[name] = expect_schema(field, name)
    if getmetatable(field) ~= OPTIONAL then
      required[#required + 1] = name
    end
  end
  table.sort(required, compare_field_names)
  return create_node {
    type = "object",
    properties = properties,
    required = required[1] and required,
    additionalProperties = options.open or false,
  }
end

function M.open_object(fields)
  local node = M.object(fields)
  node.additionalProperties = nil
  return node
end

function M.ref(name)
  return create_node { ["$ref"] = "#/$defs/" .. name }
end

function M.resolve(schema, get_definition)
  local definitions, visited, queue = {}, {}, { schema }
  for _, node in ipairs(queue) do
    for key, value in next, node do
      local name = key == "$ref" and type(value) == "string" and value:match "^#/%$defs/(.+)"
      if name and not (schema["$defs"] or EMPTY)[name] then
        value = definitions[name] or get_definition(name)
        definitions[name] = value
      end
      if type(value) == "table" and not visited[value] then
        visited[value], queue[#queue + 1] = true, value
      end
    end
  end
  if not next(definitions) then
    return schema
  end
  return methods.with(schema, { ["$defs"] = methods.with(definitions, schema["$defs"] or EMPTY) })
end

function M.tagged(key, variants)
  local tags, branches = {}, {}
  for tag in pairs(variants) do
    tags[#tags + 1] = tag
  end
  table.sort(tags)
  for index, tag in ipairs(tags) do
    local variant = variants[tag]
    local branch = getmetatable(variant) == REQUIRED and variant or M.object(variant)
    branches[index] = branch:with {
      properties = methods.with(branch.properties, { [key] = M.enum { tag } }),
      required = { key, table.unpack(branch.required or EMPTY) },
    }
  end
  return create_node { type = "object", properties = {}, anyOf = branches }
end

-- With no options the call may be omitted: `s.boolean` is `s.boolean()`.
for _, name in ipairs { "string", "integer", "number", "boolean", "any" } do
  local create = M[name]
  M[name] = setmetatable(create(), {
    __index = methods,
    __call = function(_, options)
      return create(options)
    end,
  })
end

return M
