--- Chooses each operation's server and credentials, and generates the module that the tools share.
local document = require "openapi.document"
local source = require "openapi.source"

local to_string, to_table = document.to_string, document.to_table

local M = {}

local TEMPLATE = [[
--- The base URL and the authentication that the tools of this API share.
local s = require "schema"

local api = {}

-- Environment variables, and their defaults.
local settings = %s

-- Each `secret` names an environment variable.
api.auth = %s

--- Adds the shared fields to a tool's table.
---@param tool solua.Tool
---@return solua.Tool
function api.tool(tool)
  tool.settings = settings
  tool.hosts = tool.hosts or { "$%s" }
  tool.auth = tool.auth or %s
  tool.input = tool.input
    and s.resolve(tool.input, function(name)
      return require("%s.schemas." .. name)
    end)
  return tool
end

return api
]]

---@class openapi.Scheme
---@field name string in the document
---@field key string its name in `api.auth`
---@field fields table? those of `auth`; nil if solua does not support it
---@field usage_count integer
---@field is_used boolean?
---@field is_required boolean?
---@field variables string[] the environment variables that it needs
---@field token_url string?
---@field token_url_setting string?

local prefix, default_url, default_auth
local settings, used_variables, used_keys, schemes, url_settings = {}, {}, {}, {}, {}

