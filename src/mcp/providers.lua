--- prompts/get, resources/read and completion/complete, in two steps. `resolve` finds the prompt or
--- resource and its arguments; `format` converts what it returned. Each returns nil for "not found".
local json = require "json"
local s = require "schema"

local MAX_URI_BYTES, MAX_COMPLETION_COUNT = 2048, 100
local REVISION_WITHOUT_AUDIO = "2024-11-05"

---@class ProviderRequest
---@field step "resolve"|"format"
---@field method string
---@field params table
---@field revision? string
---@field definitions ProviderDefinition[] For `resolve`: those that the caller may use.
---@field definition ProviderDefinition For `format`, as are the next two.
---@field output string The JSON that the file's function returned.
---@field isContent boolean Whether `output` came from content.result.

---@param fields table<string, table>
---@return table
local function create_open_object(fields)
  return s.object(fields, { open = true })
end

---@param definitions ProviderDefinition[]
---@param name string
---@return ProviderDefinition?
local function find_prompt(definitions, name)
  for _, definition in ipairs(definitions) do
    if not definition.uri and definition.listing.name == name:gsub("%.", "_") then
      return definition
    end
  end
end

---@param definitions ProviderDefinition[]
---@param uri string a URI or a URI template, as listed
---@return ProviderDefinition?
local function find_resource(definitions, uri)
  for _, definition in ipairs(definitions) do
    if definition.uri == uri then
      return definition
    end
  end
end

