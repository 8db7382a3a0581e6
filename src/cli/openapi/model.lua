--- Merges an OpenAPI schema with its `$ref` and `allOf`, one level deep. Where the parts disagree,
--- the result accepts more than the schema does, and never less: the API has the final check.
local document = require "openapi.document"
local json = require "json"

local to_table = document.to_table

local M = {}

--- The members that a model copies from each part, a later part overriding an earlier one.
local KEYWORDS = {}
for keyword in
  ([[description default example readOnly format pattern minLength maxLength minimum maximum
  exclusiveMinimum exclusiveMaximum multipleOf items prefixItems minItems maxItems uniqueItems enum
  additionalProperties patternProperties]]):gmatch "%a+"
do
  KEYWORDS[keyword] = true
end
local TYPES =
  { string = true, integer = true, number = true, boolean = true, array = true, object = true }
local MAX_ALL_OF_DEPTH = 200

---@class openapi.Model
---@field [string] any each of KEYWORDS that it has
---@field types string[] without "null"; empty if it does not say
---@field nullable boolean?
---@field names string[] of its properties, in order
---@field properties table<string, any> schemas
---@field required table<string, boolean>
---@field unions table each `oneOf` and `anyOf`; an inherited one is also a key

local models = {}
local count_properties = document.create_expansion_counter(1000000, "properties")

---@param model openapi.Model
---@param name string
---@param schema any
local function add_property(model, name, schema)
  local existing = model.properties[name]
  if existing == nil then
    table.insert(model.names, name)
  elseif existing ~= true and existing ~= schema then
    schema = schema == true and existing or { allOf = { existing, schema } }
  end
  model.properties[name] = schema
end

--- Whether a branch of `union` is `schema`, as when a subtype extends a discriminated parent.
---@param union table
---@param schema table
---@return boolean
local function has_branch(union, schema)
  for _, branch in ipairs(union) do
    if document.resolve(branch) == schema then
      return true
    end
  end
  return false
end

