-- The solua.test module. definitions/solua/test.lua documents it.
local native, json = ...

local M, case = {}, {}

local mocks, sent, errors = {}, {}, {}

-- Marks a raw HTTP response, as opposed to the data that the gateway or a node would wrap.
local RESPONSE, RPC_ERROR = {}, {}

function M.response(response)
  return setmetatable({ response }, RESPONSE)
end

function M.refusal(status, message, fields)
  local envelope = { status = "failure", errorMessage = message }
  for name, value in pairs(fields or {}) do
    envelope[name] = value
  end
  return M.response { status = status, json = envelope }
end

function M.rpc_error(code, message, data)
  return setmetatable({ code = code, message = message, data = data }, RPC_ERROR)
end

for _, to in ipairs { "gateway", "http", "rpc" } do
  M[to] = function(route, ...)
    if type(route) ~= "string" or select("#", ...) == 0 then
      error(("%s expects a route string and at least one response"):format(to), 2)
    end
    mocks[to .. " " .. route] = table.pack(...)
    if to == "rpc" then
      native.reset_rpc_nodes() -- the cached cluster and backoff came from the previous mocks
    end
  end
end

---@param request table
---@param ... string the routes that would match it, the most specific first
---@return any mock
local function get_next_response(request, ...)
  for _, route in ipairs { ... } do
    local responses = mocks[request.to .. " " .. route]
    if responses then
      responses.index = math.min((responses.index or 0) + 1, responses.n)
      local mock = responses[responses.index]
      if type(mock) == "function" then
        return mock(request)
      end
      return mock
    end
  end
  error(("the request was not scripted; add t.%s(%q, reply)"):format(request.to, (...)), 0)
end

---@param mock any
---@return boolean
local function is_raw_response(mock)
  return mock == "drop" or mock == "hang" or getmetatable(mock) == RESPONSE
end

