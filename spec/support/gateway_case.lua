-- One server for a file of specs about gateway tools, and their shared assertions.
--
--   local case = gateway_case.new { flags = { "--allow-anonymous", "agent" } }
--   lazy_setup(case.start)      lazy_teardown(case.stop)      before_each(case.reset)
--
--   case.assert_rejected_unsent("wallet.get", {}, "walletId is required")
--   local request, data = case.send_single("wallet.get", { walletId = "w" })
local assert = require "luassert"
local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

local M = {}

-- `options` are those of solua.serve. Calls carry `case.headers`.
function M.new(options)
  local case = {}
  options = options or {}
  options.env = options.env or {}
  -- No round of reconciliation then adds to the counted requests.
  options.env.SOLUA_RECONCILE_TIMEOUT = options.env.SOLUA_RECONCILE_TIMEOUT or "86400"
  options.env.SOLUA_DUPLICATE_WINDOW = options.env.SOLUA_DUPLICATE_WINDOW or "0"

  function case.start()
    case.server = solua.serve(options)
    case.gateway = case.server.gateway
  end

  function case.stop()
    case.server:stop()
  end

  function case.reset()
    case.gateway:reset()
    case.gateway:on("*", upstream.ok { id = "id-1", status = "confirmed" })
  end

  function case.call(tool, args)
    return case.server:call(tool, args, case.headers)
  end

  -- The call fails with `status` (400), its error contains `message`, and nothing reaches the gateway.
  function case.assert_rejected_unsent(tool, args, message, status)
    local request_count = #case.gateway.requests
    local response = case.call(tool, args)
    assert.equal(status or 400, response.status, response.body)
    assert.matches(message, response.json.error, 1, true)
    assert.equal(request_count, #case.gateway.requests)
  end

  -- The call succeeds with one request. Returns that request, and the result.
  function case.send_single(tool, args)
    local request_count = #case.gateway.requests
    local response = case.call(tool, args)
    assert.equal(200, response.status, response.body)
    assert.equal(request_count + 1, #case.gateway.requests)
    return case.gateway.requests[request_count + 1], response.json.data
  end

  -- The call succeeds. Returns its last request, a write that reads may precede, and the result.
  function case.send_write(tool, args)
    local response = case.call(tool, args)
    assert.equal(200, response.status, response.body)
    local request = case.gateway.requests[#case.gateway.requests]
    assert.not_equal("GET", request.method)
    return request, response.json.data
  end

  return case
end

return M
