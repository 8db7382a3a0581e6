--- Converts OpenAPI schemas to expressions of the schema builder. Each referenced schema that is not
--- trivial becomes a module.
local document = require "openapi.document"
local json = require "json"
local models = require "openapi.model"
local s = require "schema"
local source = require "openapi.source"

local format_options, format_table = source.format_options, source.format_table

local M = {}

local MAX_DESCRIPTION_BYTES, MAX_INLINE_ENUM_VALUES = 300, 8
--- Lua allows 200 locals in a function.
local MAX_LOCALS = 150
--- A schema nested deeper in one file accepts any value.
local MAX_DEPTH = 24
--- A module that exceeds one of these, with the modules that it requires, is used through `s.ref`.
--- That keeps a tool's schema linear in the size of the document.
local MAX_EXPANDED_BYTES, MAX_EXPANDED_DEPTH = 32768, 24
local ANY, NULLABLE = "s.any()", ":nullable()"

---@class openapi.Module
---@field name string
---@field reference string
---@field file openapi.File? set when its conversion starts
---@field text string? set when its conversion ends
---@field is_recursive boolean?
---@field is_nullable boolean?

--- The state of one generated file.
---@class openapi.File
---@field imports string[] module names
---@field is_imported table<string, boolean>
---@field active table<any, boolean> the schemas being converted
---@field level integer the members and items between the tool's input and the current schema
---@field initial_level integer
---@field depth integer
---@field expanded_depth integer
---@field expanded_bytes integer

local count_schemas = document.create_expansion_counter(1000000, "schemas")
local group
local modules_by_reference, modules_by_name, used_names, unfinished = {}, {}, {}, {}
local convert

