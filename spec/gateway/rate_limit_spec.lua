-- Callers below operator cannot use up the gateway's rate limit.
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

describe("the gateway's rate limit", function()
  local gateway, options, reader, operator

  -- Scripts a gateway that reports `limit` in /health, and responds with 429 beyond it.
  local function script_gateway(limit)
    local count = 0
    gateway:on("GET /health", { body = { status = "ok", auth = { rateLimitPerMinute = limit } } })
    gateway:on("*", function()
      count = count + 1
      return limit and count > limit and { status = 429, body = { status = "failure" } }
        or upstream.ok { id = "id-1" }
    end)
  end

  local function count_requests(prefix)
    local count = 0
    for _, request in ipairs(gateway.requests) do
      count = count + (request.path:find(prefix, 1, true) == 1 and 1 or 0)
    end
    return count
  end

  -- Calls the servers in turn as the reader. Returns the success count and the last response.
  local function read_repeatedly(servers, call_count)
    local success_count, response = 0, nil
    for index = 1, call_count do
      response = servers[index % #servers + 1]:call("wallet.get", { walletId = "w" }, reader)
      success_count = success_count + (response.status == 200 and 1 or 0)
    end
    return success_count, response
  end

  local function create_headers(role)
    local result = solua.run({ "token", "add", role, "--role", role }, options)
    return { authorization = "Bearer " .. result.stdout:match "%S+" }
  end

  before_each(function()
    gateway = upstream.start()
    options = { gateway = gateway, state = temp.create_directory() }
    options.env = { SOLUA_GATEWAY_RATE = false }
    reader, operator = create_headers "reader", create_headers "operator"
  end)

  after_each(function()
    gateway:stop()
  end)

  it("stops a reader at 80 of 120 before sending, and lets an operator pause an agent", function()
    script_gateway(120)
    local server <close> = solua.serve(options)
    local success_count, response = read_repeatedly({ server }, 130)
    assert.equal(80, success_count)
    assert.equal(80, count_requests "/api/")
    assert.same({ 429, "rate_limited" }, { response.status, response.json.details.kind })
    local wait_s = tonumber(response.headers["retry-after"])
    assert.is_true(wait_s > 30 and wait_s <= 67, wait_s)
    assert.equal(200, server:call("agent.pause", { agentId = "a" }, operator).status)
  end)

  it("stops an operator's approval.list at 100 of 120, and lets it pause an agent", function()
    script_gateway(120)
    local server <close> = solua.serve(options)
    read_repeatedly({ server }, 80)
    local wallets = {}
    for index = 1, 24 do
      wallets[index] = { id = "wallet-" .. index }
    end
    gateway:on("GET /api/v1/wallets", upstream.ok(wallets))
    for _ = 1, 2 do
      local page = server:call("approval.list", {}, operator).json.data
      assert.equal("rate_limited", (page.errors[1] or {}).kind)
    end
    assert.equal(100, count_requests "/api/")
    assert.equal(200, server:call("agent.pause", { agentId = "a" }, operator).status)
  end)

  it("shares the 80 requests among three replicas on one store", function()
    script_gateway(120)
    local first <close> = solua.serve(options)
    local second <close> = solua.serve(options)
    local third <close> = solua.serve(options)
    assert.equal(80, (read_repeatedly({ first, second, third }, 240)))
    assert.equal(200, second:call("agent.pause", { agentId = "a" }, operator).status)
  end)

  it("counts each request of wallet.overview", function()
    script_gateway(120)
    local server <close> = solua.serve(options)
    for _ = 1, 30 do
      server:call("wallet.overview", { walletId = "w" }, reader)
    end
    assert.is_true(count_requests "/api/" <= 80)
    assert.is_true(count_requests "/api/" > 70)
  end)

  for _, case in ipairs {
    { "reports 60", 60, false, 40, 1 },
    { "reports 6000", 6000, false, 150, 1 },
    { "reports no limit", nil, false, 150, 1 },
    { "reports 6000 and SOLUA_GATEWAY_RATE is 30", 6000, "30", 20, 0 },
    { "reports 200 and SOLUA_GATEWAY_RATE is 0", 200, "0", 150, 0 },
  } do
    local label, limit, setting, expected_count, probe_count = table.unpack(case, 1, 5)
    it(("allows %d of 150 reads if the gateway %s"):format(expected_count, label), function()
      script_gateway(limit)
      options.env.SOLUA_GATEWAY_RATE = setting
      local server <close> = solua.serve(options)
      assert.equal(expected_count, (read_repeatedly({ server }, 150)))
      assert.equal(probe_count, count_requests "/health")
    end)
  end

  it("assumes 120 while /health is unavailable", function()
    script_gateway(6000)
    gateway:on("GET /health", { status = 502 })
    local server <close> = solua.serve(options)
    assert.equal(80, (read_repeatedly({ server }, 150)))
  end)

  it("limits each process on its own if the store cannot be opened", function()
    script_gateway(120)
    local directory = temp.create_directory { file = "" }
    options.env.SOLUA_STATE = directory.path .. "/file/state"
    options.stdin = true
    local child = solua.start({ "stdio", "--role", "reader" }, options)
    local request = '{"jsonrpc":"2.0","id":%d,"method":"tools/call",'
      .. '"params":{"name":"wallet_get","arguments":{"walletId":"w"}}}\n'
    for id = 1, 100 do
      child.process:write(request:format(id))
      child.process:read_line()
    end
    child.process:close_stdin()
    assert.equal(0, child:wait().code)
    assert.equal(80, count_requests "/api/")
  end)
end)
