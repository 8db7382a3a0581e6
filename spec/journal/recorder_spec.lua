local fixture = require "spec.journal.fixture"
local json = require "spec.support.json"
local loop = require "spec.support.loop"
local mcp = require "spec.support.mcp"
local solua = require "spec.support.solua"
local store_fixture = require "spec.store.fixture"
local upstream = require "spec.support.upstream"

local get_data, list_entries, SEND = fixture.get_data, fixture.list_entries, fixture.SEND

local function wait_for_delivery(server)
  return loop.wait_until(function()
    local entry = list_entries(server)[1]
    return entry and entry.delivered ~= nil and entry
  end, nil, "the entry's delivered field")
end

fixture.describe_backends(require "busted", "a write's journal entry", function(backend, it)
  local function start_server(env)
    env = env or {}
    for name, value in pairs(backend.env) do
      env[name] = value
    end
    return fixture.start_server { env = env }
  end

  it("is committed before the write leaves, and keeps its key after kill -9", function()
    local server, args = start_server(), { amount = "5", key = "k", identity = "i" }
    server.gateway:on(SEND, "hang")
    server:start_call("demo.pay", args)
    server.gateway:await()
    server:kill()
    local restarted <close> = start_server()
    local entry = list_entries(restarted)[1]
    assert.same({ "pending", { SOL = "5" } }, { entry.status, entry.reserved })
    assert.is_nil(entry.endedAt)
    local reused = restarted:call("demo.pay", { amount = "6", key = "k" })
    fixture.assert_rejected(reused, "invalid", entry.id)
    local repeated = restarted:call("demo.pay", { amount = "5", identity = "i" })
    fixture.assert_rejected(repeated, "duplicate", entry.id)
    assert.equal(0, #restarted.gateway.requests)
  end)

  it("sends once for 16 concurrent calls with one key on 2 replicas #threads", function()
    local first <close> = start_server()
    local second <close> = start_server()
    local calls = {}
    for index = 1, 16 do
      calls[index] = (index % 2 == 0 and first or second):start_call(
        "demo.pay",
        { amount = "5", key = "k" }
      )
    end
    for _, call in ipairs(calls) do
      assert.equal(200, call:await().status)
    end
    assert.equal(1, #first.gateway.requests + #second.gateway.requests)
    assert.equal("5", get_data(first, "journal.summary", {}).totals[1].outflow)
  end)

  it("still blocks a duplicate of an unknown outcome after a keyed repeat succeeds", function()
    local server <close> = start_server()
    server.gateway:on(SEND, "drop", upstream.ok {})
    local args = { amount = "5", identity = "i" }
    fixture.assert_rejected(server:call("demo.pay", args), "outcome_unknown", "")
    local unknown = list_entries(server, { status = "outcome_unknown" })[1]
    assert.is_nil(unknown.outflow)
    get_data(server, "demo.pay", { amount = "5", identity = "i", key = "k" })
    fixture.assert_rejected(server:call("demo.pay", args), "duplicate", unknown.id)
    assert.equal(2, #server.gateway.requests)
  end)

  it("is stored for a nested call and for its parent, before the write leaves", function()
    local server <close> = start_server()
    server.gateway:on(SEND, "hang")
    local call = server:start_call("demo.nest", { amount = "5" })
    local request = server.gateway:await()
    assert.equal(2, #list_entries(server, { status = "pending" }))
    request.respond(upstream.ok {})
    assert.equal(200, call:await().status)
    wait_for_delivery(server)
    local parent = list_entries(server, { tool = "demo.nest" })[1]
    local child = list_entries(server, { tool = "demo.pay" })[1]
    assert.same({ parent.id, parent.traceId }, { child.parentId, child.traceId })
    assert.same({ true, true }, { parent.delivered, child.delivered })
    assert.same({ SOL = "5" }, child.outflow)
    assert.is_nil(parent.outflow)
  end)

  it("has delivered = true after a response over REST, MCP or stdio", function()
    local server <close> = start_server()
    get_data(server, "demo.send", {})
    assert.is_true(wait_for_delivery(server).delivered)
    fixture.start_mcp_call(server, "demo_pay", { amount = "1" }):await()
    assert.is_true(wait_for_delivery(server).delivered)
    local options = { env = backend.env, tools = fixture.TOOLS, gateway = server.gateway }
    options.stdin = true
    local stdio = solua.start({ "stdio" }, options)
    stdio.process:write(json.encode(mcp.build_call("demo_send", { reason = "stdio" })) .. "\n")
    stdio.process:read_line()
    stdio.process:close_stdin()
    stdio:wait()
    local entry = wait_for_delivery(server)
    assert.same({ "stdio", true }, { entry.reason, entry.delivered })
    assert.equal(3, #list_entries(server))
  end)

  it("has delivered = true for a write that a read tool calls over MCP", function()
    local server <close> = start_server()
    local response = fixture.start_mcp_call(server, "demo_read", { amount = "1" }):await()
    assert.matches("sent", response.body, 1, true)
    local entry = wait_for_delivery(server)
    assert.same({ "demo.send", "succeeded", true }, { entry.tool, entry.status, entry.delivered })
  end)

  it("has delivered = false after a disconnect, so an operator's repeat is a duplicate", function()
    local server <close> = start_server()
    local args = { amount = "5", identity = "i" }
    server.gateway:on(SEND, "hang", upstream.ok {})
    local call = server:start_call("demo.pay", args)
    local request = server.gateway:await()
    call:close()
    request.respond(upstream.ok {})
    local entry = wait_for_delivery(server)
    assert.is_false(entry.delivered)
    fixture.assert_rejected(server:call("demo.pay", args), "duplicate", entry.id)
  end)

  it("keeps a reason as text, without arguments, signed bytes or a review secret", function()
    local server <close> = start_server { API_KEY = "gateway-secret-key" }
    local text = '"},"status":"succeeded" %s\n<b>\u{e9}</b> \'; DROP TABLE entries; --'
    local signed, secret = ("AQID"):rep(40), ("5e"):rep(24)
    local flags = { "--role", "operator" }
    local headers = fixture.create_token(backend.env, "admin", flags)
    loop.wait_until(function()
      return server:call("journal.list", {}, headers).status == 200
    end)
    for _, reason in ipairs { text, "bad " .. signed, "at http://host/review/" .. secret } do
      server:call("demo.send", { reason = reason, transaction = "argument-value" }, headers)
    end
    local entries = list_entries(server, { status = "failed" }, headers)
    assert.equal(3, #entries)
    assert.matches(text:match "^[^\n]*", entries[3].reason, 1, true)
    assert.matches(text:match "[^\n]*$", entries[3].reason, 1, true)
    local stored = json.encode(store_fixture
      .open_store(backend.env)
      :send("list", "", nil, {
        namespace = "journal",
      })
      :receive())
    assert.matches("omitted", stored)
    local token = headers.authorization:match "%S+$"
    for _, value in ipairs { "AQID", secret, "argument-value", "gateway-secret-key", token } do
      assert.is_nil(stored:find(value, 1, true), value)
    end
  end)

  it("is not replaced when its caller's usage is corrupt, and nothing is sent", function()
    local server <close> = start_server()
    get_data(server, "demo.pay", { amount = "5" })
    local entry, store = wait_for_delivery(server), store_fixture.open_store(backend.env)
    store:put(entry.caller .. "/SOL", "bad", { namespace = "spending-usage" })
    fixture.assert_rejected(server:call("demo.pay", { amount = "6" }), "unreachable", "corrupt")
    assert.equal(1, #server.gateway.requests)
    assert.same(entry, get_data(server, "journal.get", { id = entry.id }))
  end)
end)
