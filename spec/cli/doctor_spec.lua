local helpers = require "spec.support.helpers"
local json = require "spec.support.json"
local lfs = require "lfs"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local DEVNET = "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG"
local MAINNET = "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d"
local KEY = "the-gateway-key-0123456789"

local gateway, rpc

local function mock_cluster(genesis_hash)
  rpc:on("*", function(request)
    return { body = { jsonrpc = "2.0", id = request.json.id, result = genesis_hash } }
  end)
end

before_each(function()
  gateway, rpc = upstream.start():on("*", upstream.ok(json.array())), upstream.start()
  mock_cluster(DEVNET)
end)
after_each(function()
  gateway:stop()
  rpc:stop()
end)

local function with_upstreams(options)
  options.gateway, options.rpc = gateway, rpc
  return options
end

describe("solua doctor", function()
  local function run_doctor(options)
    return solua.run({ "doctor" }, with_upstreams(options or {}))
  end

  local function assert_report(result, code, pattern)
    assert.matches(pattern, result.stdout)
    assert.equal(code, result.code, result.stdout)
  end

  it("passes a valid setup, names the cluster, and creates no state", function()
    local state <close> = temp.create_directory()
    local result = run_doctor { env = { API_KEY = KEY, SOLUA_STATE = state.path .. "/new" } }
    for _, subject in ipairs { "settings", "tools", "store", "access", "gateway", "rpc +devnet" } do
      assert_report(result, 0, "ok +" .. subject)
    end
    assert.same({ 1, "GET" }, { #gateway.requests, gateway.requests[1].method })
    assert.equal(KEY, gateway.requests[1].headers["x-api-key"])
    assert.is_nil(lfs.attributes(state.path .. "/new"))
    mock_cluster(MAINNET)
    assert_report(run_doctor(), 0, "mainnet %(real funds%)")
  end)

  it("names an invalid setting, and sends no upstream request", function()
    for name, value in pairs { PORT = "x", SOLUA_BIND = "x", SOLUA_SIGNER = "x" } do
      assert_report(
        run_doctor { env = { [name] = value } },
        1,
        "FAIL +settings +" .. name .. ".*Fix: "
      )
    end
    assert.equal(0, #gateway.requests + #rpc.requests)
  end)

  it("reports the line of each invalid tool, and continues with the other checks", function()
    local result =
      run_doctor { tools = { ["a/one.lua"] = "\n\nreturn }", ["a/two.lua"] = "return 1" } }
    assert_report(result, 1, "FAIL +tools +%S+/a/one.lua:3: .*a/two.lua.*Fix: .*ok +rpc")
  end)

  it("fails for a state directory that cannot be created", function()
    local directory <close> = temp.create_directory { file = "" }
    local result = run_doctor { env = { SOLUA_STATE = directory.path .. "/file/state" } }
    assert_report(result, 1, "FAIL +store .*Fix: set SOLUA_STATE")
  end)

  it("warns when no caller can authenticate, or anonymous callers are allowed", function()
    assert_report(
      run_doctor { env = { SOLUA_BIND = "0.0.0.0" } },
      0,
      "warn +access +no one.*token add"
    )
    assert_report(
      run_doctor { flags = { "--allow-anonymous", "agent" } },
      0,
      "warn +access .*as agent"
    )
  end)

  describe("with a gateway whose host is not a loopback literal", function()
    -- libcurl resolves every name under .localhost to loopback.
    local function run_with_public_key_response(response, api_key)
      gateway:on("*", function(request)
        return request.headers["x-api-key"] == KEY and upstream.ok(json.array()) or response
      end)
      local url = "http://gateway.localhost:" .. gateway.port
      return run_doctor { env = { API_BASE_URL = url, API_KEY = api_key, TENANT_ID = "tenant-1" } }
    end

    it("fails if it accepts the public key, whichever key solua sends", function()
      for _, api_key in ipairs { KEY, "dev-api-key" } do
        local result = run_with_public_key_response(upstream.ok(json.array()), api_key)
        assert_report(result, 1, "FAIL +gateway +it is not on loopback and accepts the public key")
        assert.is_nil(gateway.requests[#gateway.requests].headers["x-tenant-id"])
      end
    end)

    it("passes if it rejects the public key with 401, and warns after a 502", function()
      local result = run_with_public_key_response({ status = 401 }, KEY)
      assert.same({ 0 }, { result.code, (result.stdout:find "public key") })
      result = run_with_public_key_response({ status = 502 }, KEY)
      assert_report(result, 0, "warn +gateway +could not verify")
    end)
  end)

  it("passes a gateway on 127.0.0.1 that accepts the public key", function()
    assert_report(run_doctor(), 0, "ok +gateway +it accepts the public development key")
  end)

  it("warns of each freeze", function()
    local state <close> = temp.create_directory()
    solua.run({ "freeze" }, { state = state })
    solua.run({ "freeze", "stdio" }, { state = state })
    local result = run_doctor { state = state }
    assert_report(result, 0, "warn +freeze +writes by every caller below operator are frozen since")
    assert_report(result, 0, "warn +freeze +writes by stdio are frozen since")
  end)

  it("warns that the key is accepted if only the wallets scope returns 403", function()
    gateway:on("*", function(request)
      if not request.path:find("/wallets", 1, true) then
        return { status = 404 }
      end
      return {
        status = 403,
        body = { status = "failure", error = "Forbidden: missing scope wallets" },
      }
    end)
    assert_report(run_doctor { env = { API_KEY = KEY } }, 0, "warn +gateway +The key is accepted")
  end)

  for _, case in ipairs {
    { 401, "Unauthorized: " .. KEY, 1, "FAIL +gateway +The key was refused.*Fix: set API_KEY" },
    { 403, "Forbidden: tenant scope mismatch", 1, "FAIL +gateway .*Fix: set TENANT_ID" },
    { 429, "Rate limit exceeded", 0, "warn +gateway +The key is accepted" },
    { 404, "Not \27[2JFound", 1, "FAIL +gateway .*Fix: set API_BASE_URL" },
    { 502, "Bad Gateway", 1, "FAIL +gateway .*Fix: see the gateway's own log" },
  } do
    local status, message, code, pattern = table.unpack(case)
    it(("explains the gateway's %d %s"):format(status, message:match "%a+"), function()
      gateway:on("*", { status = status, body = { status = "failure", error = message } })
      local result = run_doctor { env = { API_KEY = KEY } }
      assert_report(result, code, pattern)
      assert.not_matches(KEY, result.stdout, 1, true)
      assert.not_matches("\27", result.stdout)
    end)
  end

  it("fails for a server that responds 200 without the gateway's envelope", function()
    for _, body in ipairs { "<html>Welcome</html>", '{"hello":"world"}' } do
      gateway:on("*", { body = body })
      assert_report(run_doctor(), 1, "FAIL +gateway .*Fix: set API_BASE_URL")
    end
  end)

  it("reports unreachable upstreams, without the RPC URL", function()
    local stopped_upstream = upstream.start()
    stopped_upstream:stop()
    local env = {
      API_BASE_URL = stopped_upstream.url,
      SOLANA_RPC_URL = stopped_upstream.url .. "/?api-key=hidden",
    }
    local result = run_doctor { env = env }
    assert_report(
      result,
      1,
      "FAIL +gateway .*Fix: start the gateway.*FAIL +rpc .*Fix: set SOLANA_RPC"
    )
    assert.not_matches("hidden", result.stdout)
  end)
end)

describe("/ready", function()
  local operator = { ["x-api-key"] = KEY }

  it(
    "returns only the status to an unauthenticated caller, and sends no upstream request",
    function()
      local server <close> = solua.serve(with_upstreams {})
      assert.same({ status = "ready" }, server:get("/ready").json)
      assert.same({ status = "ready" }, server:get("/ready", { ["x-api-key"] = "wrong" }).json)
      assert.equal(0, #gateway.requests + #rpc.requests)
    end
  )

  it("returns each upstream's state to an authenticated caller, and caches the probes", function()
    local server <close> = solua.serve(with_upstreams { env = { API_KEY = KEY } })
    server:get("/ready", operator)
    local upstreams = server:get("/ready", operator).json.upstreams
    assert.same({
      { name = "the gateway", state = "up" },
      { name = "the Solana RPC", state = "up", detail = "devnet" },
      { name = "the store", state = "up", detail = "sqlite" },
    }, upstreams)
    assert.same({ 2, "/health" }, { #gateway.requests, gateway.requests[1].path })
  end)

  for _, case in ipairs {
    { title = "rejects the key with 401", status = 401, expected = "down" },
    { title = "forbids every scope", status = 403, expected = "down" },
    { title = "allows only the agents scope", status = 403, scope = "/agents/", expected = "up" },
    { title = "throttles the key", status = 429, expected = "up" },
  } do
    it(("reports the gateway as %s if it %s"):format(case.expected, case.title), function()
      gateway:on("*", function(request)
        local is_allowed = case.scope and request.path:find(case.scope, 1, true)
        return { status = request.path == "/health" and 200 or is_allowed and 404 or case.status }
      end)
      local server <close> = solua.serve(with_upstreams { env = { API_KEY = KEY } })
      assert.equal(case.expected, server:get("/ready", operator).json.upstreams[1].state)
      assert.equal(KEY, gateway.requests[2].headers["x-api-key"])
    end)
  end

  it("reports the RPC as down if getHealth reports that the node is behind", function()
    rpc:on("*", function(request)
      local behind = { error = { code = -32005, message = "Node is behind by 140 slots" } }
      return { body = request.json.method == "getHealth" and behind or { result = DEVNET } }
    end)
    local server <close> = solua.serve(with_upstreams { env = { API_KEY = KEY } })
    local upstreams = server:get("/ready", operator).json.upstreams
    assert.same({ 3, "down" }, { #upstreams, upstreams[2].state })
    assert.matches("behind by 140 slots", upstreams[2].detail)
  end)

  it("returns 200 when an upstream is down, with the detail only for an operator", function()
    gateway:on("*", { status = 502 })
    local server <close> = solua.serve(with_upstreams { env = { API_KEY = KEY } })
    local response = server:get("/ready", helpers.create_token(server, "monitor", "reader"))
    assert.equal(200, response.status)
    assert.same({ name = "the gateway", state = "down" }, response.json.upstreams[1])
    assert.matches("502", server:get("/ready", operator).json.upstreams[1].detail)
  end)
end)
