--- Generates the tool file of one operation.
local api = require "openapi.api"
local document = require "openapi.document"
local models = require "openapi.model"
local schemas = require "openapi.schemas"
local source = require "openapi.source"

local to_string, to_table = document.to_string, document.to_table

local MAX_DESCRIPTION_BYTES = 500
local ROUTE_OPTIONS =
  { path = "path", query = "query", header = "headers", cookie = "cookies", body = "fields" }
--- OpenAPI ignores the first three, and the HTTP client sets the others.
local IGNORED_HEADERS = {}
for name in
  ([[accept content-type authorization accept-encoding host content-length transfer-encoding expect
  upgrade connection]]):gmatch "%S+"
do
  IGNORED_HEADERS[name] = true
end

---@class openapi.Argument
---@field name string in the request
---@field argument string? in the tool's input
---@field location string
---@field schema any
---@field is_required boolean?
---@field description any
---@field style string?
---@field explode boolean?

---@class openapi.Body
---@field format "json"|"form"|"text"
---@field content_type string?
---@field media table
---@field is_required boolean
---@field description any
---@field fields openapi.Fields? nil if one argument is the whole body
---@field argument string? the name of that argument
---@field is_optional boolean? an empty body would be invalid, so none is sent

---@param operation openapi.Operation
---@param parameter table
---@return boolean
local function is_set_by_solua(operation, parameter)
  local location, name = parameter["in"], parameter.name:lower()
  for _, scheme in ipairs(operation.schemes) do
    if (scheme.fields[location] or ""):lower() == name then
      return true
    end
  end
  return location == "header" and IGNORED_HEADERS[name] or false
end

--- Returns the `style` and `explode` of a query parameter or a form field, or nil for each one that
--- http.route's default gives the same request.
---@param definition table
---@param schema any
---@return string? style
---@return boolean? explode
local function get_form_style(definition, schema)
  local style, explode = to_string(definition.style) or "form", definition.explode
  local is_array, is_object = models.has_type(schema, "array"), models.has_type(schema, "object")
  if style == "deepObject" then
    return is_array and style or nil
  elseif not is_array and not is_object then
    return nil
  elseif style == "spaceDelimited" or style == "pipeDelimited" then
    return style, explode == true or nil
  elseif explode == false or style == "simple" then
    return nil, false
  end
  local items = models.get_model(schema).items
  return (is_object or models.has_type(items, "object") or models.has_type(items, "array"))
      and "form"
    or nil
end

---@param parameter table
---@return openapi.Argument
local function read_parameter(parameter)
  local location = parameter["in"]
  local media_type, media = document.iterate_members(parameter.content)()
  local argument = {
    name = parameter.name,
    location = location,
    schema = parameter.schema or to_table(media).schema or { type = "string" },
    is_required = parameter.required == true or location == "path",
    description = parameter.description,
    example = parameter.example,
  }
  if media_type then
    argument.style = media_type:find "json" and "json" or nil
  elseif location == "query" or location == "cookie" then
    argument.style, argument.explode = get_form_style(parameter, argument.schema)
  else
    local is_styled = parameter.style == "label" or parameter.style == "matrix"
    argument.style = location == "path" and is_styled and parameter.style or nil
    argument.explode = parameter.explode == true or nil
  end
  return argument
end

--- Returns the parameters of `operation`: those of the path's template first, declared or not.
---@param operation openapi.Operation
---@return openapi.Argument[]
local function read_parameters(operation)
  local list, indexes = {}, {}
  local function add_parameter(parameter, may_be_new)
    local location = parameter["in"]
    local key = location
      .. " "
      .. (location == "header" and parameter.name:lower() or parameter.name)
    if indexes[key] or may_be_new then
      indexes[key] = indexes[key] or #list + 1
      list[indexes[key]] = read_parameter(parameter)
    end
  end
  for name in operation.path:gmatch "{([^{}]+)}" do
    add_parameter({ name = name, ["in"] = "path" }, true)
  end
  for _, owner in ipairs { operation.path_item, operation.definition } do
    for _, parameter in ipairs(to_table(owner.parameters)) do
      parameter = document.resolve(parameter)
      local location = parameter["in"]
      local has_location = ROUTE_OPTIONS[location] and location ~= "body"
      local has_name = (to_string(parameter.name) or "") ~= ""
      if not has_location or not has_name and parameter.required == true then
        error("a parameter has no name, or is not in the path, query, header or cookie", 0)
      elseif has_name and not is_set_by_solua(operation, parameter) then
        add_parameter(parameter, location ~= "path")
      end
    end
  end
  return list
