-- --wallet and --agent confine every gateway tool, and a grant decides which tools are listed.
local client = require "spec.support.client"
local helpers = require "spec.support.helpers"
local json = require "spec.support.json"
local lfs = require "lfs"
local loop = require "spec.support.loop"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local function create_ids(digit)
  local ids = {}
  for index, name in ipairs { "walletId", "agentId", "txId", "policyId" } do
    ids[name] = ("%d0000000-0000-4000-8000-00000000000%d"):format(index, digit)
  end
  return ids
end

-- SIBLING is a second agent on OWN's wallet. The platform has nothing with the ids in UNKNOWN.
local OWN, OTHER, SIBLING, UNKNOWN = create_ids(1), create_ids(2), create_ids(3), create_ids(4)
SIBLING.walletId = OWN.walletId
local MINT = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"
local ADDRESS = "9WzDXwbBmkg8ZTbNMqUxvQRAyrZzDsGYdLVL9zYtAWWM"

local TOKEN_FLAGS = {
  operator = { "--role", "operator" },
  wallet = { "--role", "agent", "--wallet", OWN.walletId, "--unlimited" },
  bound = { "--role", "agent", "--agent", OWN.agentId, "--unlimited" },
  reader = { "--role", "reader", "--wallet", OWN.walletId },
  none = { "--role", "agent" },
  anywhere = { "--role", "agent", "--any-wallet", "--limit", "SOL=1/day" },
  updated = { "--role", "agent" },
  limited = {
    "--role=agent",
    "--agent=" .. OWN.agentId,
    "--limit=SOL=2/day",
    "--limit=" .. MINT .. "=100/week",
    "--recipient=" .. ADDRESS,
    "--approve-above=SOL=1",
    "--signer=" .. ADDRESS,
    "--expires=30d",
  },
}

local USER_TOOLS = {
  ["mine/balance.lua"] = [[
    local s = require "schema"
    return {
      description = "A user's tool.", effect = "read", scope = { wallet = "id" },
      input = s.object { id = s.string():optional() },
      run = require("gateway").route "GET /wallets/{id}",
    }]],
  ["mine/relay.lua"] = helpers.create_tool("read", "return ctx.call(args.tool, args.args)"),
  ["mine/write.lua"] = helpers.create_tool("write", "return true"),
  ["mine/check.lua"] = helpers.create_tool("read", "require('scope').check_wallet(args.id)"),
  ["mine/signer.lua"] = helpers.create_tool(
    "read",
    "return require('solana.transfer').get_payer(args, ctx)"
  ),
}

local function script_platform(gateway)
  gateway:reset()
  gateway:on("*", { status = 404, body = { status = "failure", error = "Not found" } })
  local function script(path, data)
    gateway:on("GET /api/v1" .. path, upstream.ok(data))
  end
  local agents, events = {}, {}
  for index, ids in ipairs { OTHER, OWN, SIBLING } do
    local record = { id = ids.txId, walletId = ids.walletId, agentId = ids.agentId }
    record.status = "approval_gate"
    agents[index] = { id = ids.agentId, walletId = ids.walletId }
    events[index] = { id = ids.txId, walletId = ids.walletId }
    script("/wallets/" .. ids.walletId, { id = ids.walletId })
    script("/agents/" .. ids.agentId, agents[index])
    script("/transactions/" .. ids.txId, record)
    script(
      "/policies/" .. ids.policyId .. "/versions",
      { { id = ids.policyId, walletId = ids.walletId } }
    )
  end
  table.insert(events, { id = "an event of no wallet" })
  script("/agents", agents)
  script("/audit/events", events)
  script("/wallets", { { id = OTHER.walletId }, { id = OWN.walletId } })
  script("/risk/portfolio", { { walletId = OTHER.walletId }, { walletId = OWN.walletId } })
  script("/wallets/" .. OWN.walletId .. "/tokens", { tokens = { { mint = MINT, decimals = 6 } } })
end

local function read_file(path)
  local file <close> = io.open(path)
  return file and file:read "a"
end

