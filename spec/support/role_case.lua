-- A gateway_case with three tokens: "ana" (operator), "unbound" (agent), and "bound" (--agent).
-- Each test starts as the operator, with no route scripted.
local assert = require "luassert"
local gateway_case = require "spec.support.gateway_case"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local M = {}

local TOKEN_FLAGS = {
  ana = { "--role", "operator" },
  unbound = { "--role", "agent", "--any-wallet", "--unlimited" },
  bound = { "--role", "agent", "--agent", "a0000000-0000-4000-8000-000000000001", "--unlimited" },
}

M.BOUND_AGENT_ID = TOKEN_FLAGS.bound[4]

function M.new()
  local state, tokens = temp.create_directory(), {}
  local case = gateway_case.new { state = state }
  local start_server = case.start

  function case.start()
    for name, flags in pairs(TOKEN_FLAGS) do
      local result = solua.run({ "token", "add", name }, { flags = flags, state = state })
      assert.equal(0, result.code, result.stderr)
      tokens[name] = result.stdout:match "%S+"
    end
    start_server()
  end

  function case.set_caller(name)
    case.headers = { authorization = "Bearer " .. tokens[name] }
  end

  function case.reset()
    case.gateway:reset()
    case.gateway:on("*", { status = 404, body = { status = "failure", error = "Not found" } })
    case.set_caller "ana"
  end

  -- Scripts `route`, such as "GET /wallets", to return `data`.
  function case.script_data(route, data, extra_fields)
    case.gateway:on((route:gsub(" ", " /api/v1", 1)), upstream.ok(data, extra_fields))
  end

  -- Returns the paths of the requests that are not a GET, without /api/v1.
  function case.list_writes()
    local paths = {}
    for _, request in ipairs(case.gateway.requests) do
      paths[#paths + 1] = request.method ~= "GET" and request.path:sub(#"/api/v1/") or nil
    end
    return paths
  end

  -- The call fails with `status`, its error contains `text`, and it sends no write.
  function case.assert_rejected(tool, args, status, text)
    local write_count = #case.list_writes()
    local response = case.call(tool, args)
    assert.equal(status, response.status, response.body)
    assert.matches(text, response.json.error, 1, true)
    assert.equal(write_count, #case.list_writes())
  end

  function case.get_data(tool, args)
    local response = case.call(tool, args)
    assert.equal(200, response.status, response.body)
    return response.json.data
  end

  return case
end

return M