---@param text string
---@return string
local function decode_form_value(text)
  local decoded = text:gsub("%+", " "):gsub("%%(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end)
  return decoded
end

---@param request table
---@return any mock
local function find_mock_by_url(request)
  local path, query = request.url:match "^([^?]*)%??(.*)"
  request.path, request.query = path, {}
  for name, value in query:gmatch "([^&=]+)=?([^&]*)" do
    request.query[decode_form_value(name)] = decode_form_value(value)
  end
  sent[#sent + 1] = request
  return get_next_response(
    request,
    request.method .. " " .. request.url,
    request.method .. " " .. path,
    "*"
  )
end

local handlers = {}

function handlers.gateway(request)
  local mock = find_mock_by_url(request)
  return is_raw_response(mock) and mock or M.response { json = { status = "success", data = mock } }
end

function handlers.http(request)
  local mock = find_mock_by_url(request)
  return is_raw_response(mock) and mock or M.response(mock)
end

-- The RPC client checks the cluster and health of each node, and a proposal reads recent fees. Unless
-- a spec mocks these methods, they describe a healthy devnet node and are omitted from t.sent().
local NODE_CHECK_RESULTS = {
  getGenesisHash = "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG",
  getVersion = {},
  getHealth = "ok",
  getRecentPrioritizationFees = {},
}

-- Each member of a batch counts as a request of its own.
function handlers.rpc(post)
  local is_batch, responses = post.json[1] ~= nil, {}
  for index, member in ipairs(is_batch and post.json or { post.json }) do
    local request = { to = "rpc", method = member.method, params = member.params }
    local mock = NODE_CHECK_RESULTS[member.method]
    if not mock or mocks["rpc " .. member.method] then
      sent[#sent + 1] = request
      mock = get_next_response(request, member.method)
    end
    if is_raw_response(mock) then
      return mock
    end
    local field = getmetatable(mock) == RPC_ERROR and "error" or "result"
    responses[index] = { jsonrpc = "2.0", id = member.id }
    responses[index][field] = mock == nil and json.null or mock
  end
  return M.response { json = is_batch and responses or responses[1] }
end

---@param headers table<string, any>?
---@return table<string, string>
local function normalize_headers(headers)
  local lowered = {}
  for name, value in pairs(headers or {}) do
    lowered[name:lower()] = tostring(value)
  end
  return lowered
end

---@param fields table
---@param label string
---@param names string the valid names, separated by ", "
local function check_fields(fields, label, names)
  for name in pairs(fields) do
    if not (", " .. names .. ","):find((" %s,"):format(name), 1, true) then
      error(("%s: unknown field %s; the valid fields are %s"):format(label, name, names), 3)
    end
  end
end

---@param request table
---@return table|string
local function handle_request(request)
  local is_json, decoded = pcall(json.decode, request.body)
  if is_json then
    request.json = decoded
  end
  request.headers = normalize_headers(request.headers)
  local mock = handlers[request.to](request)
  if type(mock) == "string" then
    return mock
  end
  local response = mock[1]
  assert(type(response) == "table", "a response is a table of status, headers, and json or body")
  check_fields(response, "a response", "status, headers, json, body")
  return {
    status = response.status or 200,
    headers = normalize_headers(response.headers),
    body = response.json ~= nil and json.encode(response.json) or response.body or "",
  }
end

-- A tool may catch the failure, so each error is stored until it is raised in the spec.
native.set_mock_handler(function(request)
  local ok, mock = pcall(handle_request, request)
  if ok then
    return mock
  end
  if errors[#errors] ~= tostring(mock) then -- a retry repeats the error
    errors[#errors + 1] = tostring(mock)
  end
end)

---@param level integer the stack level, as for `error`
local function raise_mock_errors(level)
  local text = table.concat(errors, "\n")
  errors = {}
  if text ~= "" then
    error(text, level + 1)
  end
end

---@param name string a tool's, or with `is_method` an MCP method's
---@param args table|string|nil
---@param options table?
---@param is_method boolean?
---@return any result
---@return table? failure
local function send_call(name, args, options, is_method)
  local text = type(args) == "string" and args or json.encode(args or {})
  local result, failure = native.call(name, text, options or {}, is_method)
  raise_mock_errors(2)
  if failure then
    return nil, failure
  end
  return result
end

local SIGNER = "EgpgJksiuoxWWos2RiDUwSue2fK8KfwfvtWVqh1XhMda"
local SIGNER_LAMPORTS, FEE_LAMPORTS = 100 * 1000000000, 5000

---@param account integer|table|nil lamports, or the fields that differ from an empty wallet's
---@return any
local function build_account(account)
  if not account then
    return json.null
  end
  account = type(account) == "table" and account or { lamports = account }
  return {
    lamports = account.lamports or 1,
    owner = account.owner or "11111111111111111111111111111111",
    data = { require("codec").base64_encode(account.data or ""), "base64" },
    executable = false,
    space = #(account.data or ""),
  }
end

---@param addresses string[]
---@param ... table<string, any> accounts by address; the first that has an address applies
---@return table
local function list_accounts(addresses, ...)
  local accounts = json.array()
  for index, address in ipairs(addresses) do
    local account
    for _, by_address in ipairs { ... } do
      account = account or by_address[address]
    end
    accounts[index] = build_account(account)
  end
  return accounts
end

function M.simulation(options)
  options = options or {}
  check_fields(options, "t.simulation", "signer, before, after, err, logs")
  local signer, before = options.signer or SIGNER, options.before or {}
  local initial = { [signer] = SIGNER_LAMPORTS }
  local balance = before[signer] or SIGNER_LAMPORTS
  local charged = { [signer] = math.type(balance) and balance - FEE_LAMPORTS or nil }
  local function mock_with_context(method, get_value)
    M.rpc(method, function(request)
      return { context = { slot = 1 }, value = get_value(request.params) }
    end)
  end
  mock_with_context("getMultipleAccounts", function(params)
    return list_accounts(params[1], before, initial)
  end)
  mock_with_context("simulateTransaction", function(params)
    local addresses = params[2].accounts and params[2].accounts.addresses or {}
    return {
      err = options.err or json.null,
      logs = json.array(options.logs),
      unitsConsumed = 150,
      accounts = list_accounts(addresses, options.after or {}, charged, before),
    }
  end)
  native.set_signer(signer)
  return signer
end

function M.call(tool, args, options)
  return send_call(tool, args, options)
end

function M.get_prompt(name, args, options)
  return send_call("prompts/get", { name = name, arguments = args }, options, true)
end

function M.read_resource(uri, options)
  return send_call("resources/read", { uri = uri }, options, true)
end

function M.complete(target, request, options)
  local ref = target:find ":" and { type = "ref/resource", uri = target }
    or { type = "ref/prompt", name = target }
  local argument = { name = request.name, value = request.value or "" }
  local params = { ref = ref, argument = argument, context = { arguments = request.arguments } }
  return send_call("completion/complete", params, options, true)
end

function M.sent()
  return table.move(sent, 1, #sent, 1, {})
end

function M.define(name, source)
  local error_message = native.define(name, source)
  if error_message then
    error(error_message, 0)
  end
end

function case.begin()
  mocks, sent, errors = {}, {}, {}
  native.begin_case()
end

function case.check()
  raise_mock_errors(0)
end

return M, case