---@param suffix string
---@param default_value? string makes it a setting instead of a secret
---@return string name
local function add_variable(suffix, default_value)
  local name = source.reserve_name(used_variables, prefix .. "_" .. suffix)
  settings[#settings + 1] = default_value and source.format_field(name, source.quote(default_value))
  return name
end

--- Returns the key of `counts` with the highest count. `counts` also lists its keys in order.
---@param counts table
---@return string?
local function find_most_common(counts)
  local best = counts[1]
  for _, key in ipairs(counts) do
    best = counts[key] > counts[best] and key or best
  end
  return best
end

---@param counts table
---@param key string
local function increment_count(counts, key)
  counts[#counts + 1] = not counts[key] and key or nil
  counts[key] = (counts[key] or 0) + 1
end

--- Returns the first absolute URL of `servers`. With none, returns a placeholder that never resolves.
---@param servers table
---@return string
local function get_server_url(servers)
  local relative_path
  for _, server in ipairs(servers) do
    server = to_table(server)
    local url = (to_string(server.url) or ""):gsub("{([^{}]*)}", function(name)
      local default_value = to_table(to_table(server.variables)[name]).default
      return default_value and tostring(default_value)
    end)
    url = url:gsub("^//", "https://")
    if
      url:find "^https?://%w[%w._:-]*%f[/%z][^%s%c?#{}]*$"
      or url:find "^https?://%[[%x:]+%][%w:/._-]*$"
    then
      return (url:gsub("/$", ""))
    end
    relative_path = relative_path or url:match "^/[%w/._-]*$"
  end
  return "https://no-server.invalid" .. (relative_path or ""):gsub("/$", "")
end

--- Returns the fields of `auth` for the security scheme `definition`, or nil.
---@param definition table
---@return table?
local function read_scheme(definition)
  local kind, location = definition.type, definition["in"]
  local http_scheme = kind == "http" and tostring(definition.scheme):lower()
  local token_url = to_string(to_table(to_table(definition.flows).clientCredentials).tokenUrl)
  if kind == "apiKey" and (location == "header" or location == "query" or location == "cookie") then
    return to_string(definition.name) and { type = "apiKey", [location] = definition.name }
  elseif http_scheme == "basic" then
    return { type = "basic" }
  elseif kind == "oauth2" and token_url then
    return { type = "oauth2", tokenUrl = token_url }
  elseif http_scheme == "bearer" or kind == "oauth2" or kind == "openIdConnect" then
    return { type = "bearer" } -- the user obtains the token of an interactive flow
  end
  return nil
end

--- Returns the scheme `name`, or nil if the document does not define it.
---@param name string
---@return openapi.Scheme?
local function get_scheme(name)
  local definition = to_table(to_table(document.root.components).securitySchemes)[name]
  if definition and not schemes[name] then
    local key = source.to_name(name):gsub("-", "_")
    if not source.format_field(key, ""):find "^%a" then
      key = "scheme_" .. key
    end
    local is_resolved, resolved = document.call_protected(document.resolve, definition)
    local fields = is_resolved and read_scheme(resolved) or nil
    schemes[name] = { key = source.reserve_name(used_keys, key), fields = fields, usage_count = 0 }
    schemes[name].name = name
    table.insert(schemes, schemes[name])
  end
  return schemes[name]
end

--- Returns the alternative of `security` whose schemes the API uses most, and whether one
--- alternative is anonymous. Returns nil if none has only supported schemes.
---@param security table
---@return table?
---@return boolean
local function choose_requirement(security)
  local best, best_score, is_optional = nil, -1, not security[1]
  for _, requirement in ipairs(security) do
    local score
    for name in document.iterate_members(requirement) do
      local scheme = get_scheme(name)
      if scheme then
        local fields = scheme.fields
        local scheme_score = fields and scheme.usage_count - (fields.type == "basic" and 0.5 or 0)
        score = math.min(score or math.huge, scheme_score or -1)
      end
    end
    is_optional = is_optional or not score
    if score and score > best_score then
      best, best_score = requirement, score
    end
  end
  return best or is_optional and {} or nil, is_optional
end

--- Whether a required parameter of `operation` is the API key of `scheme`.
---@param operation openapi.Operation
---@param scheme openapi.Scheme
---@return boolean
local function is_required_parameter(operation, scheme)
  for _, owner in ipairs { operation.path_item, operation.definition } do
    for _, reference in ipairs(to_table(owner.parameters)) do
      local parameter = to_table(select(2, document.call_protected(document.resolve, reference)))
      if
        parameter.required
        and parameter.name
        and scheme.fields[parameter["in"]] == parameter.name
      then
        return true
      end
    end
  end
  return false
end

--- Sets the `schemes` and the `auth` expression of `operation`. Both stay nil if it has no
--- supported alternative.
---@param operation openapi.Operation
local function assign_auth(operation)
  local requirement, is_optional = choose_requirement(operation.security)
  if not requirement then
    return
  end
  local expressions = {}
  operation.schemes = {}
  local function add_scheme(scheme, scopes)
    local names, argument = {}, ""
    for _, scope in ipairs(to_table(scopes)) do
      names[#names + 1] = to_string(scope)
    end
    if scheme.fields.type == "oauth2" then
      argument = names[1] and " " .. source.quote(table.concat(names, " ")) or "()"
    end
    scheme.is_used, scheme.is_required = true, scheme.is_required or not is_optional
    table.insert(operation.schemes, scheme)
    table.insert(expressions, "api.auth." .. scheme.key .. argument)
  end
  -- An API key that is also a required parameter is sent in any case, so that it is no argument.
  for _, scheme in ipairs(schemes) do
    if requirement[scheme.name] or scheme.fields and is_required_parameter(operation, scheme) then
      add_scheme(scheme, requirement[scheme.name])
    end
  end
  operation.auth = #expressions == 1 and expressions[1] or source.format_table(expressions)
end

local SECRET_SUFFIXES =
  { apiKey = "API_KEY", bearer = "TOKEN", basic = "PASSWORD", oauth2 = "CLIENT_SECRET" }

--- Adds the variables of `scheme`, and returns its member of `api.auth`.
---@param scheme openapi.Scheme
---@return string
local function format_scheme(scheme)
  local fields = scheme.fields --[[@as table]]
  local username = fields.type == "basic" and add_variable("USERNAME", "") or nil
  local client_id, token_url = nil, fields.tokenUrl
  if token_url then
    local base = token_url:find "^/" and default_url:match "^.-//[^/]*" or default_url .. "/"
    scheme.token_url = token_url:find "^https?://" and token_url or base .. token_url
    token_url = add_variable("TOKEN_URL", scheme.token_url)
    scheme.token_url_setting = token_url
    client_id = add_variable("CLIENT_ID", "")
  end
  local secret = add_variable(SECRET_SUFFIXES[fields.type])
  scheme.variables = { secret, username or client_id }
  -- stylua: ignore
  local text = source.format_options(
    "type", fields.type, "header", fields.header, "query", fields.query, "cookie", fields.cookie,
    "username", username and "$" .. username, "tokenUrl", token_url and "$" .. token_url,
    "clientId", client_id and "$" .. client_id, "secret", secret,
    "optional", not scheme.is_required or nil
  ) --[[@as string]]
  if token_url then
    text = text:gsub("\n}$", "\n  scope = scope,\n}"):gsub("\n", "\n  ")
    text = ("function(scope)\n  return %s\nend"):format(text)
  end
  return source.format_field(scheme.key, text)
end

--- Sets the `url_setting`, `schemes` and `auth` of each of `operations`, which are all those of the
--- document, so that no filter changes the module. Returns its source.
---@param operations openapi.Operation[]
---@param options openapi.Options
---@return string
function M.generate_module(operations, options)
  prefix = options.group:upper():gsub("-", "_")
  local url_counts, auth_counts, members = {}, {}, {}
  for _, operation in ipairs(operations) do
    operation.url = options.base_url or get_server_url(operation.servers)
    increment_count(url_counts, operation.url)
    for _, requirement in ipairs(operation.security) do
      for name in document.iterate_members(requirement) do
        local scheme = get_scheme(name) or { usage_count = 0 }
        scheme.usage_count = scheme.usage_count + 1
      end
    end
  end
  default_url = find_most_common(url_counts) --[[@as string]]
  url_settings[default_url] = add_variable("API_URL", default_url)
  for _, operation in ipairs(operations) do
    local url = operation.url
    url_settings[url] = url_settings[url] or add_variable("API_URL", url)
    operation.url_setting = url_settings[url]
    assign_auth(operation)
    increment_count(auth_counts, operation.auth or "{}")
  end
  default_auth = find_most_common(auth_counts)
  for _, scheme in ipairs(schemes) do
    members[#members + 1] = scheme.is_used and format_scheme(scheme) or nil
  end
  return TEMPLATE:format(
    source.format_table(settings, true),
    source.format_table(members, true),
    url_settings[default_url],
    default_auth,
    options.group
  )
end

--- Returns the fields of a tool that differ from those that `api.tool` adds.
---@param operation openapi.Operation
---@return string[]
function M.format_overrides(operation)
  local fields = {}
  if operation.url ~= default_url then
    table.insert(fields, ('hosts = { "$%s" }'):format(operation.url_setting))
  end
  if operation.auth ~= default_auth then
    table.insert(fields, "auth = " .. operation.auth)
  end
  return fields
end

return M
