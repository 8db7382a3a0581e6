-- A client that disconnects cancels its call. One that only half-closes does not.
local client = require "spec.support.client"
local helpers = require "spec.support.helpers"
local loop = require "spec.support.loop"
local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

local READ, WRITE = "GET /api/v1/protocols", "POST /api/v1/wallets"
local TOOLS = {
  ["demo/write.lua"] = helpers.create_tool("write", 'return ctx.call "wallet.create"'),
  ["demo/store.lua"] = helpers.create_tool("write", 'require("store").set("key", 1) return 1'),
  ["demo/read_write.lua"] = helpers.create_tool(
    "write",
    'ctx.progress(1) ctx.call "protocol.list" return ctx.call "wallet.create"'
  ),
}

local function build_mcp_message(tool, meta)
  local params = { name = (tool:gsub("%.", "_")), _meta = meta }
  return { jsonrpc = "2.0", id = 1, method = "tools/call", params = params }
end

local REQUEST_BUILDERS = {
  REST = function(tool)
    return { path = "/mcp/call", body = { tool = tool }, headers = {} }
  end,
  MCP = function(tool)
    return { path = "/mcp", body = build_mcp_message(tool), headers = {} }
  end,
  ["an MCP batch"] = function(tool)
    local first = { jsonrpc = "2.0", id = 0, method = "tools/call", params = { name = "none" } }
    return { path = "/mcp", body = { first, build_mcp_message(tool) }, headers = {} }
  end,
  ["an MCP event stream"] = function(tool)
    local body = build_mcp_message(tool, { progressToken = 1 })
    return { path = "/mcp", body = body, headers = { accept = "text/event-stream" } }
  end,
}

local function start_server()
  local server = solua.serve { tools = TOOLS }
  server.gateway:on(READ, "hang"):on(WRITE, upstream.ok { id = "created" })
  return server
end

local function count_writes(server)
  local count = 0
  for _, request in ipairs(server.gateway.requests) do
    count = count + (request.method == "POST" and 1 or 0)
  end
  return count
end

local function sleep(seconds)
  local is_elapsed = false
  loop.after(seconds, function()
    is_elapsed = true
  end)
  loop.wait_until(function()
    return is_elapsed
  end)
end

local function wait_for_cancellation(server, count)
  loop.wait_until(function()
    return select(2, server:log():gsub("cancelled[^\n]*", "")) >= (count or 1)
  end, nil, "a cancelled call in the log")
end

for name, build_request in pairs(REQUEST_BUILDERS) do
  describe("a call over " .. name, function()
    it("does not start if its client disconnected while it was queued", function()
      local server <close> = start_server()
      server:signal "STOP"
      for _, tool in ipairs { "demo.write", "demo.write", "demo.store" } do
        client.start(server.port, build_request(tool)):close()
      end
      server:signal "CONT"
      wait_for_cancellation(server, 3)
      server:stop()
      assert.equal(0, count_writes(server))
      assert.is_nil(server.process.result.stderr:find '"outcome":"ok"')
    end)

    it("does not write if its client disconnected during an earlier read", function()
      local server <close> = start_server()
      local connection = client.start(server.port, build_request "demo.read_write")
      local read = server.gateway:await()
      connection:close()
      read.respond(upstream.ok(true))
      wait_for_cancellation(server)
      assert.equal(0, count_writes(server))
    end)

    it("aborts a pending read when its client disconnects", function()
      local server <close> = start_server()
      local connection = client.start(server.port, build_request "protocol.list")
      server.gateway:await()
      sleep(0.3)
      connection:close()
      wait_for_cancellation(server)
    end)

    it("writes and responds if its client half-closed after the request", function()
      local server <close> = start_server()
      server.gateway:on(READ, { body = upstream.ok(true).body, delay = 0.4 })
      server:signal "STOP"
      local connection = client.start(server.port, build_request "demo.read_write")
      connection.sock:shutdown "send"
      server:signal "CONT"
      local response = connection:await()
      assert.equal("HTTP/1.1 200 OK", response.line)
      assert.matches("created", response.body)
      assert.equal(1, count_writes(server))
    end)

    it("does not write if its client half-closed, and closed later", function()
      local server <close> = start_server()
      local connection = client.start(server.port, build_request "demo.read_write")
      connection.sock:shutdown "send"
      server.gateway:await()
      sleep(0.3)
      connection:close()
      wait_for_cancellation(server)
      assert.equal(0, count_writes(server))
    end)
  end)
end

describe("a REST call", function()
  local build_request = REQUEST_BUILDERS.REST

  it("stops the polling of tx.wait when its client disconnects", function()
    local server <close> = start_server()
    server.gateway:on("*", upstream.ok { id = "t", status = "pending" })
    local connection = client.start(server.port, {
      path = "/mcp/call",
      headers = { ["x-trace-id"] = "waiting" },
      body = { tool = "tx.wait", args = { txId = "t", timeoutSeconds = 60 } },
    })
    server.gateway:await()
    connection:close()
    assert.equal("timeout", helpers.wait_for_call_log(server, "waiting").outcome)
  end)

  it("finishes a write that was sent before its client disconnected", function()
    local server <close> = start_server()
    server.gateway:on(WRITE, "hang")
    local connection = server:start_call("demo.write", nil, { ["x-trace-id"] = "sent" })
    local write = server.gateway:await()
    connection:close()
    sleep(0.3)
    write.respond(upstream.ok { id = "created" })
    assert.equal("ok", helpers.wait_for_call_log(server, "sent").outcome)
  end)

  it("sends only complete interim responses to a half-closed client that waits 4 s", function()
    local server <close> = start_server()
    server.gateway:on(READ, { body = upstream.ok(true).body, delay = 4 })
    local connection <close> = client.connect(server.port)
    server:signal "STOP"
    connection:start(build_request "demo.read_write").sock:shutdown "send"
    server:signal "CONT"
    assert.equal("HTTP/1.1 100 Continue\r\n\r\n", connection:await().raw)
    assert.equal("created", connection:await().json.data.id)
  end)

  it("is not cancelled by a pipelined request", function()
    local server <close> = start_server()
    local connection <close> = client.connect(server.port):start(build_request "demo.read_write")
    local read = server.gateway:await()
    connection:start(build_request "demo.write")
    sleep(0.3)
    read.respond(upstream.ok(true))
    assert.same({ 200, 200 }, { connection:await().status, connection:await().status })
    assert.equal(2, count_writes(server))
  end)

  it("detects a disconnect behind an unread pipelined request, and runs neither write", function()
    local server <close> = start_server()
    local connection = client.connect(server.port):start(build_request "demo.read_write")
    local read = server.gateway:await()
    connection:start(build_request "demo.write"):close()
    read.respond(upstream.ok(true))
    wait_for_cancellation(server)
    server:stop()
    assert.equal(0, count_writes(server))
  end)
end)
