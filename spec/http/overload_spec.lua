local helpers = require "spec.support.helpers"
local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

local assert_busy, create_tool = helpers.assert_busy, helpers.create_tool

describe("overload", function()
  local WORKERS = 8

  -- Starts a server with the tool other.get, which calls `other_upstream`.
  local function start_server(other_upstream)
    local body = ('return require("http").request({ url = %q }).status'):format(other_upstream.url)
    local tools = {
      ["other/get.lua"] = create_tool("read", body, ("hosts = { %q },"):format(other_upstream.url)),
      ["demo/read.lua"] = create_tool("read", "return 1"),
      ["demo/spend.lua"] = create_tool(
        "write",
        'require("store").set("reserved", 1) return ctx.call "wallet.create"'
      ),
    }
    return solua.serve { tools = tools, env = { SOLUA_WORKERS = tostring(WORKERS) } }
  end

  -- Starts `count` calls that block on `target`. Closing the result releases them and asserts 200.
  local function block_calls(server, name, target, count, headers)
    target:on("*", "hang")
    local calls, offset = {}, #target.requests
    for index = 1, count do
      calls[index] = server:start_call(name, nil, headers)
    end
    target:await(offset + count)
    local function release()
      target:on("*", upstream.ok(true))
      for index = 1, count do
        target.requests[offset + index].respond(upstream.ok(true))
      end
      for _, call in ipairs(calls) do
        assert.equal(200, call:await().status)
      end
    end
    return setmetatable({}, { __close = release })
  end

  it("limits the calls to one slow upstream to 3/4 of the workers", function()
    local other_upstream <close> = upstream.start():on("*", {})
    local server <close> = start_server(other_upstream)
    local _ <close> = block_calls(server, "protocol.list", server.gateway, WORKERS * 3 // 4)
    assert_busy(server:call("wallet.create", { label = "a" }), "waiting for the gateway")
    assert.equal(200, server:call("other.get").json.data)
    assert.equal(1, server:call("demo.read").json.data)
    assert.equal(WORKERS * 3 // 4, #server.gateway.requests)
  end)

  it(
    "returns 500, not a 503 that a proxy would retry, after a call has modified the store",
    function()
      local other_upstream <close> = upstream.start()
      local server <close> = start_server(other_upstream)
      local _ <close> = block_calls(server, "protocol.list", server.gateway, WORKERS * 3 // 4)
      local response = server:call "demo.spend"
      assert.same({ 500, "busy" }, { response.status, response.json.details.kind })
    end
  )

  it("returns 503 over capacity while /health returns 200, and recovers", function()
    local other_upstream <close> = upstream.start()
    local server <close> = start_server(other_upstream)
    do
      local _ <close> = block_calls(server, "protocol.list", server.gateway, WORKERS // 2)
      local _ <close> = block_calls(server, "other.get", other_upstream, WORKERS // 2)
      local excess_calls = {}
      for index = 1, 200 do
        excess_calls[index] = server:start_call "demo.read"
      end
      assert.equal(200, server:get("/health").status)
      for _, call in ipairs(excess_calls) do
        assert_busy(call:await(), "full")
      end
      assert.equal(200, server:get("/ready").status)
      assert.equal(200, helpers.get_metrics(server)['limits_hit_total{kind="busy"}'])
    end
    assert.equal(200, server:call("demo.read").status)
  end)

  it(
    "serves a second token while the first occupies every worker and gateway slot #threads",
    function()
      local other_upstream <close> = upstream.start()
      local server <close> = start_server(other_upstream)
      local first = helpers.create_token(server, "first", "reader")
      local second = helpers.create_token(server, "second", "reader")
      local _ <close> =
        block_calls(server, "protocol.list", server.gateway, WORKERS * 3 // 4, first)
      local _ <close> = block_calls(server, "other.get", other_upstream, WORKERS // 4, first)
      assert_busy(server:call("demo.read", nil, first), "full")
      local _ <close> = block_calls(server, "protocol.list", server.gateway, 1, second)
      assert_busy(server:call("demo.read", nil, first), "full")
    end
  )

  it("when full, serves /ready to the token that has every worker, without probes", function()
    local other_upstream <close> = upstream.start()
    local server <close> = start_server(other_upstream)
    local token = helpers.create_token(server, "first", "reader")
    local _ <close> = block_calls(server, "protocol.list", server.gateway, WORKERS // 2, token)
    local _ <close> = block_calls(server, "other.get", other_upstream, WORKERS // 2, token)
    assert.same({ status = "ready" }, server:get("/ready", token).json)
  end)

  it("when full, rejects the token that has most workers, and serves one that has few", function()
    local other_upstream <close> = upstream.start()
    local server <close> = start_server(other_upstream)
    local first = helpers.create_token(server, "first", "reader")
    local second = helpers.create_token(server, "second", "reader")
    local _ <close> = block_calls(server, "protocol.list", server.gateway, WORKERS - 2, first)
    local _ <close> = block_calls(server, "other.get", other_upstream, 2, second)
    assert_busy(server:call("demo.read", nil, first), "full")
    assert.equal(200, server:call("demo.read", nil, second).status)
  end)
end)
