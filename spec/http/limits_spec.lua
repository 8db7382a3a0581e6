-- The limits of docs/settings.md, each at its boundary and one over it.
local client = require "spec.support.client"
local helpers = require "spec.support.helpers"
local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

local REQUEST_BYTES, RESPONSE_BYTES, DEPTH, LUA_BYTES = 2000, 100000, 8, 4 << 20

local function pad_to_size(text, size)
  return text .. (" "):rep(size - #text)
end

describe("a limit", function()
  local server

  lazy_setup(function()
    server = solua.serve {
      env = {
        SOLUA_MAX_REQUEST_BYTES = tostring(REQUEST_BYTES),
        SOLUA_MAX_REPLY_BYTES = tostring(RESPONSE_BYTES),
        SOLUA_MAX_DEPTH = tostring(DEPTH),
        SOLUA_LUA_BYTES = tostring(LUA_BYTES),
      },
      tools = {
        ["demo/hold.lua"] = helpers.create_tool(
          "read",
          'local all = {} for n = 1, args.kib // 16 do all[n] = ("x"):rep(16384) end return #all'
        ),
      },
    }
  end)
  lazy_teardown(function()
    server:stop()
  end)
  before_each(function()
    server.gateway:reset()
  end)

  local framings = {
    ["with a length"] = "Content-Length: %d\r\n\r\n%s",
    ["in chunks"] = "Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n",
    ["until the connection closes"] = "X-Size: %d\r\n\r\n%s",
  }
  for name, framing in pairs(framings) do
    it("accepts 100000 response bytes and rejects 100001, sent " .. name, function()
      local function call(tool, size)
        local framed_body = framing:format(size, pad_to_size('{"data":[]}', size))
        local raw = "HTTP/1.1 200 OK\r\nConnection: close\r\n" .. framed_body
        server.gateway:on("*", { raw = raw, close = true })
        return server:call(tool).json
      end
      assert.same({ data = {} }, call("protocol.list", RESPONSE_BYTES))
      local read = call("protocol.list", RESPONSE_BYTES + 1)
      assert.equal("limit", read.details.kind)
      assert.matches("100000 bytes %(SOLUA_MAX_REPLY_BYTES", read.error)
      assert.equal("outcome_unknown", call("wallet.create", RESPONSE_BYTES + 1).details.kind)
    end)
  end

  it("accepts an MCP request of 2000 bytes, and rejects 2001 with 413", function()
    local ping = '{"jsonrpc":"2.0","id":1,"method":"ping"}'
    assert.same({}, server:post("/mcp", pad_to_size(ping, REQUEST_BYTES)).json.result)
    local response = server:post("/mcp", pad_to_size(ping, REQUEST_BYTES + 1))
    assert.equal(413, response.status)
    assert.matches("SOLUA_MAX_REQUEST_BYTES", response.json.error.message)
  end)

  it("accepts an MCP request nested 8 levels deep, and rejects 9", function()
    local function ping(depth)
      local list = ("["):rep(depth - 2) .. ("]"):rep(depth - 2)
      local body = '{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":%s}}'
      return server:post("/mcp", body:format(list)).json
    end
    assert.same({}, ping(DEPTH).result)
    assert.matches("more than 8 levels", ping(DEPTH + 1).error.message)
  end)

  it("allows 256 KiB under SOLUA_LUA_BYTES, and fails as limit at the full amount", function()
    assert.equal(200, server:call("demo.hold", { kib = (LUA_BYTES >> 10) - 256 }).status)
    local result = server:call("demo.hold", { kib = LUA_BYTES >> 10 }).json
    assert.equal("limit", result.details.kind)
    assert.matches("SOLUA_LUA_BYTES", result.error)
  end)

  it("rejects a request that exceeds SOLUA_MEMORY_BYTES with 503, and counts it", function()
    local limited_server <close> = solua.serve { env = { SOLUA_MEMORY_BYTES = tostring(8 << 20) } }
    for _, path in ipairs { "/mcp/call", "/mcp" } do
      local response = limited_server:post(path, "[" .. ("0,"):rep(200000) .. "0]")
      assert.same({ 503, "1" }, { response.status, response.headers["retry-after"] })
    end
    assert.equal(2, helpers.get_metrics(limited_server)['limits_hit_total{kind="busy"}'])
  end)

  it("accepts an id of 1024 bytes, and rejects 1025", function()
    server.gateway:on("*", upstream.ok {})
    assert.equal(200, server:call("tx.get", { txId = ("a"):rep(1024) }).status)
    assert.equal(400, server:call("tx.get", { txId = ("a"):rep(1025) }).status)
    assert.equal(1, #server.gateway.requests)
  end)

  local function get_status(header_count, size)
    local connection <close> = client.connect(server.port)
    local head = "GET /health HTTP/1.1\r\n"
      .. ("a: b\r\n"):rep(header_count - 1)
      .. "Host: localhost"
    connection:send(pad_to_size(head, size - 4) .. "\r\n\r\n")
    return connection:await().status
  end

  it("accepts 63 headers, and rejects 64", function()
    assert.same({ 200, 400 }, { get_status(63, 1000), get_status(64, 1000) })
  end)

  it("accepts 16384 bytes of headers, and rejects 16385", function()
    assert.same({ 200, 400 }, { get_status(1, 16384), get_status(1, 16385) })
  end)
end)
