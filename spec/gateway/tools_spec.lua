local gateway_case = require "spec.support.gateway_case"
local json = require "spec.support.json"
local recordings = require "spec.support.recordings"
local upstream = require "spec.support.upstream"

local case = gateway_case.new()

local function build_set(names)
  local set = {}
  for name in names:gmatch "%S+" do
    set[name] = true
  end
  return set
end

local GROUPS = build_set "wallet tx policy agent protocol risk strategy treasury audit gateway"

local function list_tools()
  local tools = {}
  for _, tool in ipairs(case.server:get("/mcp/tools").json.data) do
    tools[tool.name] = GROUPS[tool.name:match "^[^.]*"] and tool
  end
  return tools
end

describe("the gateway's tools", function()
  lazy_setup(case.start)
  lazy_teardown(case.stop)
  before_each(case.reset)

  it("have the admin effect if they bypass a safeguard, and write if they change state", function()
    local by_effect = { read = {}, write = {}, admin = {} }
    for name, tool in pairs(list_tools()) do
      by_effect[tool.effect][name] = true
    end
    assert.same(
      build_set [[gateway.request tx.approve wallet.sign_message wallet.sign_transaction policy.create
        policy.update policy.migrate risk.set_protocol risk.set_portfolio risk.set_chaos
        treasury.allocate treasury.rebalance strategy.backtest agent.create agent.start agent.stop
        agent.resume agent.capabilities_update agent.manifest_issue policy.evaluate]],
      by_effect.admin
    )
    assert.same(
      build_set [[wallet.create tx.create tx.retry tx.reject agent.pause agent.execute
        strategy.paper_execute]],
      by_effect.write
    )
  end)

  it("list schemas that every client accepts", function()
    local function assert_portable(schema, schema_path)
      assert.is_nil(schema["$ref"] or schema.format or schema["x-also"], schema_path)
      assert.not_equal("table", type(schema.type), schema_path)
      assert.truthy(schema.type ~= "array" or schema.items, schema_path)
      assert.truthy(schema.type ~= "object" or schema.properties, schema_path)
      for name, inner in pairs(schema.properties or schema.anyOf or { items = schema.items }) do
        assert_portable(inner, schema_path .. "." .. name)
      end
      for index, branch in ipairs(schema.properties and schema.anyOf or {}) do
        assert_portable(branch, schema_path .. "." .. index)
      end
    end
    for name, tool in pairs(list_tools()) do
      local root = tool.inputSchema
      assert.equal("object", root.type, name)
      assert.is_nil(root.anyOf or root.oneOf or root.allOf, name)
      assert_portable(root, name)
    end
  end)

  it("each reject an unknown argument", function()
    for _, recording in ipairs(recordings) do
      if recording.original.status == 200 and not recording.note then
        local args = json.decode(recording.call_text).args
        args.surplus = 1
        case.assert_rejected_unsent(recording.call.tool, args, "surplus")
      end
    end
  end)

  local WITHOUT_RECORDINGS = {
    { "policy.update", { policyId = "p", active = false }, 'PUT /policies/p {"active":false}' },
    { "policy.versions", { policyId = "p" }, "GET /policies/p/versions " },
    { "policy.get_version", { policyId = "p", version = 2 }, "GET /policies/p/versions/2 " },
    { "agent.autonomy_state", { agentId = "a" }, "GET /agents/a/autonomy/state " },
    { "protocol.version", { protocol = "orca" }, "GET /protocols/orca/version " },
    {
      "protocol.compatibility_check",
      { protocol = "orca", targetVersion = "2" },
      'POST /protocols/orca/compatibility-check {"targetVersion":"2"}',
    },
    {
      "protocol.migrate_intent",
      { protocol = "orca", fromVersion = "1", toVersion = "2", type = "swap", intent = {} },
      'POST /protocols/orca/migrate-intent {"fromVersion":"1","intent":{},"toVersion":"2","type":"swap"}',
    },
    {
      "protocol.build",
      { protocol = "orca", type = "swap", walletAddress = "W" },
      'POST /build {"protocol":"orca","type":"swap","walletAddress":"W"}',
    },
  }
  for _, example in ipairs(WITHOUT_RECORDINGS) do
    local tool, args, expected = table.unpack(example)
    it("send " .. tool .. " to its route", function()
      local request = case.send_single(tool, args)
      local path = request.target:match "^/api/v1(.*)"
      assert.equal(expected, ("%s %s %s"):format(request.method, path, request.body))
    end)
  end

  local LISTS = {
    ["wallet.list"] = {},
    ["agent.list"] = {},
    ["audit.events"] = {},
    ["tx.list_by_wallet"] = { walletId = "00000000-0000-4000-8000-000000000001" },
    ["strategy.paper_list"] = { agentId = "a" },
  }
  for tool, args in pairs(LISTS) do
    it("paginate " .. tool .. " locally, with no query to the gateway", function()
      case.gateway:on("*", upstream.ok { 1, 2, 3, 4 })
      assert.same({ 1, 2, 3, 4 }, select(2, case.send_single(tool, args)))
      args.limit, args.offset = 2, 1
      local request, data = case.send_single(tool, args)
      assert.same({ "", { 2, 3 } }, { request.query, data })
    end)
  end

  it("trim filters, and omit blank ones", function()
    local filters = { escrowId = " e ", walletId = " ", protocol = "p", txId = "t", agentId = "" }
    assert.equal("txId=t&protocol=p&escrowId=e", case.send_single("audit.events", filters).query)
  end)

  it("report a blank id as missing, in a path or a body", function()
    case.assert_rejected_unsent("wallet.get", { walletId = " " }, "walletId is required")
    case.assert_rejected_unsent(
      "policy.create",
      { walletId = " ", name = "n" },
      "walletId is required"
    )
  end)

  it("reject a protocol name that could reach another route", function()
    case.assert_rejected_unsent("risk.set_protocol", { protocol = "../../chaos" }, "protocol")
  end)

  it("reject signing input that is not base64", function()
    for _, valid in ipairs { "aGk=", "aGk", "aA==", "-_8A", ("QUJD"):rep(50000) } do
      local request =
        case.send_single("wallet.sign_message", { walletId = "w", message = valid .. "\n" })
      assert.equal(valid, request.json.message)
    end
    for _, invalid in ipairs { "hello", "hello world", "aGk=aGk=", "====" } do
      case.assert_rejected_unsent(
        "wallet.sign_message",
        { walletId = "w", message = invalid },
        "message must be base64"
      )
    end
  end)

  it("accept a time only in UTC", function()
    local args =
      { walletId = "w", type = "t", protocol = "p", timestamp = "2026-03-01T10:00:00.5Z" }
    case.send_write("policy.evaluate", args)
    args.timestamp = "2026-03-01T10:00:00+01:00"
    case.assert_rejected_unsent("policy.evaluate", args, "timestamp must be a UTC time")
  end)

  it("name the malformed id when the gateway rejects a request without a reason", function()
    local body = { status = "failure", error = "Request failed", errorCode = "VALIDATION_ERROR" }
    case.gateway:on("*", { status = 400, body = body })
    local args = { walletId = "wallet-uuid", type = "query_balance", protocol = "system-program" }
    assert.matches("^walletId is not a UUID", case.call("tx.create", args).json.error)
  end)

  it("reject a body with DELETE, and omit it with GET", function()
    local args = { method = "DELETE", path = "/api/v1/agents", body = { agentId = "a" } }
    case.assert_rejected_unsent("gateway.request", args, "body is not sent with DELETE")
    args.method = "GET"
    assert.equal("", case.send_single("gateway.request", args).body)
  end)

  it("report a path that repeats the /api/v1 prefix", function()
    case.assert_rejected_unsent(
      "gateway.request",
      { path = "/api/v1/api/v1/wallets" },
      "/api/v1 twice"
    )
  end)

  it("run the published orchestrator pattern as printed", function()
    case.gateway:on("POST /api/v1/wallets", upstream.ok { id = "wallet-1", publicKey = "KEY" })
    case.gateway:on("POST /api/v1/agents", upstream.ok { id = "agent-1" })
    local _, wallet = case.send_single("wallet.create", { label = "orchestrator-wallet" })
    local creation, agent = case.send_write("agent.create", {
      name = "trading-agent",
      walletId = wallet.walletId,
      executionMode = "autonomous",
      allowedIntents = { "swap", "query_balance" },
    })
    local _, quote = case.send_single("protocol.quote", {
      protocol = "jupiter",
      inputMint = "SOL_MINT",
      outputMint = "USDC_MINT",
      amount = "1000000",
      walletAddress = wallet.publicKey,
    })
    local swap =
      { agentId = agent.agentId, type = "swap", protocol = "jupiter", intent = quote.intent }
    local execution = case.send_single("agent.execute", swap)

    assert.equal("wallet-1", creation.json.walletId)
    assert.equal("/api/v1/agents/agent-1/execute", execution.path)
    local intent = { inputMint = "SOL_MINT", outputMint = "USDC_MINT", amount = "1000000" }
    intent.soluaId = execution.json.intent.soluaId
    assert.same(intent, execution.json.intent)
  end)
end)