---@param model openapi.Model
---@param part openapi.Model
---@param schema table the one that `model` describes
local function merge_part(model, part, schema)
  for key, value in next, part do
    if KEYWORDS[key] then
      model[key] = value
    end
  end
  model.types = part.types[1] and part.types or model.types
  model.nullable = model.nullable or part.nullable
  count_properties(#part.names)
  for _, name in ipairs(part.names) do
    add_property(model, name, part.properties[name])
    model.required[name] = model.required[name] or part.required[name]
  end
  for _, union in ipairs(part.unions) do
    if not model.unions[union] and not has_branch(union, schema) then
      model.unions[union] = true
      table.insert(model.unions, union)
    end
  end
end

---@param model openapi.Model
---@param schema table
local function add_own_keywords(model, schema)
  for key, value in next, schema do
    if KEYWORDS[key] and value ~= json.null then
      model[key] = value
    end
  end
  if schema.const ~= nil then
    model.enum = { schema.const }
  end
  local types = {}
  for _, name in ipairs(type(schema.type) == "table" and schema.type or { schema.type }) do
    types[#types + 1] = TYPES[name] and name or nil
    model.nullable = model.nullable or name == "null" or name == json.null
  end
  model.types = types[1] and types or model.types
  model.nullable = model.nullable or schema.nullable == true
  model.is_null = schema.type == "null"
  for name, property in document.iterate_members(schema.properties) do
    add_property(model, name, property)
  end
  for _, name in ipairs(to_table(schema.required)) do
    if type(name) == "string" then
      add_property(model, name, true)
      model.required[name] = true
    end
  end
  for _, keyword in ipairs { "oneOf", "anyOf" } do
    model.unions[#model.unions + 1] = to_table(schema[keyword])[1] and schema[keyword] or nil
  end
end

---@param schema any
---@param ancestors table<table, boolean> the schemas that include it through `$ref` or `allOf`
---@param depth integer
---@return openapi.Model
local function build_model(schema, ancestors, depth)
  schema = to_table(schema)
  if models[schema] then
    return models[schema]
  elseif ancestors[schema] or depth > MAX_ALL_OF_DEPTH then
    document.abort("allOf and $ref form a cycle, or exceed %d levels", MAX_ALL_OF_DEPTH)
  end
  ancestors[schema] = true
  local reference = document.to_string(schema["$ref"])
  local target = reference and build_model(document.get_target(reference), ancestors, depth + 1)
  if target and next(schema, (next(schema))) == nil then
    models[schema] = target -- it has no other keyword
    return target
  end
  local model = { types = {}, names = {}, properties = {}, required = {}, unions = {} }
  if target then
    merge_part(model, target, schema)
  end
  for _, part in ipairs(to_table(schema.allOf)) do
    merge_part(model, build_model(part, ancestors, depth + 1), schema)
  end
  add_own_keywords(model, schema)
  models[schema] = model
  return model
end

--- Returns the model of `schema`, which must not be modified.
---@param schema any
---@return openapi.Model
function M.get_model(schema)
  return models[schema] or build_model(schema, {}, 0)
end

--- Returns the declared types of `model`, or else the one that its keywords imply, if any.
---@param model openapi.Model
---@return string[]
function M.get_types(model)
  if model.types[1] then
    return model.types
  end
  local is_object = model.names[1] or model.additionalProperties ~= nil
  return { is_object and "object" or model.items and "array" or nil }
end

--- Whether `schema`, or one of its branches, has the type `type_name`.
---@param schema any
---@param type_name string
---@param visited? table
---@return boolean
function M.has_type(schema, type_name, visited)
  local model = M.get_model(schema)
  visited = visited or {}
  if visited[model] then
    return false
  end
  visited[model] = true
  for _, name in ipairs(M.get_types(model)) do
    if name == type_name then
      return true
    end
  end
  for _, branch in ipairs(model.unions[1] or {}) do
    if M.has_type(branch, type_name, visited) then
      return true
    end
  end
  return false
end

---@class openapi.Field
---@field name string
---@field schema any
---@field is_required boolean?

---@class openapi.Fields
---@field [integer] openapi.Field
---@field is_open boolean? it explicitly allows other names

--- Adds the fields of each branch of `union`. One is required only if every branch requires it.
---@param fields openapi.Fields
---@param by_name table<string, openapi.Field>
---@param union table
---@param visited table
---@return boolean is_object
local function add_branch_fields(fields, by_name, union, visited)
  local required_counts, branch_count, variants = {}, 0, {}
  for _, branch in ipairs(union) do
    local model = M.get_model(branch)
    local branch_fields = model.is_null and {} or M.get_fields(model, visited)
    if not branch_fields then
      return false
    end
    branch_count = branch_count + (model.is_null and 0 or 1)
    fields.is_open = fields.is_open or branch_fields.is_open
    for _, field in ipairs(branch_fields) do
      local name = field.name
      if not by_name[name] then
        by_name[name] = { name = name, schema = true }
        table.insert(fields, by_name[name])
      end
      if by_name[name].schema == true and field.schema ~= true then
        variants[name] = variants[name] or {}
        table.insert(variants[name], field.schema)
      end
      required_counts[name] = (required_counts[name] or 0) + (field.is_required and 1 or 0)
    end
  end
  for name, count in pairs(required_counts) do
    by_name[name].is_required = by_name[name].is_required or count == branch_count
  end
  for name, schemas in pairs(variants) do
    local description = M.get_model(schemas[1]).description
    by_name[name].schema = schemas[2] and { anyOf = schemas, description = description }
      or schemas[1]
  end
  return true
end

--- Returns the writable fields of `model` and of all its branches, or nil if it or a branch has a
--- type other than object.
---@param model openapi.Model
---@param visited? table
---@return openapi.Fields?
function M.get_fields(model, visited)
  local types = M.get_types(model)
  if types[2] or (types[1] or "object") ~= "object" or model.enum then
    return nil
  elseif model.fields ~= nil then
    return model.fields or nil
  end
  visited = visited or {}
  if visited[model] then
    return {}
  end
  visited[model] = true
  local fields, by_name = {}, {}
  fields.is_open = (model.additionalProperties or model.patternProperties) and true
  for _, name in ipairs(model.names) do
    local schema = model.properties[name]
    by_name[name] = { name = name, schema = schema, is_required = model.required[name] }
    if schema and M.get_model(schema).readOnly ~= true then
      table.insert(fields, by_name[name])
    end
  end
  local is_object = true
  for _, union in ipairs(model.unions) do
    is_object = is_object and add_branch_fields(fields, by_name, union, visited)
  end
  model.fields = is_object and fields
  return model.fields or nil
end

return M
