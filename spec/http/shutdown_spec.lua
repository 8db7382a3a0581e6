local client = require "spec.support.client"
local helpers = require "spec.support.helpers"
local loop = require "spec.support.loop"
local socket = require "socket"
local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

local assert_busy, create_tool = helpers.assert_busy, helpers.create_tool

local function wait_until_draining(server)
  return loop.wait_until(function()
    local response = server:get "/ready"
    return response.status == 503 and response
  end)
end

describe("shutdown #threads", function()
  for _, signal in ipairs { "TERM", "INT" } do
    it("on SIG" .. signal .. " rejects new requests, finishes a write and exits 0", function()
      local server <close> = solua.serve()
      server.gateway:on("*", "hang")
      local kept_alive <close> = client.connect(server.port)
      assert.equal(200, kept_alive:start({ path = "/ready" }):await().status)
      local write = server:start_call("wallet.create", { label = "a" }, { ["x-trace-id"] = "last" })
      local request = server.gateway:await()

      server:signal(signal)
      assert.same({ status = "draining" }, wait_until_draining(server).json)
      server:signal(signal)
      assert_busy(server:call("wallet.create", { label = "b" }), "stopping; nothing was done")
      assert_busy(kept_alive:start({ path = "/mcp/tools" }):await(), "stopping")
      assert.equal(200, server:get("/health").status)

      request.respond(upstream.ok { id = "made" })
      assert.equal("made", write:await().json.data.id)
      assert.equal(1, #server.gateway.requests)
      assert.equal(0, server:wait().code)
      assert.equal("ok", helpers.wait_for_call_log(server, "last").outcome)
    end)
  end

  it("does not wait for an idle connection or a partial request", function()
    local server <close> = solua.serve()
    local idle <close> = client.connect(server.port)
    local partial <close> = client.connect(server.port)
    idle:start({ path = "/health" }):await()
    partial:send "GET /hea"
    server:signal "TERM"
    assert.equal(0, server:wait(4).code)
  end)

  it("does not wait for a slow request that came after the signal", function()
    local server <close> = solua.serve()
    server.gateway:on("*", "hang")
    local call = server:start_call "protocol.list"
    local request = server.gateway:await()
    server:signal "TERM"
    wait_until_draining(server)
    local slow_client <close> = client.connect(server.port)
    slow_client:send "POST /mcp/call HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"
    assert_busy(slow_client:await(), "stopping")
    request.respond(upstream.ok(true))
    assert.equal(200, call:await().status)
    assert.equal(0, server:wait(8).code)
  end)

  it("exits while one client reads a 30 MB response slowly and one sends a body slowly", function()
    local tools = { ["demo/large.lua"] = create_tool("read", 'return ("x"):rep(30000000)') }
    local server <close> =
      solua.serve { tools = tools, env = { SOLUA_LUA_BYTES = "268435456", SOLUA_LUA_MS = "60000" } }
    local head = "POST /mcp/call HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    local body = '{"tool":"demo.large"}'
    local sender <close> = client.connect(server.port)
    sender:send(head:format(1000))
    local reader = assert(socket.connect("127.0.0.1", server.port))
    reader:send(head:format(#body) .. body)
    assert.equal("HTTP/1.1 200 OK", reader:receive "*l")
    reader:settimeout(0)
    local function transfer_slowly()
      if server.process:is_alive() then
        reader:receive(25000)
        sender:send " "
        loop.after(0.1, transfer_slowly)
      end
    end
    transfer_slowly()
    server:signal "TERM"
    assert.equal(0, server:wait(20).code)
    reader:close()
  end)

  it("finishes a batch's call in flight, and does not start the remaining calls", function()
    local server <close> = solua.serve()
    server.gateway:on("*", "hang")
    local message = '{"jsonrpc":"2.0","id":%d,"method":"tools/call",'
      .. '"params":{"name":"wallet_create"}}'
    local body = ("[%s,%s]"):format(message:format(1), message:format(2))
    local batch = client.start(server.port, { path = "/mcp", body = body })
    local request = server.gateway:await()
    server:signal "TERM"
    wait_until_draining(server)
    request.respond(upstream.ok { id = "made" })
    local responses = batch:await().json
    assert.equal("made", responses[1].result.structuredContent.id)
    assert.matches("stopping; this message was not run", responses[2].error.message)
    assert.equal(1, #server.gateway.requests)
    assert.equal(0, server:wait().code)
  end)
end)
