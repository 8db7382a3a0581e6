local gateway_case = require "spec.support.gateway_case"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local state = temp.create_directory()
local case = gateway_case.new { state = state }

local ADDRESS = "2gbvQzv9gEpFiaAAEx3EPSzDYdgjGEgUvEJ367u4ivTK"
local PROTOCOLS = { transfer_sol = "system-program", transfer_spl = "spl-token" }

local function build_transaction(type, intent, fields)
  local args = fields or {}
  args.walletId, args.type, args.intent = "w", type, intent
  args.protocol = PROTOCOLS[type] or "escrow"
  return args
end

local function build_execution(agent_id, type, intent)
  return { agentId = agent_id, type = type, protocol = PROTOCOLS[type] or "escrow", intent = intent }
end

describe("intent authorization", function()
  local tokens = {}

  local function set_caller(name)
    case.headers = { authorization = "Bearer " .. tokens[name] }
  end

  lazy_setup(function()
    for name, flags in pairs {
      operator = { "--role", "operator" },
      agent = { "--role", "agent", "--any-wallet", "--unlimited" },
      bound = {
        "--role",
        "agent",
        "--agent",
        "5d1e7c52-8a3b-4f60-b9d4-2c7e0a6f1b38",
        "--unlimited",
      },
    } do
      local result = solua.run({ "token", "add", name }, { flags = flags, state = state })
      assert.equal(0, result.code, result.stderr)
      tokens[name] = result.stdout:match "%S+"
    end
    case.start()
  end)
  lazy_teardown(case.stop)
  before_each(case.reset)

  local function assert_operator_only(tool, args, expected_text)
    set_caller "agent"
    case.assert_rejected_unsent(tool, args, expected_text, 403)
    set_caller "operator"
    case.send_single(tool, args)
  end

  local payment = { destination = "D", lamports = 1 }
  local instruction =
    { programId = "P", keys = { { pubkey = "K", isSigner = true, isWritable = true } }, data = "" }
  for name, value in pairs { transaction = "AAAA", instructions = { instruction }, agentId = "a" } do
    it("restricts tx.create's " .. name .. " to operators", function()
      assert_operator_only(
        "tx.create",
        build_transaction("transfer_sol", payment, { [name] = value }),
        name
      )
    end)
  end

  local POLICY_BYPASS_CASES = {
    amountRaw = { "transfer_spl", { destination = "D", mint = "M", amountRaw = "9" } },
    counterparty = { "create_escrow", { counterparty = "C", amount = "9" } },
    feeRecipient = { "x402_pay", { recipient = "R", amount = "9", feeRecipient = ADDRESS } },
  }
  for name, example in pairs(POLICY_BYPASS_CASES) do
    it("restricts intent." .. name .. ", which policy does not read, to operators", function()
      assert_operator_only("tx.create", build_transaction(table.unpack(example)), "intent." .. name)
      assert_operator_only(
        "agent.execute",
        build_execution("a", table.unpack(example)),
        "intent." .. name
      )
    end)
  end

  it("rejects a transfer under another protocol's name below operator", function()
    local intent = { destination = "D", mint = "M", lamports = 9, amount = 9 }
    for type, protocol in pairs(PROTOCOLS) do
      for tool, args in pairs {
        ["tx.create"] = build_transaction(type, intent),
        ["agent.execute"] = build_execution("a", type, intent),
      } do
        args.protocol = "jupiter"
        assert_operator_only(tool, args, "use " .. protocol)
      end
    end
  end)

  it("rejects a padded recipient, which a blocklist would miss, below operator", function()
    for _, payee in ipairs { " R", "R\n", "R\u{A0}", "\u{FEFF}R" } do
      local intent = { recipient = payee, amount = 9 }
      assert_operator_only(
        "tx.create",
        build_transaction("create_escrow", intent),
        "pass only the payee's address"
      )
      assert_operator_only(
        "agent.execute",
        build_execution("a", "x402_pay", intent),
        "pass only the payee's address"
      )
    end
  end)

  it("sends policy the slippage that a swap is built with", function()
    case.gateway:on("GET /api/v1/agents/a", upstream.ok { walletId = "w" })
    for requested_bps, expected_bps in pairs { none = 50, [30] = 30, [0] = false } do
      local intent = { inputMint = "A", outputMint = "B", amount = "1" }
      intent.slippageBps = tonumber(requested_bps)
      for tool, args in pairs {
        ["tx.create"] = build_transaction("swap", intent),
        ["agent.execute"] = build_execution("a", "swap", intent),
      } do
        set_caller "agent"
        if expected_bps then
          assert.equal(200, case.call(tool, args).status)
          assert.equal(expected_bps, table.remove(case.gateway.requests).json.intent.slippageBps)
        else
          assert_operator_only(tool, args, "intent.slippageBps")
        end
      end
    end
  end)

  it("accepts those members from an agent together with the ones that policy reads", function()
    set_caller "agent"
    local intent = {
      recipient = ADDRESS,
      counterparty = ADDRESS,
      feeRecipient = ADDRESS,
      amount = 9,
      amountRaw = "9",
    }
    case.send_single("tx.create", build_transaction("create_escrow", intent))
    case.send_single("agent.execute", build_execution("a", "create_escrow", intent))
  end)

  it("allows a token created with --agent to spend only as that agent", function()
    local rejected_calls = {
      ["tx.create"] = build_transaction("transfer_sol", payment),
      ["tx.retry"] = { txId = "t" },
      ["agent.execute"] = build_execution("agent-2", "transfer_sol", payment),
    }
    for tool, args in pairs(rejected_calls) do
      set_caller "bound"
      case.assert_rejected_unsent(tool, args, "bound to", 403)
      set_caller "agent"
      case.send_write(tool, args)
    end
    set_caller "bound"
    local request = case.send_single(
      "agent.execute",
      build_execution("5d1e7c52-8a3b-4f60-b9d4-2c7e0a6f1b38", "transfer_sol", payment)
    )
    assert.equal("/api/v1/agents/5d1e7c52-8a3b-4f60-b9d4-2c7e0a6f1b38/execute", request.path)
  end)
end)