end

--- In order of preference: a pattern for the media type, its format, and whether that format's own
--- content type applies.
local MEDIA_TYPES = {
  { "^application/json$", "json", true },
  { "^[^*]*[/+]json%f[;%s%z]", "json" },
  { "^application/x%-www%-form%-urlencoded", "form", true },
  { "^application/%*", "json", true },
  { "^%*/%*", "json", true },
  { "^text/[^*]+$", "text" },
  { "[/+]xml%f[;%s%z]", "text" },
}

---@param operation openapi.Operation
---@return openapi.Body?
local function choose_body(operation)
  local request_body = document.resolve(operation.definition.requestBody)
  for _, candidate in ipairs(MEDIA_TYPES) do
    for media_type, media in document.iterate_members(request_body.content) do
      if media_type:lower():find(candidate[1]) then
        return {
          format = candidate[2],
          content_type = not candidate[3] and media_type or nil,
          media = to_table(media),
          is_required = request_body.required == true,
          description = request_body.description,
        }
      end
    end
  end
  local media_type = document.iterate_members(request_body.content)()
  return media_type and error(("its body is %s, which is not supported"):format(media_type), 0)
end

--- Appends the arguments of `body`: one for each property of an object, or else one for all of it.
---@param arguments openapi.Argument[]
---@param body openapi.Body
local function add_body_arguments(arguments, body)
  local schema = body.format == "text" and { type = "string" } or body.media.schema
  local model = models.get_model(schema)
  local fields = models.get_fields(model)
  if not fields or not fields[1] and model.additionalProperties ~= false then
    local argument = { name = "body", location = "whole", schema = schema or true }
    argument.is_required, argument.description = body.is_required, body.description
    table.insert(arguments, argument)
    return
  end
  body.fields = fields
  for _, field in ipairs(fields) do
    local argument = { name = field.name, location = "body", schema = field.schema }
    argument.is_required = field.is_required and body.is_required
    if field.is_required and not body.is_required then
      local description = to_string(models.get_model(field.schema).description)
      argument.description = "Required with any other body field. " .. (description or "")
      body.is_optional = true
    end
    if body.format == "form" then
      local encoding = to_table(to_table(body.media.encoding)[field.name])
      argument.style, argument.explode = get_form_style(encoding, field.schema)
      local has_style = encoding.style or encoding.explode ~= nil
      if not has_style and models.has_type(field.schema, "object") then
        argument.style = "json"
      end
    end
    table.insert(arguments, argument)
  end
end

--- Names each argument. Of those that share a name, all but the first get their location as a prefix.
---@param arguments openapi.Argument[]
local function assign_argument_names(arguments)
  local is_used = {}
  for _, argument in ipairs(arguments) do
    argument.argument = not is_used[argument.name] and argument.name or nil
    is_used[argument.name] = true
  end
  for _, argument in ipairs(arguments) do
    local name = argument.name
    while not argument.argument do
      name = (argument.location == "whole" and "request" or argument.location) .. "_" .. name
      argument.argument, is_used[name] = not is_used[name] and name or nil, true
    end
  end
end

--- Returns the reference of the module whose fields are exactly the body's arguments, or nil.
---@param arguments openapi.Argument[]
---@param body openapi.Body?
---@return string?
local function find_body_module(arguments, body)
  if not body or not body.fields or body.fields.is_open or body.is_optional then
    return nil
  end
  for _, argument in ipairs(arguments) do
    if argument.location == "body" and argument.argument ~= argument.name then
      return nil
    end
  end
  if not body.fields[1] or models.get_model(body.media.schema).unions[1] then
    return nil
  end
  -- A module that only refers to another may be an `s.ref`, which has no fields to add.
  local reference, next_reference = nil, schemas.find_module_reference(body.media.schema)
  while next_reference do
    reference = next_reference
    next_reference = schemas.find_module_reference(document.get_target(reference))
  end
  return reference
end