--- Percent-decodes `text`. Returns nil for invalid UTF-8, or for a `.` or `..` path segment.
---@param text string
---@return string?
local function decode_variable(text)
  local decoded = text:gsub("%%(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end)
  return utf8.len(decoded) and not ("/" .. decoded .. "/"):find "/%.%.?/" and decoded or nil
end

--- Returns the text of each variable in `path`, preferring the longest for the first. It takes linear
--- time, whereas a Lua pattern with several captures backtracks in polynomial time.
---@param template UriTemplate
---@param path string
---@return string[]? captures nil if `path` does not match
local function match_path(template, path)
  if path:sub(1, #template.prefix) ~= template.prefix then
    return nil
  end
  -- end_offsets[index][offset] is the last byte of variable `index`, if it can start at `offset`.
  local end_offsets = { [#template.path + 1] = { [#path + 1] = #path } }
  for index = #template.path, 1, -1 do
    local variable, end_offset = template.path[index], nil
    end_offsets[index] = {}
    for offset = #path, #template.prefix + 1, -1 do
      local character, next_offset = path:sub(offset, offset), offset + #variable.suffix + 1
      if
        character == "?"
        or character == "#"
        or (character == "/" and not variable.allowsSlash)
      then
        end_offset = nil
      elseif not end_offset and end_offsets[index + 1][next_offset] then
        end_offset = path:sub(offset + 1, next_offset - 1) == variable.suffix and offset or nil
      end
      end_offsets[index][offset] = end_offset
    end
  end
  local captures, offset = {}, #template.prefix + 1
  if not end_offsets[1][offset] then
    return nil
  end
  for index, variable in ipairs(template.path) do
    captures[index] = path:sub(offset, end_offsets[index][offset])
    offset = offset + #captures[index] + #variable.suffix
  end
  return captures
end

---@param template UriTemplate
---@param uri string
---@return table<string, string>? variables nil if `uri` does not match
local function match_template(template, uri)
  local path, query = uri, ""
  if template.query[1] then
    path, query = uri:match "^([^?]*)%??(.*)$"
  end
  local captures, variables = match_path(template, path), {}
  if not captures then
    return nil
  end
  for index, variable in ipairs(template.path) do
    variables[variable.name] = decode_variable(captures[index])
    if not variables[variable.name] then
      return nil
    end
  end
  for name, value in query:gmatch "([^&=]+)=?([^&]*)" do
    local decoded = decode_variable(value)
    if variables[name] or not decoded or not name:find "^[%w_]+$" then
      return nil
    end
    variables[name] = decoded
  end
  return variables
end

local prompt = { params = create_open_object { name = s.string() } }

---@param request ProviderRequest
---@return ProviderDefinition?, table?
function prompt.resolve(request)
  return find_prompt(request.definitions, request.params.name), request.params.arguments
end

local MEDIA_BLOCK = create_open_object { data = s.string(), mimeType = s.string() }
local BLOCK = s.tagged("type", {
  text = create_open_object { text = s.string() },
  image = MEDIA_BLOCK,
  audio = MEDIA_BLOCK,
  resource = create_open_object { resource = create_open_object { uri = s.string() } },
})
local MESSAGES = s.array(
  s.object { role = s.enum { "user", "assistant" }, content = s.any_of { s.string(), BLOCK } },
  { min = 1 }
)

---@param request ProviderRequest
---@param output any
---@param ctx solua.Context
---@return table
function prompt.format(request, output, ctx)
  local messages = type(output) == "string" and { { role = "user", content = output } } or output
  if request.isContent then
    messages = {}
    for index, block in ipairs(output.content) do
      messages[index] = { role = "user", content = block }
    end
  end
  local is_valid, reason = s.validate(MESSAGES, messages or json.null)
  if not is_valid then
    local expected = "a string, a content.result or a list of { role, content }"
    ctx.fail(("%s must return %s: %s"):format(request.definition.id, expected, reason))
  end
  for _, message in ipairs(messages) do
    local block = message.content
    if type(block) == "string" then
      message.content = { type = "text", text = block }
    elseif block.type == "audio" and request.revision == REVISION_WITHOUT_AUDIO then
      local resource = { uri = "solua:audio", mimeType = block.mimeType, blob = block.data }
      message.content = { type = "resource", resource = resource }
    end
  end
  return { messages = messages }
end

local resource = { params = create_open_object { uri = s.string { max = MAX_URI_BYTES } } }

--- Prefers a fixed URI, and then the template with the most literal text.
---@param request ProviderRequest
---@return ProviderDefinition?, table?
function resource.resolve(request)
  local best_match, best_variables, max_literal_bytes = nil, nil, -1
  for _, definition in ipairs(request.definitions) do
    if definition.listing.uri == request.params.uri then
      return definition
    end
    local variables = definition.template
      and match_template(definition.template, request.params.uri)
    local literal_bytes = variables and #definition.uri:gsub("%b{}", "") or -1
    if literal_bytes > max_literal_bytes then
      best_match, best_variables, max_literal_bytes = definition, variables, literal_bytes
    end
  end
  return best_match, best_variables
end

---@param request ProviderRequest
---@param output any
---@return table?
function resource.format(request, output)
  local uri, declared_type = request.params.uri, request.definition.listing.mimeType
  local function build_text(text, default_type)
    return { uri = uri, mimeType = declared_type or default_type, text = text }
  end
  if output == nil then
    return nil
  elseif type(output) == "string" then
    return { contents = { build_text(output, "text/plain") } }
  elseif not request.isContent then
    return { contents = { build_text(request.output, "application/json") } }
  end
  local contents = {}
  for index, block in ipairs(output.content) do
    contents[index] = block.resource
      or block.data and { uri = uri, mimeType = block.mimeType, blob = block.data }
      or build_text(block.text, "text/plain")
  end
  return { contents = contents }
end

local completion = {
  params = create_open_object {
    ref = s.tagged("type", {
      ["ref/prompt"] = create_open_object { name = s.string() },
      ["ref/resource"] = create_open_object { uri = s.string() },
    }),
    argument = create_open_object { name = s.string(), value = s.string() },
    context = create_open_object({ arguments = s.map(s.string()):optional() }):optional(),
  },
}

---@param request ProviderRequest
---@param ctx solua.Context
---@return ProviderDefinition?, table?
function completion.resolve(request, ctx)
  local reference, argument, context =
    request.params.ref, request.params.argument, request.params.context
  local definition
  if reference.type == "ref/prompt" then
    definition = find_prompt(request.definitions, reference.name)
  else
    definition = find_resource(request.definitions, reference.uri)
  end
  if definition and not definition.choices[argument.name] then
    ctx.fail(("argument.name is not an argument of %s"):format(definition.listing.name))
  end
  return definition,
    {
      name = argument.name,
      value = argument.value,
      arguments = context and context.arguments or {},
    }
end

---@param request ProviderRequest
---@param output any
---@param ctx solua.Context
---@return table
function completion.format(request, output, ctx)
  local argument = request.params.argument
  local candidates = output or request.definition.choices[argument.name]
  if type(candidates) ~= "table" or (next(candidates) and not candidates[1]) then
    ctx.fail(("complete of %s must return a list of strings, or nil"):format(request.definition.id))
  end
  local values, total, prefix = json.array(), 0, argument.value:lower()
  for _, candidate in ipairs(candidates) do
    local value = type(candidate) == "string" and candidate or json.encode(candidate)
    if value:sub(1, #prefix):lower() == prefix then
      total = total + 1
      values[total] = total <= MAX_COMPLETION_COUNT and value or nil
    end
  end
  return { completion = { values = values, total = total, hasMore = total > #values } }
end

local METHODS =
  { ["prompts/get"] = prompt, ["resources/read"] = resource, ["completion/complete"] = completion }

---@param request ProviderRequest
---@param ctx solua.Context
---@return table?
local function run_step(request, ctx)
  local method = METHODS[request.method]
  if request.step == "format" then
    return method.format(request, json.decode(request.output), ctx)
  end
  local is_valid, reason = s.validate(method.params, request.params)
  if not is_valid then
    ctx.fail("Invalid params: " .. reason)
  end
  local definition, arguments = method.resolve(request, ctx)
  return definition and { id = definition.id, arguments = arguments }
end

return { run = run_step }
