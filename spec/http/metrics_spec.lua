local helpers = require "spec.support.helpers"
local json = require "spec.support.json"
local process = require "spec.support.process"
local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

local create_tool, get_metrics = helpers.create_tool, helpers.get_metrics
local it_slow = os.getenv "SOLUA_TEST_ALL" and it or pending

local TOOLS = {
  ["demo/read.lua"] = create_tool("read", "return 1"),
  ["demo/spin.lua"] = create_tool("read", "while true do end"),
  ["demo/outer.lua"] = create_tool("read", 'return ctx.call("demo.spin", {})'),
}

describe("/metrics", function()
  it("counts calls, errors and time by tool, and requests by upstream", function()
    local server <close> = solua.serve { tools = TOOLS }
    local slow = upstream.ok(json.array())
    slow.delay = 0.03
    server.gateway:on("*", slow, { status = 502 }, "drop")
    for _ = 1, 3 do
      server:call "protocol.list"
    end
    server:call "demo_read"
    local metrics = get_metrics(server)
    assert.equal(3, metrics['calls_total{tool="protocol.list"}'])
    assert.equal(1, metrics['calls_total{tool="demo.read"}'])
    assert.equal(2, metrics['call_errors_total{tool="protocol.list",kind="upstream"}'])
    assert.equal(3, metrics['call_duration_seconds_bucket{tool="protocol.list",le="+Inf"}'])
    assert.is_true(metrics['call_duration_seconds_bucket{tool="protocol.list",le="0.025"}'] <= 2)
    assert.is_true(metrics['call_duration_seconds_sum{tool="protocol.list"}'] >= 0.03)
    assert.equal(3, metrics['upstream_duration_seconds_count{upstream="the gateway"}'])
    assert.equal(2, metrics['upstream_failures_total{upstream="the gateway"}'])
  end)

  it("records Solana RPC request durations, without node URLs", function()
    local server <close> = solua.serve { env = { API_KEY = "a-real-key-0123456789" } }
    local operator = { ["x-api-key"] = "a-real-key-0123456789" }
    server.rpc:on("*", { status = 400 })
    server:get("/ready", operator)
    local count =
      get_metrics(server, operator)['upstream_duration_seconds_count{upstream="the Solana RPC"}']
    assert.equal(#server.rpc.requests, count)
    assert.is_true(count > 0)
  end)

  it("reports 1 call in flight during a call, and 0 after it", function()
    local server <close> = solua.serve()
    server.gateway:on("*", "hang")
    local call = server:start_call "protocol.list"
    local request = server.gateway:await()
    assert.equal(1, get_metrics(server).calls_in_flight)
    assert.equal(1, get_metrics(server)['upstream_calls_waiting{upstream="the gateway"}'])
    request.respond(upstream.ok(true))
    call:await()
    assert.equal(0, get_metrics(server).calls_in_flight)
  end)

  it("counts reloads and load errors, and preserves a tool's counters across a reload", function()
    local server <close> = solua.serve { tools = TOOLS }
    server:call "demo.read"
    server.tools:write("demo/read.lua", create_tool("read", "return 2"))
    server.tools:write("demo/broken.lua", "return {")
    server:post "/admin/reload"
    assert.equal(2, server:call("demo.read").json.data)
    local metrics = get_metrics(server)
    assert.is_true(metrics.reloads_total >= 1)
    assert.same({ 1, 2 }, { metrics.load_errors, metrics['calls_total{tool="demo.read"}'] })
  end)

  it("counts an exceeded limit once, even in a nested call", function()
    local env = { SOLUA_LUA_MS = "50", SOLUA_MAX_REQUEST_BYTES = "256" }
    local server <close> = solua.serve { tools = TOOLS, env = env }
    assert.equal("limit", server:call("demo.outer").json.details.kind)
    assert.equal(413, server:call("demo.read", { text = ("x"):rep(300) }).status)
    local metrics = get_metrics(server)
    assert.equal(1, metrics['limits_hit_total{kind="limit"}'])
    assert.equal(1, metrics['limits_hit_total{kind="too_large"}'])
    assert.equal(0, metrics.calls_in_flight)
  end)

  it("counts unknown tool names under (unknown), and never as labels", function()
    local server <close> = solua.serve()
    for index = 1, 50 do
      server:call(('stranger%d"} 1\nsolua_forged{a="'):format(index))
    end
    assert.not_matches("stranger", server:get("/metrics").body)
    assert.equal(50, get_metrics(server)['call_errors_total{tool="(unknown)",kind="unknown_tool"}'])
  end)

  it("returns 401 without a credential when API_KEY is set, and accepts a reader token", function()
    local server <close> = solua.serve { env = { API_KEY = "a-real-key-0123456789" } }
    assert.equal(401, server:get("/metrics").status)
    assert.equal(
      0,
      get_metrics(server, helpers.create_token(server, "scraper", "reader")).load_errors
    )
  end)

  it("reports a tool's host, and an excluded tool, only to an operator", function()
    local host <close> = upstream.start():on("*", {})
    local body = ('return require("http").request({ url = %q }).status'):format(host.url)
    local server <close> = solua.serve {
      env = { SOLUA_EXCLUDE = "demo.hidden" },
      tools = {
        ["demo/hidden.lua"] = create_tool("read", body, ("hosts = { %q },"):format(host.url)),
        ["demo/open.lua"] = create_tool("read", 'return ctx.call "demo.hidden"'),
      },
    }
    local reader = helpers.create_token(server, "scraper", "reader")
    local operator = helpers.create_token(server, "ops", "operator")
    assert.equal(200, server:call("demo.open", nil, reader).json.data)
    assert.equal(1, get_metrics(server, reader)['calls_total{tool="demo.open"}'])
    for path, expected_text in pairs {
      ["/metrics"] = "demo.hidden",
      ["/metrics?again"] = host.url,
      ["/ready"] = host.url,
      ["/console/upstreams"] = host.url,
      ["/console/state"] = "demo.hidden",
    } do
      assert.truthy(server:get(path, operator).body:find(expected_text, 1, true), path)
      assert.falsy(server:get(path, reader).body:find(expected_text, 1, true), path)
    end
  end)

  it("counts all of 100 concurrent calls #threads", function()
    local server <close> = solua.serve { tools = TOOLS }
    local calls = {}
    for index = 1, 100 do
      calls[index] = server:start_call(index % 2 == 0 and "demo.read" or "demo.none")
    end
    assert.equal(200, server:get("/console/state").status)
    for _, call in ipairs(calls) do
      call:await()
    end
    local metrics = get_metrics(server)
    assert.same(
      { 50, 50 },
      { metrics['calls_total{tool="demo.read"}'], metrics['calls_total{tool="(unknown)"}'] }
    )
  end)

  it_slow("passes promtool's check", function()
    local server <close> = solua.serve { tools = TOOLS }
    for _, name in ipairs { "demo.read", "demo.none", "protocol.list" } do
      server:call(name)
    end
    local text = server:get("/metrics").body
    local result = process.start({ "promtool", "check", "metrics" }, { stdin = text }):wait()
    assert.same({ 0, "" }, { result.code, result.stderr })
  end)
end)
