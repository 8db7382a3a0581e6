local gateway_case = require "spec.support.gateway_case"
local json = require "spec.support.json"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local WALLET = "d1910142-3ea1-42e9-94fe-b1b7473a21d3"
local AGENT = "d6e28dea-df87-4756-be4e-b04dec56cc2a"
local PAYEE = "2gbvQzv9gEpFiaAAEx3EPSzDYdgjGEgUvEJ367u4ivTK"
local PDA = "ApoMKu87mFFdGEoK7UPsYuEeiqa3a8BSuk4KYnKuDK3r"
local MINT = "AN9LkNMyQM7rXv8oKnoAbdvrdwysuqEm5D1Y1zNGvy6K"
local SOL = "So11111111111111111111111111111111111111112"

-- The protocol and the smallest valid intent of each type.
local EXAMPLES = {
  transfer_sol = { "system-program", { destination = PAYEE, lamports = 5 } },
  transfer_spl = { "spl-token", { destination = PAYEE, mint = MINT, amount = 5 } },
  swap = { "jupiter", { inputMint = SOL, outputMint = MINT, amount = 5 } },
  stake = { "marinade", { amount = 5 } },
  lend_supply = { "solend", { mint = MINT, amount = 5 } },
  create_mint = { "metaplex", { mintAddress = MINT } },
  create_escrow = { "escrow", { recipient = PAYEE, lamports = 5 } },
  release_escrow = { "escrow", { escrowNumericId = 7 } },
  query_balance = { "system-program", {} },
  query_positions = { "system-program", {} },
}

local function merge(base, extra)
  local merged = {}
  for _, source in ipairs { base, extra } do
    for name, value in pairs(source) do
      merged[name] = value
    end
  end
  return merged
end

local function build_action(type, members)
  local protocol, intent = table.unpack(EXAMPLES[type])
  return { type = type, protocol = protocol, intent = merge(intent, members) }
end

local function build_request(path, body, method)
  return { method = method or "POST", path = "/api/v1" .. path, body = body }
end

-- Each builder returns the calls, as {tool, args}, that carry `action` to the platform.
local function build_agent_calls(action)
  return {
    { "tx.create", merge(action, { walletId = WALLET }) },
    { "agent.execute", merge(action, { agentId = AGENT }) },
  }
end

local function build_payment_calls(action)
  local calls = build_agent_calls(action)
  for _, path in ipairs { "/transactions", "/transactions/", "//transactions", "/TransActions//" } do
    local body = merge(action, { walletId = WALLET })
    table.insert(calls, { "gateway.request", build_request(path, body) })
  end
  for _, path in ipairs { "/agents/%s/execute", "//Agents//%s/EXECUTE/" } do
    table.insert(calls, { "gateway.request", build_request(path:format(AGENT), action) })
  end
  return calls
end

local function build_autonomy_calls(action)
  local calls = {}
  local rule = { id = "r", when = { { metric = "tick", op = "gt", value = 0 } }, ["then"] = action }
  for _, autonomy in ipairs { { steps = { merge(action, { id = "s" }) } }, { rules = { rule } } } do
    local agent = { name = "n", autonomy = autonomy }
    local update = { allowedIntents = { action.type }, autonomy = autonomy }
    table.insert(calls, { "agent.create", agent })
    table.insert(calls, { "agent.capabilities_update", merge(update, { agentId = AGENT }) })
    table.insert(calls, { "gateway.request", build_request("/agents/", agent) })
    local path = "/agents/" .. AGENT .. "/capabilities"
    table.insert(calls, { "gateway.request", build_request(path, update, "PUT") })
  end
  return calls
end