--- Whether `expression` is already nullable. A node's `nullable` keyword hides its method.
---@param expression string
---@return boolean?
local function is_nullable_expression(expression)
  local module =
    modules_by_name[expression:match "^[%w_]+$" or expression:match '^require.*%.([%w_]+)"%)$']
  return module and module.is_nullable or expression:sub(-#NULLABLE) == NULLABLE
end

---@param reference string
---@return openapi.Module
local function get_module(reference)
  if not modules_by_reference[reference] then
    local name = source.to_name((reference:gsub("^#/components/schemas/", ""):gsub("~[01]", "_")))
    name = ("_" .. name):gsub("[_-]+(%w)", string.upper):gsub("^%A", "Schema%0")
    local module = { name = source.reserve_name(used_names, name), reference = reference }
    modules_by_reference[reference], modules_by_name[module.name] = module, module
  end
  return modules_by_reference[reference]
end

--- Names the components in the document's order, so that no filter changes a name.
---@param group_name string
function M.initialize(group_name)
  group = group_name
  for name in document.iterate_members(document.to_table(document.root.components).schemas) do
    get_module("#/components/schemas/" .. name:gsub("~", "~0"):gsub("/", "~1"))
  end
end

---@param level? integer
---@return openapi.File
function M.create_file(level)
  return {
    imports = {},
    is_imported = {},
    active = {},
    level = level or 0,
    initial_level = level or 0,
    depth = 0,
    expanded_depth = 0,
    expanded_bytes = 0,
  }
end

--- Returns the lines that require the modules that `file` uses.
---@param file openapi.File
---@return string
function M.format_imports(file)
  local lines = {}
  table.sort(file.imports)
  for index, name in ipairs(file.imports) do
    lines[index] = ('local %s = require "%s.schemas.%s"\n'):format(name, group, name)
  end
  return table.concat(lines)
end

---@param expression string
---@param description string?
---@return string
local function add_description(expression, description)
  if not description then
    return expression
  end
  expression = expression .. ":describe "
  return expression .. source.quote_prose(description, 4 + #expression:sub(-100):match "[^\n]*$")
end

--- Returns the description of `schema`, with its default. A default is never sent, because in an
--- update it would overwrite the stored value.
---@param schema any
---@param text any overrides the schema's own
---@return string?
local function get_description(schema, text)
  local model = models.get_model(schema)
  text = source.summarize(document.to_string(text) or model.description, MAX_DESCRIPTION_BYTES)
  local default = model.default ~= nil and json.encode(model.default)
  if not default or #default > 40 then
    return text
  end
  return (text and text:gsub("%w$", "%0.") .. " " or "") .. "Default: " .. default
end

---@param module openapi.Module
---@param level integer
local function convert_module(module, level)
  local file, schema = M.create_file(level), document.get_target(module.reference)
  module.file, unfinished[module] = file, true
  local expression = convert(file, schema)
  module.is_nullable = is_nullable_expression(expression)
  expression = add_description(expression, get_description(schema))
  local builder = expression:find "%f[%w]s%.%l" and 'local s = require "schema"\n' or ""
  module.text = ("%s%s\nreturn %s\n"):format(M.format_imports(file), builder, expression)
  file.expanded_bytes, unfinished[module] = file.expanded_bytes + #module.text, nil
end

--- Discards the modules whose conversion an error has interrupted.
function M.reset_unfinished()
  for module in pairs(unfinished) do
    module.file, unfinished[module] = nil, nil
  end
end

--- Returns the source of the module `name`.
---@param name string
---@return string
function M.get_module_source(name)
  local module = modules_by_name[name]
  if not module.text then
    convert_module(module, 0)
  end
  return module.text
end

--- Returns an expression for the module of `reference`, which `file` then requires.
---@param file openapi.File
---@param reference string
---@return string
function M.import_module(file, reference)
  local name = get_module(reference).name
  if not file.is_imported[name] and #file.imports == MAX_LOCALS then
    return ('require("%s.schemas.%s")'):format(group, name)
  elseif not file.is_imported[name] then
    file.is_imported[name] = true
    table.insert(file.imports, name)
  end
  return name
end

---@param file openapi.File
---@param reference string
---@return string
local function convert_reference(file, reference)
  local module = get_module(reference)
  if not module.file then
    convert_module(module, file.level)
  elseif not module.text and module.file.initial_level == file.level then
    return ANY -- a union that contains itself
  end
  module.is_recursive = module.is_recursive or not module.text
  local bytes, depth = module.file.expanded_bytes, module.file.expanded_depth
  if module.is_recursive or bytes > MAX_EXPANDED_BYTES or depth > MAX_EXPANDED_DEPTH then
    return ('s.ref("%s")'):format(module.name)
  end
  file.expanded_bytes = file.expanded_bytes + bytes
  file.expanded_depth = math.max(file.expanded_depth, file.depth + depth)
  return M.import_module(file, reference)
end

local STRUCTURAL_KEYWORDS =
  { "properties", "required", "additionalProperties", "items", "enum", "const", "oneOf", "anyOf" }

--- Returns the reference of the module that `schema` only annotates, or nil.
---@param schema any
---@return string?
function M.find_module_reference(schema)
  schema = document.to_table(schema)
  for _, keyword in ipairs(STRUCTURAL_KEYWORDS) do
    if schema[keyword] ~= nil then
      return nil
    end
  end
  local parts, reference = document.to_table(schema.allOf), document.to_string(schema["$ref"])
  if parts[1] then
    return not reference and not parts[2] and M.find_module_reference(parts[1]) or nil
  end
  local model = reference and models.get_model(schema)
  local is_trivial = model
    and not (model.names[1] or model.unions[1] or model.items)
    and type(model.additionalProperties) ~= "table"
    and #document.to_table(model.enum) <= MAX_INLINE_ENUM_VALUES
  return not is_trivial and reference or nil
end

---@param file openapi.File
---@param schema any
---@return string
local function convert_child(file, schema)
  file.level = file.level + 1
  local expression = convert(file, schema)
  file.level = file.level - 1
  return expression
end

--- Returns `name = schema` for `s.object`.
---@param file openapi.File
---@param name string
---@param field { schema: any, is_required: boolean?, description: any }
---@return string
function M.format_field(file, name, field)
  local expression = convert_child(file, field.schema)
    .. (field.is_required and "" or ":optional()")
  local description = get_description(field.schema, field.description)
  local reference = M.find_module_reference(field.schema)
  if reference and description == get_description(document.get_target(reference)) then
    description = nil
  end
  return add_description(source.format_field(name, expression), description)
end

---@param value any
---@return any number
local function to_number(value)
  local is_exact = type(value) == "userdata" and value ~= json.null
  return (math.type(value) or is_exact) and value or nil
end

---@param value any
---@param default_value? integer
---@return integer?
local function to_count(value, default_value)
  return math.type(value) == "integer" and value >= 0 and value ~= default_value and value or nil
end

--- Returns `pattern` if solua can compile it. The API still checks any other.
---@param pattern any
---@return string?
local function to_pattern(pattern)
  return type(pattern) == "string" and pcall(s.validate, { pattern = pattern }, 0) and pattern
    or nil
end

---@param expression string
---@param keywords string?
---@return string
local function add_keywords(expression, keywords)
  return keywords and ("%s:with(%s)"):format(expression, keywords) or expression
end

---@param inclusive any
---@param exclusive any a number in 3.1; in 3.0, true if `inclusive` is exclusive
---@return any inclusive
---@return any exclusive
local function read_bound(inclusive, exclusive)
  if exclusive == true then
    return nil, to_number(inclusive)
  end
  return to_number(inclusive), to_number(exclusive)
end

---@type table<string, fun(file: openapi.File, model: openapi.Model, type_name: string): string>
local converters = {}

function converters.boolean()
  return "s.boolean()"
end

function converters.string(_, model)
  -- stylua: ignore
  local options = format_options(
    "min", to_count(model.minLength, 0), "max", to_count(model.maxLength),
    "pattern", to_pattern(model.pattern), "format", document.to_string(model.format)
  )
  return ("s.string(%s)"):format(options or "")
end

function converters.number(_, model, type_name)
  local minimum, above = read_bound(model.minimum, model.exclusiveMinimum)
  local maximum, below = read_bound(model.maximum, model.exclusiveMaximum)
  local divisor = to_number(model.multipleOf)
  local format = document.to_string(model.format)
  local options = format_options("min", minimum, "max", maximum, "format", format)
  -- stylua: ignore
  return add_keywords(("s.%s(%s)"):format(type_name, options or ""), format_options(
    "exclusiveMinimum", above, "exclusiveMaximum", below,
    "multipleOf", divisor and divisor > 0 and divisor or nil
  ))
end
converters.integer = converters.number

function converters.array(file, model)
  local item = model.prefixItems and ANY or convert_child(file, model.items)
  local options =
    format_options("min", to_count(model.minItems, 0), "max", to_count(model.maxItems))
  local expression = ("s.array(%s%s)"):format(item, options and ", " .. options or "")
  return add_keywords(expression, format_options("uniqueItems", model.uniqueItems == true or nil))
end

function converters.object(file, model)
  local items, additional = {}, model.additionalProperties
  local fields = models.get_fields(model)
  for index, field in ipairs(fields or {}) do
    items[index] = M.format_field(file, field.name, field)
  end
  if not items[1] and type(additional) == "table" and not model.patternProperties then
    return ("s.map(%s)"):format(convert_child(file, additional))
  end
  local is_closed = additional == false and fields and not fields.is_open
  local builder = is_closed and "s.object(%s)" or "s.open_object(%s)"
  return builder:format(items[1] and format_table(items, true) or "")
end

--- Returns the values of the `enum` of `model` other than null, and whether it has null. Returns
--- nil if it has none, or if they contradict its type.
---@param model openapi.Model
---@return any[]?
---@return boolean?
function M.get_enum_values(model)
  local values, has_null = json.array(), false
  local type_name = not model.types[2] and model.types[1]
  for _, value in ipairs(document.to_table(model.enum)) do
    if value == json.null then
      has_null = true
    elseif type_name == "string" and type(value) ~= "table" then
      values[#values + 1] = tostring(value) -- YAML reads an unquoted 1 or true as another type
    elseif type_name and (type(value) == "string" or type_name == "array") then
      return nil
    else
      values[#values + 1] = value
    end
  end
  return values[1] ~= nil and values or nil, has_null
end

--- Returns the values of a union whose every branch is an `enum` or a `const`, or nil.
---@param union table
---@return any[]?
local function merge_enum_values(union)
  local merged, is_present = json.array(), {}
  for _, branch in ipairs(union) do
    local model = models.get_model(branch)
    local values, has_null = M.get_enum_values(model)
    if not values or has_null or model.nullable then
      return nil
    end
    for _, value in ipairs(values) do
      if not is_present[value] then
        is_present[value], merged[#merged + 1] = true, value
      end
    end
  end
  return merged
end

---@param expressions string[]
---@return string
local function format_any_of(expressions)
  local distinct = {}
  for _, expression in ipairs(expressions) do
    if not distinct[expression] then
      distinct[expression], distinct[#distinct + 1] = true, expression
    end
  end
  if distinct[ANY] or not distinct[1] then
    return ANY
  end
  return distinct[2] and ("s.any_of(%s)"):format(format_table(distinct)) or distinct[1]
end

--- Converts `oneOf` as `anyOf`, because the branches of published files often overlap.
---@param file openapi.File
---@param union table
---@return string expression
---@return boolean? is_nullable
local function convert_union(file, union)
  local values = merge_enum_values(union)
  if values then
    return ("s.enum(%s)"):format(source.format_value(values))
  end
  local expressions, is_nullable = {}, false
  for _, branch in ipairs(union) do
    if models.get_model(branch).is_null then
      is_nullable = true
    else
      expressions[#expressions + 1] = convert(file, branch)
    end
  end
  return format_any_of(expressions), is_nullable
end

---@param file openapi.File
---@param model openapi.Model
---@return string expression
---@return boolean? is_nullable
local function convert_model(file, model)
  local values, has_null = M.get_enum_values(model)
  if values then
    return ("s.enum(%s)"):format(source.format_value(values)), has_null
  end
  local expression, is_nullable = ANY, nil
  if model.unions[1] and not (model.names[1] and models.get_fields(model)) then
    expression, is_nullable = convert_union(file, model.unions[1])
  end
  if expression ~= ANY then
    return expression, is_nullable
  end
  local expressions = {}
  for index, type_name in ipairs(models.get_types(model)) do
    expressions[index] = converters[type_name](file, model, type_name)
  end
  return format_any_of(expressions), is_nullable
end

--- Returns an expression for `schema`, without its description.
---@param file openapi.File
---@param schema any
---@return string
function convert(file, schema)
  count_schemas(1)
  if type(schema) ~= "table" or file.active[schema] or file.depth == MAX_DEPTH then
    return ANY
  end
  local model, reference = models.get_model(schema), M.find_module_reference(schema)
  local expression, is_nullable
  file.active[schema], file.depth = true, file.depth + 1
  file.expanded_depth = math.max(file.expanded_depth, file.depth)
  if reference then
    expression = convert_reference(file, reference)
  else
    expression, is_nullable = convert_model(file, model)
  end
  file.active[schema], file.depth = nil, file.depth - 1
  is_nullable = (is_nullable or model.nullable) and not is_nullable_expression(expression)
  return is_nullable and expression .. NULLABLE or expression
end

return M
