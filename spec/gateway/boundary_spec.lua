local loop = require "spec.support.loop"
local payments = require "spec.support.payments"
local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

local RPC_URL = "https://user:PASSWORD@rpc.example/v2/PATH-KEY?api-key=QUERY-KEY"
local TRACEPARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"

local function create_tool(run, host)
  return ([[
    local gateway, http, s = require "gateway", require "http", require "schema"
    return { description = "A test tool.", effect = "write", hosts = { %s },
      input = s.object({}, { open = true }), run = %s }]]):format(
    host and ("%q"):format(host) or "",
    run
  )
end

describe("the gateway boundary", function()
  local server, third_party

  lazy_setup(function()
    third_party = upstream.start()
    server = solua.serve {
      flags = { "--allow-anonymous", "agent" },
      tools = {
        ["my/pay.lua"] = create_tool 'gateway.route "POST /transactions"',
        ["my/read.lua"] = create_tool 'gateway.route "GET /agents"',
        ["my/request.lua"] = create_tool "function(args) return (gateway.request(args)) end",
        ["my/notify.lua"] = create_tool(
          [[function(args, ctx)
            ctx.fail("Status " .. http.request({ method = "POST", url = args.url }).status)
          end]],
          third_party.url
        ),
      },
    }
  end)
  lazy_teardown(function()
    server:stop()
    third_party:stop()
  end)

  local function call_tool(tool, args, response, headers)
    server.gateway:reset()
    server.gateway:on("*", response or upstream.ok { id = "id-1" })
    payments.script_chain(server.rpc, "not_found")
    return server:call(tool, args, headers)
  end

  local record = payments.create_record("signing submitting failed", {
    signedTransaction = payments.SIGNED_BYTES,
    unsignedTransaction = payments.UNSIGNED_BYTES,
  })

  it("removes a transaction's bytes from results and errors below operator", function()
    for _, case in ipairs {
      { "tx.get", { txId = record.id }, payments.create_response(200, record) },
      { "tx.list_by_wallet", { walletId = record.walletId }, upstream.ok { record } },
      { "my.pay", {}, payments.create_response(500, record) },
      { "my.read", {}, upstream.ok({ id = "a" }, { heartbeats = { { last = { record } } } }) },
    } do
      local body = call_tool(table.unpack(case)).body
      assert.matches(payments.SIGNATURE, body, 1, true)
      assert.not_matches("signedTransaction", body)
    end
  end)

  for input, expected in pairs {
    ['{"rpcUrl":"u"}'] = "{}",
    ['{ "rpcUrl" : "u" , "signedTransaction":{"a":1} , "a":1}'] = '{"a":1}',
    ['{"a":[{"b":1,"rpcUrl":"u"}],"rpcUrl":"u","c":2}'] = '{"a":[{"b":1}],"c":2}',
    ['{"intent":{"rpcUrl":"u"},"rpcUrl":"u"}'] = '{"intent":{"rpcUrl":"u"}}',
    ['[{"rpcUrl":1,"id":"a","signature":null,"status":"failed","confirmedAt":1},2]'] = [=[
[{"id":"a","status":"outcome_unknown","confirmedAt":1,"platformStatus":"failed"},2]]=],
    [('[{"error":"No response from %s in 5 s"}]'):format(RPC_URL)] = [=[
[{"error":"No response from https://rpc.example in 5 s"}]]=],
  } do
    it(("returns %s for the data %s"):format(expected, input), function()
      local response = { status = 200, body = ('{"data":%s}'):format(input) }
      assert.matches('"data":' .. expected, call_tool("my.read", {}, response).body, 1, true)
    end)
  end

  it("returns the signed bytes to an operator", function()
    local operator_server <close> = solua.serve()
    operator_server.gateway:on("*", upstream.ok { record })
    local list = operator_server:call("tx.list_by_wallet", { walletId = record.walletId }).json.data
    assert.equal(payments.SIGNED_BYTES, list[1].signedTransaction)
  end)

  it("removes the RPC URL from health reports and errors", function()
    local message = "request to " .. RPC_URL .. " failed"
    local check = { ok = false, details = { rpcUrl = RPC_URL, cause = message } }
    local failure = payments.create_record("failed", { error = message })
    for _, case in ipairs {
      { "protocol.health", { protocol = "metaplex" }, upstream.ok(check) },
      { "protocol.health", { protocol = "metaplex" }, payments.create_response(503, check) },
      { "protocol.health_all", {}, upstream.ok { checks = { check } } },
      { "my.pay", {}, payments.create_response(500, failure) },
    } do
      local body = call_tool(table.unpack(case)).body
      assert.matches("request to https://rpc.example failed", body, 1, true)
      assert.is_nil(body:find "rpcUrl" or body:find "KEY" or body:find "PASSWORD")
    end
  end)

  it("rejects query_positions for each route that would execute or store it", function()
    local action = { type = "query_positions", protocol = "system-program" }
    for _, request in ipairs {
      { method = "POST", path = "/transactions", body = action },
      { method = "POST", path = "//Transactions/", body = action },
      { method = "POST", path = "/{name}", args = { name = "transactions", type = action.type } },
      { method = "POST", path = "/agents/a/EXECUTE/", body = action },
      { method = "POST", path = "/agents", body = { autonomy = { steps = { action } } } },
      {
        method = "PUT",
        path = "/agents/a/capabilities",
        body = { autonomy = { rules = { { ["then"] = action } } } },
      },
    } do
      local response = call_tool("my.request", request)
      assert.same({ 400, 0 }, { response.status, #server.gateway.requests }, request.path)
      assert.matches("tx.positions", response.json.error, 1, true)
    end
    assert.equal(400, call_tool("my.pay", action).status)
  end)

  it("forwards query_positions in allowedIntents and to policy evaluation", function()
    for _, request in ipairs {
      { method = "POST", path = "/agents", body = { allowedIntents = { "query_positions" } } },
      { method = "POST", path = "/evaluate", body = { type = "query_positions" } },
    } do
      assert.equal(200, call_tool("my.request", request).status)
    end
  end)

  it("counts an http.request as a write after 408, 460 or 499, and not after 404", function()
    local unknown = "outcome_unknown"
    for status, kind in pairs { [408] = unknown, [460] = unknown, [499] = unknown, [404] = "invalid" } do
      third_party:on("*", { status = status })
      assert.equal(kind, call_tool("my.notify", { url = third_party.url }).json.details.kind)
    end
  end)

  it("logs a traceparent, and does not send it to a tool's host", function()
    third_party:reset()
    call_tool("my.notify", { url = third_party.url }, nil, { traceparent = TRACEPARENT })
    assert.is_nil(third_party.requests[1].headers.traceparent)
    loop.wait_until(function()
      return server:log():find(TRACEPARENT, 1, true)
    end)
  end)
end)