describe("intent validation", function()
  local state = temp.create_directory()
  local case = gateway_case.new { state = state }
  local tokens = {}

  local function set_caller(name)
    case.headers = { authorization = "Bearer " .. tokens[name] }
  end

  local function mock_get(path, data)
    case.gateway:on("GET /api/v1" .. path, upstream.ok(data))
  end

  local function mock_rules(rules, active)
    local policy = { id = "p1", active = active ~= false, rules = rules }
    mock_get("/wallets/" .. WALLET .. "/policies", { policy })
  end

  local function list_writes()
    local writes = {}
    for _, request in ipairs(case.gateway.requests) do
      writes[#writes + 1] = request.method ~= "GET" and request or nil
    end
    return writes
  end

  local function assert_rejected(calls, expected_text, expected_status)
    for _, call in ipairs(calls) do
      local write_count = #list_writes()
      local response = case.call(table.unpack(call))
      assert.equal(expected_status or 400, response.status, json.encode(call) .. response.body)
      assert.matches(expected_text, response.json.error, 1, true)
      assert.equal(write_count, #list_writes())
    end
  end

  -- Returns the body of the last write.
  local function assert_sent(calls)
    for _, call in ipairs(calls) do
      local write_count = #list_writes()
      local response = case.call(table.unpack(call))
      assert.equal(200, response.status, json.encode(call) .. response.body)
      assert.equal(write_count + 1, #list_writes())
    end
    local body = table.remove(list_writes()).json
    if body.intent then
      body.intent.soluaId = nil
    end
    return body
  end

  local function assert_rejected_on_every_route(action, expected_text)
    assert_rejected(build_payment_calls(action), expected_text)
    assert_rejected(build_autonomy_calls(action), expected_text)
  end

  lazy_setup(function()
    for name, flags in pairs {
      operator = { "--role", "operator" },
      agent = { "--role", "agent", "--any-wallet", "--unlimited" },
      bound = { "--role", "agent", "--agent", AGENT, "--unlimited" },
    } do
      local result = solua.run({ "token", "add", name }, { flags = flags, state = state })
      assert.equal(0, result.code, result.stderr)
      tokens[name] = result.stdout:match "%S+"
    end
    case.start()
  end)
  lazy_teardown(case.stop)
  before_each(function()
    case.reset()
    set_caller "operator"
    mock_get("/agents/" .. AGENT, { id = AGENT, walletId = WALLET })
    mock_get("/wallets/" .. WALLET .. "/policies", json.array())
    mock_get("/risk/protocols/jupiter", { allowedPools = json.array() })
    mock_get("/risk/protocols/solend", { allowedPools = json.array() })
  end)

  describe("query_positions", function()
    local action = build_action "query_positions"

    it("returns positions and escrows with no write, for every role and route", function()
      local expected = { positions = { { asset = "SOL" } }, escrows = { { escrowId = "7" } } }
      mock_get("/wallets/" .. WALLET .. "/positions", expected.positions)
      mock_get("/wallets/" .. WALLET .. "/escrows", expected.escrows)
      for caller, calls in pairs {
        operator = build_payment_calls(action),
        agent = build_agent_calls(action),
        bound = { build_agent_calls(action)[2] },
      } do
        set_caller(caller)
        for _, call in ipairs(calls) do
          local response = case.call(table.unpack(call))
          assert.equal(200, response.status, response.body)
          assert.same(expected, response.json.data.result)
        end
      end
      assert.same({}, list_writes())
    end)

    it("is rejected for an unknown wallet, whose lists are empty", function()
      local failure = { status = 404, body = { status = "failure", error = "Wallet not found" } }
      case.gateway:on("GET /api/v1/wallets/" .. WALLET, failure)
      for _, name in ipairs { "positions", "escrows" } do
        mock_get("/wallets/" .. WALLET .. "/" .. name, json.array())
        assert_rejected({ { "tx." .. name, { walletId = WALLET } } }, "Unknown walletId")
      end
      assert_rejected({ build_agent_calls(action)[1] }, "Unknown walletId")
    end)

    it("is rejected in an autonomy step or rule", function()
      assert_rejected(build_autonomy_calls(action), "tx.positions")
    end)

    it("is rejected by gateway.request with no walletId", function()
      assert_rejected({ { "gateway.request", build_request("/transactions", action) } }, "walletId")
    end)
  end)

  describe("for an operator", function()
    for suggestion, names in pairs {
      ["strategy.paper_execute"] = "dryRun dry_run DRY-RUN isDryRun simulate simulateOnly "
        .. "simulation preview testMode paper paperTrade paper_only",
      ["solana.transfer"] = "memo Memo memoText tx_memo destinationTag",
      ["idempotencyKey argument"] = "idempotencyKey idempotency_key Idempotency-Key dedupeKey",
      ["gasless argument"] = "gasless",
    } do
      for name in names:gmatch "%S+" do
        it(("rejects intent.%s on every route and names %s"):format(name, suggestion), function()
          local action = build_action("transfer_sol", { [name] = true })
          assert_rejected_on_every_route(action, "intent." .. name .. " would be ignored")
          assert_rejected(build_agent_calls(action), suggestion)
        end)
      end
    end

    it("rejects dryRun in a nested object", function()
      local action = build_action("stake", { options = { { dryRun = true } } })
      assert_rejected_on_every_route(action, "intent.options[0].dryRun")
    end)

    it("rejects a paperOnly that is a string on every route", function()
      assert_rejected_on_every_route(build_action("stake", { paperOnly = "true" }), "paperOnly")
    end)

    it("sends a new escrow's memo only when the memo is its terms", function()
      assert_sent(build_agent_calls(build_action("create_escrow", { memo = "m" })))
      local action = build_action("create_escrow", { memo = "m", terms = "t" })
      assert_rejected(build_agent_calls(action), "intent.memo")
    end)

    it("sends caller-defined intent members unchanged", function()
      local action = build_action("transfer_sol", { invoice = "42", memory = "m" })
      assert.same(action.intent, assert_sent(build_payment_calls(action)).intent)
    end)

    it("sends an intent of 16384 bytes and rejects one of 16385", function()
      local action = build_action("stake", { note = "" })
      action.intent.note = ("x"):rep(16384 - #json.encode(action.intent))
      assert_sent(build_agent_calls(action))
      action.intent.note = action.intent.note .. "x"
      assert_rejected_on_every_route(action, "intent is 16385 bytes")
    end)

    it("rejects a paper trade whose intent is over 16384 bytes", function()
      local action = build_action("stake", { note = ("x"):rep(16384) })
      local args = merge(action, { agentId = AGENT, walletId = WALLET })
      assert_rejected({ { "strategy.paper_execute", args } }, "exceeds the limit of 16384")
    end)

    it("rejects a protocol of 129 bytes", function()
      local action = merge(build_action "stake", { protocol = ("p"):rep(129) })
      assert_rejected(build_agent_calls(action), "protocol is 129 bytes")
    end)
  end)

  describe("below operator", function()
    before_each(function()
      set_caller "agent"
    end)

    for type in pairs(EXAMPLES) do
      it("rejects an unknown member of " .. type, function()
        if type ~= "query_positions" then
          assert_sent(build_agent_calls(build_action(type)))
        end
        assert_rejected(build_agent_calls(build_action(type, { note = "n" })), "intent.note")
      end)
    end

    for _, example in ipairs {
      { "transfer_sol", "mint", "x0" },
      { "transfer_sol", "tokenMint", "x0" },
      { "transfer_sol", "slippageBps", 1 },
      { "swap", "mint", MINT },
      { "swap", "destination", PAYEE },
      { "stake", "validator", PAYEE },
      { "create_escrow", "mint", MINT },
      { "release_escrow", "destination", PAYEE },
      { "release_escrow", "amount", 1 },
    } do
      local type, name, value = table.unpack(example)
      it(("rejects intent.%s, which %s does not read"):format(name, type), function()
        assert_rejected(
          build_agent_calls(build_action(type, { [name] = value })),
          "intent." .. name
        )
      end)
    end

    it("removes an unread member that is empty or null", function()
      local action = build_action("transfer_sol", { pool = "", note = json.null })
      assert.same(EXAMPLES.transfer_sol[2], assert_sent(build_agent_calls(action)).intent)
    end)

    for name, value in pairs {
      pool = "P",
      oraclePriceUsd = 1,
      quotedPriceUsd = 1,
      quoteTimestamp = "2030-01-01T00:00:00Z",
    } do
      it(("forbids intent.%s, which an operator may send"):format(name), function()
        local calls = build_agent_calls(build_action("swap", { [name] = value }))
        assert_rejected(calls, "intent." .. name, 403)
        set_caller "operator"
        assert.equal(value, assert_sent(calls).intent[name])
      end)
    end

    it("forbids a loan whose mint is padded", function()
      local action = build_action("lend_supply", { mint = MINT .. " " })
      assert_rejected(build_agent_calls(action), "intent.mint", 403)
    end)

    it("sends a swap only if an active token_allowlist has both mints", function()
      local calls = build_agent_calls(build_action "swap")
      for missing, listed in pairs { inputMint = MINT, outputMint = SOL } do
        mock_rules { { type = "token_allowlist", mints = { listed } } }
        assert_rejected(calls, "intent." .. missing, 403)
      end
      mock_rules { { type = "token_allowlist", mints = { SOL, MINT } } }
      assert_sent(calls)
      mock_rules({ { type = "token_allowlist", mints = { SOL } } }, false)
      assert_sent(calls)
    end)

    it("forbids a swap while a policy or the risk configuration sets allowedPools", function()
      local calls = build_agent_calls(build_action "swap")
      mock_rules { { type = "protocol_risk", protocol = "jupiter", allowedPools = { "P" } } }
      assert_rejected(calls, "policy p1 sets allowedPools", 403)
      mock_rules { { type = "protocol_risk", protocol = "orca", allowedPools = { "P" } } }
      assert_sent(calls)
      mock_get("/risk/protocols/jupiter", { allowedPools = { "P" } })
      assert_rejected(calls, "jupiter sets allowedPools", 403)
    end)

    it("sends a loan only to a marketAddress in allowedPools", function()
      mock_get("/risk/protocols/solend", { allowedPools = { PDA } })
      for _, members in ipairs { {}, { marketAddress = PAYEE } } do
        local calls = build_agent_calls(build_action("lend_supply", members))
        assert_rejected(calls, "intent.marketAddress", 403)
      end
      assert_sent(build_agent_calls(build_action("lend_supply", { marketAddress = PDA })))
    end)

    it("sends no swap when the policies cannot be read", function()
      local failure = { status = 500, body = { status = "failure", error = "store offline" } }
      case.gateway:on("GET /api/v1/wallets/" .. WALLET .. "/policies", failure)
      assert_rejected(build_agent_calls(build_action "swap"), "store offline", 500)
    end)
  end)

  describe("addresses", function()
    it("rejects a wallet id as the payee", function()
      for _, id in ipairs { WALLET, "{{walletId}}", "{{knownWallet1}}" } do
        assert_rejected_on_every_route(
          build_action("transfer_sol", { destination = id }),
          "publicKey"
        )
        assert_rejected_on_every_route(
          build_action("create_escrow", { recipient = id }),
          "publicKey"
        )
      end
    end)

    it("rejects a transfer to a domain name", function()
      local action = build_action("transfer_sol", { destination = "alice.sol" })
      assert_rejected(build_agent_calls(action), "intent.destination must be a base58 address")
    end)

    it("rejects tokens to an off-curve address, and sends SOL to it", function()
      assert_rejected_on_every_route(
        build_action("transfer_spl", { destination = PDA }),
        "off-curve"
      )
      assert_sent(build_agent_calls(build_action("transfer_sol", { destination = PDA })))
    end)

    it("rejects an arbiter or termsHash that the escrow adapter would replace", function()
      for name, value in pairs { arbiter = WALLET, termsHash = "abc" } do
        local action = build_action("create_escrow", { [name] = value })
        assert_rejected(build_agent_calls(action), "intent." .. name)
      end
    end)
  end)

  describe("escrow ids", function()
    local function build_refund_calls(id, intent)
      return {
        { "protocol.escrow_refund", { escrowId = id, walletAddress = PAYEE, intent = intent } },
      }
    end

    it("sends an address in a builder's escrowId as intent.escrowAccount", function()
      assert.equal(PDA, assert_sent(build_refund_calls(PDA)).intent.escrowAccount)
    end)

    it("rejects a builder's escrowId that disagrees with its intent", function()
      assert_rejected(build_refund_calls(PDA, { escrowAccount = PAYEE }), "disagree")
      assert_rejected(build_refund_calls("42", { escrowNumericId = 7 }), "disagree")
      assert_rejected(build_refund_calls("42", { escrowId = "job" }), "disagree")
    end)

    it("rejects an address or a placeholder from tx.escrows as a transaction's id", function()
      for _, id in ipairs { PDA, WALLET .. "-" .. AGENT } do
        local action = build_action("release_escrow", { escrowNumericId = id })
        assert_rejected_on_every_route(action, "intent.escrowAccount")
      end
    end)

    it("adds the escrowId, counterparty and amount that tx.escrows shows", function()
      local action = build_action("create_escrow", { escrowNumericId = 7 })
      local expected = merge(action.intent, { escrowId = "7", counterparty = PAYEE, amount = 5 })
      for _, call in ipairs(build_agent_calls(action)) do
        assert.same(expected, assert_sent({ call }).intent)
      end
    end)

    it("replays the idempotency key of an escrow stored without those members", function()
      local args = build_action("create_escrow", { escrowNumericId = 7 })
      args.walletId, args.idempotencyKey = WALLET, "invoice-1"
      local record = merge(args, { id = "tx-1", status = "confirmed" })
      case.gateway:on("POST /api/v1/transactions", upstream.ok(record, { idempotentReplay = true }))
      assert.equal("tx-1", case.call("tx.create", args).json.data.id)
    end)
  end)

  it("rejects a transfer in protocol.build and names the tools that build one", function()
    local args = merge(build_action "transfer_sol", { walletAddress = PAYEE })
    assert_rejected({ { "protocol.build", args } }, "solana.transfer")
  end)

  it("states in the schema of executionMode that supervised holds no payment", function()
    local listing = case.server:get("/mcp/tools", case.headers).body
    assert.matches('supervised[^"]*holds no payment', listing)
  end)

  describe("gateway.request", function()
    it("rejects paperOnly on every spelling of the transactions path", function()
      for _, path in ipairs { "/transactions/", "//transactions", "/Transactions" } do
        local request = build_request(path, build_action("stake", { paperOnly = true }))
        assert_rejected({ { "gateway.request", request } }, "strategy.paper_execute")
      end
    end)

    it("rejects an option in the body or query that a payment route ignores", function()
      local path = "/agents/" .. AGENT .. "/execute"
      for _, name in ipairs { "idempotencyKey", "paperOnly", "dryRun" } do
        local request = build_request(path, merge(build_action "stake", { [name] = true }))
        assert_rejected({ { "gateway.request", request } }, "body." .. name)
      end
      local request =
        merge(build_request(path, build_action "stake"), { query = { dryRun = true } })
      assert_rejected({ { "gateway.request", request } }, "query is ignored")
    end)

    it("reports a failed record in a 200 response of a payment route as an error", function()
      local record = { id = WALLET, status = "failed", error = "Denied" }
      case.gateway:on("*", upstream.ok(record, { status = "failure" }))
      for _, path in ipairs {
        "/transactions/",
        "/agents/" .. AGENT .. "/execute",
        "/transactions/" .. WALLET .. "/approve",
        "/transactions/" .. WALLET .. "/retry/",
      } do
        assert.equal(500, case.call("gateway.request", build_request(path, {})).status, path)
      end
    end)
  end)
end)
