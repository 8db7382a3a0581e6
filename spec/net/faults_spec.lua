local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

local KEY = "real-key/with+marks"
local WRITE, READ = "wallet.create", "wallet.list"

describe("a failing gateway", function()
  local server, gateway

  lazy_setup(function()
    server = solua.serve {
      env = {
        API_KEY = KEY,
        TENANT_ID = "tenant-1",
        SOLUA_TIMEOUT = "1",
        SOLUA_MAX_REPLY_BYTES = "100000",
        SOLUA_LOG_LEVEL = "debug",
      },
    }
    gateway = server.gateway
  end)
  lazy_teardown(function()
    server:stop()
    assert.is_nil(server:log():find(KEY, 1, true))
  end)
  before_each(function()
    gateway:reset()
  end)

  local function call_tool(tool)
    return server:call(tool, nil, { ["x-api-key"] = KEY })
  end

  -- The first call leaves a cached connection, on which libcurl would resend a failed request.
  local function call_on_reused_connection(tool, ...)
    gateway:reset()
    gateway:on("*", upstream.ok {}, ...)
    assert.equal(200, call_tool(READ).status)
    local response = call_tool(tool)
    assert.equal(gateway.requests[1].connection, gateway.requests[2].connection)
    return response, #gateway.requests - 1
  end

  local faults = {
    ["drops the connection"] = { response = "drop", read_error_kind = "upstream" },
    ["hangs"] = { response = "hang", read_error_kind = "timeout" },
    ["truncates its response"] = {
      response = { raw = 'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"data":', close = true },
      read_error_kind = "upstream",
    },
    ["sends bytes that are not HTTP"] = {
      response = { raw = "\0\1invalid", close = true },
      read_error_kind = "upstream",
    },
    ["responds 200 with text"] = { response = { body = "OK" }, read_error_kind = "upstream" },
    ["responds 500 with text"] = {
      response = { status = 500, body = "Internal Server Error" },
      read_error_kind = "upstream",
    },
    ["redirects"] = {
      response = { status = 307, headers = { location = "/elsewhere" } },
      read_error_kind = "upstream",
    },
    ["exceeds SOLUA_MAX_REPLY_BYTES"] = {
      response = upstream.ok(("x"):rep(100000)),
      read_error_kind = "limit",
    },
  }
  for name, fault in pairs(faults) do
    it("that " .. name .. " receives a write once, which fails with outcome_unknown", function()
      local response, request_count = call_on_reused_connection(WRITE, fault.response)
      assert.same(
        { 500, "outcome_unknown", 1 },
        { response.status, response.json.details.kind, request_count }
      )
      assert.matches("check before trying again", response.json.error)
    end)

    it("that " .. name .. " fails a read with " .. fault.read_error_kind, function()
      local response = call_on_reused_connection(READ, fault.response)
      assert.same({ 500, fault.read_error_kind }, { response.status, response.json.details.kind })
    end)
  end

  it("that rejects a write causes an upstream error that contains its record", function()
    local body =
      { status = "failure", error = "Denied", errorCode = "C", stage = "build", traceId = "t" }
    body.data = { id = "tx-1" }
    assert.same({
      error = "Denied code=C stage=build traceId=t",
      details = { kind = "upstream", status = 500, data = { id = "tx-1" } },
    }, call_on_reused_connection(WRITE, { status = 500, body = body }).json)
  end)

  it("that closed an idle connection receives the next write on a new one", function()
    gateway:on("*", { body = { data = { id = "w" } }, close = true })
    for request_count = 1, 3 do
      assert.same({ 200, request_count }, { call_tool(WRITE).status, #gateway.requests })
    end
  end)

  it("that echoes API_KEY has it redacted", function()
    gateway:on("*", function(request)
      assert.equal("tenant-1", request.headers["x-tenant-id"])
      return {
        status = 401,
        body = { status = "failure", error = "Bad key " .. request.headers["x-api-key"] },
      }
    end)
    local response = call_tool(READ)
    assert.matches("^Bad key ", response.json.error)
    assert.is_nil(response.body:find "real%-key")
  end)

  it("with a numeric API_KEY has no amount redacted that contains those digits", function()
    local second_server <close> = solua.serve { env = { API_KEY = "123456" } }
    second_server.gateway:on("*", { body = '{"data":[1234567,"9123456","key 123456"]}' })
    assert.equal(
      '{"data":[1234567,"9123456","key [secret]"]}',
      second_server:call(READ, nil, { ["x-api-key"] = "123456" }).body
    )
  end)

  it("that is down fails a write with unreachable", function()
    local second_server <close> = solua.serve()
    second_server.gateway:stop()
    local response = second_server:call(WRITE)
    assert.equal("unreachable", response.json.details.kind)
    assert.matches("was not sent", response.json.error)
  end)

  it("is not reached through the environment's proxy", function()
    local proxy <close> = upstream.start()
    local second_server <close> =
      solua.serve { env = { http_proxy = proxy.url, ALL_PROXY = proxy.url } }
    second_server.gateway:on("*", upstream.ok {})
    assert.same({ 200, 0 }, { second_server:call(READ).status, #proxy.connections })
  end)
end)
