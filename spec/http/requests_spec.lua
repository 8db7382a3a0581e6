local client = require "spec.support.client"
local json = require "spec.support.json"
local loop = require "spec.support.loop"
local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

local MAX_BYTES = 4 << 20
local ECHO = [[
local s = require "schema"
return {
  description = "Returns its value.",
  effect = "read",
  input = s.object { value = s.any() },
  run = function(args) return args.value end,
}]]

describe("a request over REST", function()
  local server

  lazy_setup(function()
    server = solua.serve { tools = { ["demo/echo.lua"] = ECHO } }
  end)
  lazy_teardown(function()
    server:stop()
  end)
  before_each(function()
    server.gateway:reset()
    server.gateway:on("*", upstream.ok { id = "w" })
  end)

  local function call_echo(value_text)
    return server:post("/mcp/call", '{"tool":"demo.echo","args":{"value":' .. value_text .. "}}")
  end

  local function assert_rejected(response, status, expected_text)
    assert.equal(status, response.status, response.body)
    assert.matches(expected_text, response.json.error, 1, true)
    assert.is_nil(response.json.error:find "\n")
    assert.equal(0, #server.gateway.requests)
  end

  local function send_raw(text)
    local connection <close> = client.connect(server.port)
    connection:send(text:gsub("\n", "\r\n") .. "")
    return connection:await()
  end

  it("gets the documented response for /health, the tool list and an unknown tool", function()
    assert.equal('{"status":"ok","service":"mcp-server"}', server:get("/health").body)
    local first = server:get("/mcp/tools").json.data[1]
    assert.same(
      { "agent.autonomy_state", "read", "object" },
      { first.name, first.effect, first.inputSchema.type }
    )
    assert.same(
      { error = "Unknown MCP tool: no.such", details = { kind = "unknown_tool" } },
      server:call("no.such", {}).json
    )
    assert.equal(404, server:call("no.such", {}).status)
  end)

  it("gets a JSON 404 for an unknown path, and a JSON 405 for a wrong method", function()
    assert_rejected(server:get "/.well-known/unknown", 404, "nothing at this path")
    assert_rejected(server:get "/mcp/call", 405, "only POST")
  end)

  for body, expected_text in pairs {
    [""] = "JSON is invalid",
    ['{"tool":"wallet.create","args":{"label":"a"'] = "unexpected end of input",
    ['{"tool":"wallet.create"} x'] = "text after the value",
    ['{"tool":"wallet.create","args":{"label":"\xFF"}}'] = "UTF-8",
    ['{"tool":"wallet.create","args":{"label":"a","label":"b"}}'] = "label",
    ["[]"] = "Expected object, received array",
    ["{}"] = "tool is required",
    ['{"tool":7}'] = "tool: Expected string",
    ['{"tool":"wallet.create","arguments":{}}'] = "Unknown member arguments",
    ['{"tool":"wallet.create","args":[]}'] = "Expected object, received array",
    ['{"tool":"wallet.create","args":{"label":7}}'] = "label: Expected string",
    ['{"tool":"wallet.create","args":{"lable":"a"}}'] = "did you mean label?",
    ['{"tool":"wallet.get"}'] = "walletId is required",
  } do
    it(("is rejected with 400 for the body %q"):format(body), function()
      assert_rejected(server:post("/mcp/call", body), 400, expected_text)
    end)
  end

  it("is rejected if an id could reach another route", function()
    for _, id in ipairs {
      "a/approve#",
      "..",
      ".",
      "a?b",
      "%2E%2E",
      "a\\b",
      "a\tb",
      "a\0b",
      "a\r\nx: y",
    } do
      assert_rejected(server:call("tx.reject", { txId = id }), 400, "txId")
    end
  end)

  it("is accepted with 64 levels of nesting, and rejected with 65", function()
    local function build_nested_array(depth)
      return ("["):rep(depth - 2) .. ("]"):rep(depth - 2)
    end
    assert.equal(
      '{"data":' .. build_nested_array(64) .. "}",
      call_echo(build_nested_array(64)).body
    )
    assert_rejected(call_echo(build_nested_array(65)), 400, "64")
    assert_rejected(call_echo(("["):rep(1000000)), 400, "64")
  end)

  it("is accepted with 4 MiB, and rejected with one byte more before its body is read", function()
    local body = '{"tool":"demo.echo","args":{"value":1}}'
    assert.equal(200, server:post("/mcp/call", body .. (" "):rep(MAX_BYTES - #body)).status)
    local head = "POST /mcp/call HTTP/1.1\nHost: localhost\nContent-Length: %d\n\n"
    assert_rejected(send_raw(head:format(MAX_BYTES + 1)), 413, "SOLUA_MAX_REQUEST_BYTES")
  end)

  it("is limited to SOLUA_MAX_REQUEST_BYTES with chunked encoding", function()
    local limited_server <close> = solua.serve { env = { SOLUA_MAX_REQUEST_BYTES = "256" } }
    for size, status in pairs { [256] = 404, [257] = 413 } do
      local connection <close> = client.connect(limited_server.port)
      connection:send "POST /mcp/call HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
      connection:send(
        ('c\r\n{"tool":"x"}\r\n%x\r\n%s\r\n0\r\n\r\n'):format(size - 12, (" "):rep(size - 12))
      )
      assert.equal(status, connection:await().status)
    end
  end)

  it("is rejected if its Content-Length is ambiguous", function()
    local head = "POST /mcp/call HTTP/1.1\nHost: localhost\n%s\n\n{}"
    assert_rejected(
      send_raw(head:format "Content-Length: 2\nContent-Length: 9"),
      400,
      "one Content-Length"
    )
    assert_rejected(send_raw(head:format "Content-Length: 2x"), 400, "one Content-Length")
    assert_rejected(
      send_raw(head:format(("a: b\n"):rep(70) .. "Content-Length: 2")),
      400,
      "too many headers"
    )
  end)

  it("is not run if its body is truncated", function()
    local connection, log_offset = client.connect(server.port), #server:log()
    connection:send 'POST /mcp/call HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"tool":"wallet.create"}'
    connection:close()
    loop.wait_until(function()
      return server:log():find("refused", log_offset)
    end)
    assert.equal(0, #server.gateway.requests)
  end)

  it("round-trips its values exactly, and may start with a byte-order mark", function()
    local value = '[18446744073709551616,5000000000000001,0.10,1e999,"a\\u0000b",{},[],null]'
    assert.equal('{"data":' .. value .. "}", call_echo(value).body)
    assert.equal(200, server:post("/mcp/call", '\xEF\xBB\xBF{"tool":"wallet.list"}\r\n').status)
  end)

  it("reuses its connection for the next request", function()
    local connection <close> = client.connect(server.port)
    for index = 1, 3 do
      local body = { tool = "demo.echo", args = { value = json.array { index } } }
      assert.same(
        { index },
        connection:start({ path = "/mcp/call", body = body }):await().json.data
      )
    end
  end)

  it("has its x-trace-id forwarded, or a new UUID generated", function()
    server:call("wallet.list", nil, { ["x-trace-id"] = "mine-1" })
    server:call "wallet.list"
    server:call "wallet.list"
    local ids = {}
    for index, request in ipairs(server.gateway.requests) do
      ids[index] = request.headers["x-trace-id"]
    end
    assert.equal("mine-1", ids[1])
    assert.matches("^%x+%-%x+%-4%x+%-%x+%-%x+$", ids[2])
    assert.not_equal(ids[2], ids[3])
  end)
end)