---@param file openapi.File
---@param arguments openapi.Argument[]
---@param body openapi.Body?
---@return string
local function format_input(file, arguments, body)
  local reference, items = find_body_module(arguments, body), {}
  for _, argument in ipairs(arguments) do
    if not reference or argument.location ~= "body" then
      items[#items + 1] = schemas.format_field(file, argument.argument, argument)
    end
  end
  local fields = source.format_table(items, true)
  if reference then
    return ("s.object(%s):extend(%s)"):format(
      items[1] and fields or "",
      schemas.import_module(file, reference)
    )
  end
  return (body and body.fields and body.fields.is_open and "s.open_object " or "s.object ")
    .. fields
end

---@param operation openapi.Operation
---@param arguments openapi.Argument[]
---@param body openapi.Body?
---@return string
local function format_route(operation, arguments, body)
  local options, entries = {}, {}
  for _, argument in ipairs(arguments) do
    local location, name = argument.location, argument.name
    local renamed = argument.argument ~= name and argument.argument or nil
    local is_plain = not renamed and not argument.style and argument.explode == nil
    local is_implied = location == "path"
      or location == (body and body.fields and "body" or "query")
    if location == "whole" then
      table.insert(options, "bodyArgument = " .. source.quote(argument.argument))
    elseif not (is_plain and is_implied) then
      entries[location] = entries[location] or {}
      -- stylua: ignore
      table.insert(entries[location], is_plain and source.quote(name) or source.format_options(
        "name", name, "argument", renamed, "style", argument.style, "explode", argument.explode
      ))
    end
  end
  for _, location in ipairs { "path", "query", "header", "cookie", "body" } do
    local list = entries[location]
    options[#options + 1] = list and ROUTE_OPTIONS[location] .. " = " .. source.format_table(list)
  end
  local has_body_by_default = operation.method:find "^P" ~= nil
  if (body and body.format or false) ~= (has_body_by_default and "json") then
    table.insert(options, "body = " .. source.format_value(body and body.format or false))
  end
  if body and body.content_type then
    table.insert(options, "contentType = " .. source.quote(body.content_type))
  end
  if
    body
    and body.fields
    and not body.is_required
    and (body.is_optional or not has_body_by_default)
  then
    table.insert(options, "optionalBody = true")
  end
  local target =
    source.quote(("%s $%s%s"):format(operation.method, operation.url_setting, operation.path))
  return options[1] and ("http.route(%s, %s)"):format(target, source.format_table(options, true))
    or "http.route " .. target
end

---@param operation openapi.Operation
---@return string
local function get_description(operation)
  local definition = operation.definition
  local summary = source.summarize(definition.summary, MAX_DESCRIPTION_BYTES)
  local details = source.summarize(definition.description, MAX_DESCRIPTION_BYTES)
  if
    summary
    and details
    and details:lower():find(summary:lower():match "(.-)%.?$", 1, true) ~= 1
  then
    details = summary:gsub("[^.!?]$", "%0.") .. " " .. details
  end
  local text = details or summary or operation.method .. " " .. operation.path
  return (definition.deprecated == true and "Deprecated. " or "") .. text
end

--- Returns the source of the tool for `operation`, and its arguments. Raises the reason if it cannot
--- be imported.
---@param operation openapi.Operation
---@param group string
---@return string
---@return openapi.Argument[]
local function generate_tool(operation, group)
  if operation.method == "TRACE" then
    error("the method TRACE is not supported", 0)
  elseif not operation.path:find "^/" then
    error("its path does not start with /", 0)
  elseif not operation.auth then
    error("none of its security schemes is supported", 0)
  end
  local arguments, body = read_parameters(operation), choose_body(operation)
  if body then
    add_body_arguments(arguments, body)
    if body.fields and not body.fields[1] and not body.is_required then
      body = nil
    end
  end
  assign_argument_names(arguments)

  local file = schemas.create_file()
  local fields = {
    "description = " .. source.quote_prose(get_description(operation), 16),
    ('effect = "%s"'):format(operation.method == "GET" and "read" or "write"),
    table.unpack(api.format_overrides(operation)),
  }
  fields[#fields + 1] = arguments[1] and "input = " .. format_input(file, arguments, body)
  fields[#fields + 1] = "run = " .. format_route(operation, arguments, body)
  local text = ('%slocal api = require "%s.api"\nlocal http = require "http"\n%s\nreturn api.tool %s\n'):format(
    schemas.format_imports(file),
    group,
    arguments[1] and 'local s = require "schema"\n' or "",
    source.format_table(fields, true)
  )
  return text, arguments
end

return generate_tool