-- Whether the source requires the gateway module, directly or through _lib.
local function uses_gateway(source, visited)
  for name in source:gmatch 'require[ (]+"([%w_.]+)"' do
    local module = not visited[name]
      and read_file("tools.d/_lib/" .. name:gsub("%.", "/") .. ".lua")
    visited[name] = true
    if name == "gateway" or (module and uses_gateway(module, visited)) then
      return true
    end
  end
  return false
end

describe("scope", function()
  local server, gateway, options
  local headers = {}

  lazy_setup(function()
    gateway = upstream.start()
    script_platform(gateway)
    options = {
      gateway = gateway,
      state = temp.create_directory(),
      tools = temp.create_directory(USER_TOOLS),
      env = { API_KEY = "a-private-key" },
    }
    for name, flags in pairs(TOKEN_FLAGS) do
      local result = solua.run({ "token", "add", name, table.unpack(flags) }, options)
      assert.equal(0, result.code, result.stderr)
      headers[name] = { authorization = "Bearer " .. result.stdout:match "%S+" }
    end
    server = solua.serve(options)
  end)

  lazy_teardown(function()
    server:stop()
    gateway:stop()
  end)

  before_each(function()
    script_platform(gateway)
  end)

  local function get_data(caller, tool, args)
    local response = server:call(tool, args, headers[caller])
    assert.equal(200, response.status, response.body)
    return response.json.data
  end

  local function get_rejection(caller, tool, args)
    local response = server:call(tool, args, headers[caller])
    assert.equal(403, response.status, tool .. ": " .. response.body)
    for _, request in ipairs(gateway.requests) do
      assert.equal("GET", request.method, tool)
    end
    return response.json.error
  end

  local function list_values(caller, tool, args, member)
    return helpers.map(get_data(caller, tool, args), function(item)
      return item[member or "id"]
    end)
  end

  it("finds a scope field in every bundled gateway tool below admin", function()
    local checked_count = 0
    for group in lfs.dir "tools.d" do
      for name in lfs.dir("tools.d/" .. group) do
        local source = group:find "^%a"
          and name:find "%.lua$"
          and read_file(("tools.d/%s/%s"):format(group, name))
        if source and not source:find '\n  effect = "admin"' and uses_gateway(source, {}) then
          assert.matches("\n  scope = ", source, 1, true, group .. "/" .. name)
          checked_count = checked_count + 1
        end
      end
    end
    assert.is_true(checked_count > 50)
  end)

  for _, caller in ipairs { "wallet", "bound", "reader" } do
    it("gives token " .. caller .. " one 403 for another's id and an unknown id", function()
      local values = { type = "transfer_sol", protocol = "system-program", version = 1 }
      values.intent = { destination = ADDRESS, lamports = 1 }
      local checked_count = 0
      for _, tool in ipairs(server:get("/mcp/tools", headers[caller]).json.data) do
        -- The journal and approvals are solua's own records, and are filtered by caller.
        local is_local = tool.name:find "^journal%." or tool.name:find "^approval%."
        for name in pairs(not is_local and tool.inputSchema.properties or {}) do
          -- Only an operator may give tx.create an agentId.
          if OWN[name] and tool.name .. name ~= "tx.createagentId" then
            local args = {}
            for _, required_name in ipairs(tool.inputSchema.required or {}) do
              args[required_name] = OWN[required_name] or values[required_name]
            end
            args[name] = OTHER[name]
            local message = get_rejection(caller, tool.name, args)
            assert.matches("is not in the scope", message)
            args[name] = UNKNOWN[name]
            local expected = message:gsub(OTHER[name]:gsub("%-", "%%-"), UNKNOWN[name])
            assert.equal(expected, get_rejection(caller, tool.name, args))
            checked_count = checked_count + 1
          end
        end
      end
      assert.is_true(checked_count >= 24, checked_count)
    end)

    it("lets token " .. caller .. " read its wallet, agent, transaction and policy", function()
      assert.equal(OWN.walletId, get_data(caller, "wallet.get", { walletId = OWN.walletId }).id)
      assert.equal(OWN.txId, get_data(caller, "tx.get", { txId = OWN.txId }).id)
      assert.same(
        { OWN.policyId },
        list_values(caller, "policy.versions", { policyId = OWN.policyId })
      )
      gateway:on("*", upstream.ok { tick = 1 })
      assert.equal(1, get_data(caller, "agent.autonomy_state", { agentId = OWN.agentId }).tick)
    end)

    it("filters the lists of token " .. caller .. " before pagination", function()
      assert.same({ OWN.walletId }, list_values(caller, "wallet.list", { limit = 1 }))
      assert.same({}, list_values(caller, "wallet.list", { offset = 1 }))
      assert.same({ OWN.walletId }, list_values(caller, "risk.list_portfolio", nil, "walletId"))
      assert.same({ OWN.txId, SIBLING.txId }, list_values(caller, "audit.events"))
      assert.same({ SIBLING.txId }, list_values(caller, "audit.events", { offset = -1 }))
      assert.same(
        { OWN.agentId, caller ~= "bound" and SIBLING.agentId or nil },
        list_values(caller, "agent.list")
      )
    end)
  end

  it(
    "lets a bound token read, but not reject, another agent's transaction on its wallet",
    function()
      assert.equal(SIBLING.txId, get_data("bound", "tx.get", { txId = SIBLING.txId }).id)
      get_rejection("bound", "tx.reject", { txId = SIBLING.txId })
      get_rejection("bound", "agent.pause", { agentId = SIBLING.agentId })
    end
  )

  it("lets a --wallet token pause any agent of that wallet", function()
    gateway:on(
      "POST /api/v1/agents/" .. SIBLING.agentId .. "/pause",
      upstream.ok { status = "paused" }
    )
    assert.equal("paused", get_data("wallet", "agent.pause", { agentId = SIBLING.agentId }).status)
  end)

  it("omits the gateway's message and data when the owner lookup fails", function()
    local body =
      { status = "failure", error = OTHER.walletId, data = { walletId = OTHER.walletId } }
    gateway:on("GET /api/v1/transactions/" .. UNKNOWN.txId, { status = 500, body = body })
    local response = server:call("tx.get", { txId = UNKNOWN.txId }, headers.wallet)
    assert.equal("upstream", response.json.details.kind)
    assert.not_matches(OTHER.walletId, response.body, 1, true)
  end)

  it("fails a filtered tool whose result is not a list", function()
    gateway:on("GET /api/v1/wallets", upstream.ok { wallets = { { id = OTHER.walletId } } })
    local response = server:call("wallet.list", nil, headers.wallet)
    assert.equal("tool_error", response.json.details.kind)
    assert.not_matches(OTHER.walletId, response.body, 1, true)
  end)

  it("sends one request for each read of a bound token after the first", function()
    get_data("bound", "wallet.get", { walletId = OWN.walletId })
    local request_count = #gateway.requests
    get_data("bound", "wallet.get", { walletId = OWN.walletId })
    assert.equal(request_count + 1, #gateway.requests)
  end)

  it("confines a user's tool by its scope field, the scope module, and ctx.call", function()
    assert.equal(OWN.walletId, get_data("wallet", "mine.balance", { id = OWN.walletId }).id)
    get_data("wallet", "mine.check", { id = OWN.walletId })
    for _, tool in ipairs { "mine.balance", "mine.check" } do
      get_rejection("wallet", tool, { id = OTHER.walletId })
      get_rejection("wallet", tool, { id = OWN.walletId .. "\0" })
      get_rejection("wallet", tool)
    end
    local nested = { tool = "wallet.get", args = { walletId = OTHER.walletId } }
    get_rejection("wallet", "mine.relay", nested)
  end)

  it("lets a token with no scope read everything and call a user's write tool", function()
    assert.same({ OTHER.walletId, OWN.walletId }, list_values("none", "wallet.list"))
    assert.is_true(get_data("none", "mine.write"))
  end)

  it(
    "hides and rejects wallet.create for --any-wallet with a limit, as a new wallet has no policy",
    function()
      local message = get_rejection("anywhere", "wallet.create")
      assert.matches("--unlimited in place of --limit", message, 1, true)
      for _, tool in ipairs(server:get("/mcp/tools", headers.anywhere).json.data) do
        assert.not_equal("wallet.create", tool.name)
      end
    end
  )

  for _, case in ipairs {
    { "none", "agent.execute", "(--wallet, --agent or --any-wallet) and a limit (--limit" },
    { "none", "agent.pause", "(--wallet, --agent or --any-wallet);" },
    { "none", "wallet.create", "requires --any-wallet;" },
    { "bound", "tx.create", "--wallet or --any-wallet in place of --agent" },
    { "wallet", "audit.metrics", "--any-wallet in place of --wallet" },
  } do
    local caller, tool, text = table.unpack(case)
    it(("names the missing option when token %s calls %s"):format(caller, tool), function()
      local message = get_rejection(caller, tool)
      assert.matches(text, message, 1, true)
      assert.matches("solua token update " .. caller, message, 1, true)
    end)
  end

  it("lists with `solua list` and grant options what REST lists for that token", function()
    for _, name in ipairs { "wallet", "bound", "none" } do
      local result = solua.run({ "list", "--json", table.unpack(TOKEN_FLAGS[name]) }, options)
      assert.same(server:get("/mcp/tools", headers[name]).json.data, json.decode(result.stdout))
    end
  end)

  it("notifies a subscribed MCP client when its token's grant changes", function()
    local meta = {
      ["io.modelcontextprotocol/protocolVersion"] = "2026-07-28",
      ["io.modelcontextprotocol/clientCapabilities"] = {},
    }
    local params = { _meta = meta, notifications = { toolsListChanged = true } }
    local stream = client.start(server.port, {
      path = "/mcp",
      body = { jsonrpc = "2.0", id = 1, method = "subscriptions/listen", params = params },
      headers = {
        authorization = headers.updated.authorization,
        accept = "application/json, text/event-stream",
        ["mcp-protocol-version"] = "2026-07-28",
        ["mcp-method"] = "subscriptions/listen",
      },
    })
    local function wait_for_event(method)
      loop.wait_until(function()
        return stream.received:find(method, 1, true)
      end, nil, method)
    end
    wait_for_event "acknowledged"
    assert.not_matches("list_changed", stream.received)
    assert.equal(0, solua.run({ "token", "update", "updated", "--any-wallet" }, options).code)
    wait_for_event "list_changed"
    stream:close()
  end)

  it("uses a token's --signer when signer is omitted", function()
    assert.equal(ADDRESS, get_data("limited", "mine.signer"))
    assert.equal(400, server:call("mine.signer", nil, headers.none).status)
  end)

  describe("caller.get", function()
    it("returns a bound token's agent, wallet and whole grant", function()
      local caller = get_data("limited", "caller.get")
      assert.matches("^%d+%-%d+%-%d+T", caller.expiresAt)
      assert.same({
        name = "limited",
        role = "agent",
        scope = "agent",
        agentId = OWN.agentId,
        walletIds = { OWN.walletId },
        limits = {
          { asset = "SOL", amount = "2", period = "day", used = "0", remaining = "2" },
          { asset = MINT, amount = "100", period = "week", used = "0", remaining = "100" },
        },
        unlimited = false,
        recipients = { ADDRESS },
        approveAbove = { { asset = "SOL", amount = "1" } },
        signer = ADDRESS,
        expiresAt = caller.expiresAt,
        frozen = false,
      }, caller)
    end)

    it("returns a token limit in base units when the gateway fails", function()
      gateway:reset()
      assert.equal("0", get_data("limited", "caller.get").limits[2].usedBaseUnits)
    end)

    it("reports a freeze to an agent, and not to an operator", function()
      assert.equal(0, solua.run({ "freeze" }, options).code)
      local agent, operator = get_data("none", "caller.get"), get_data("operator", "caller.get")
      assert.equal(0, solua.run({ "unfreeze" }, options).code)
      assert.same(
        { name = "none", role = "agent", scope = "none", unlimited = false, frozen = true },
        agent
      )
      assert.same({ "any", true, false }, { operator.scope, operator.unlimited, operator.frozen })
    end)
  end)
end)
