local gateway_case = require "spec.support.gateway_case"
local json = require "spec.support.json"
local upstream = require "spec.support.upstream"

local case = gateway_case.new()

local ADDRESS = "2gbvQzv9gEpFiaAAEx3EPSzDYdgjGEgUvEJ367u4ivTK"

local function build_transaction(type, intent, protocol)
  return { walletId = "w", type = type, protocol = protocol or "p", intent = intent }
end

local function build_execution(type, intent)
  return { agentId = "a", type = type, protocol = "p", intent = intent }
end

local function build_transfer(intent)
  intent.destination = intent.destination or "D"
  return build_transaction("transfer_sol", intent)
end

describe("an intent", function()
  lazy_setup(case.start)
  lazy_teardown(case.stop)
  before_each(case.reset)

  it("is sent with only soluaId added, including unknown members", function()
    local text = '{"lamports":"0100","destination":"D","note":{"a":[],"b":null,"c":1.50}}'
    local request = case.send_single("tx.create", build_transaction("transfer_sol", json.raw(text)))
    assert.matches(text:sub(1, -2) .. ',"soluaId":"', request.body, 1, true)
  end)

  it("is parsed from a JSON string, without coercion of its members", function()
    local request = case.send_single("tx.create", build_transaction("stake", '{"amount":5}'))
    assert.same({ amount = 5, soluaId = request.json.intent.soluaId }, request.json.intent)
    case.assert_rejected_unsent(
      "tx.create",
      build_transaction("stake", { amount = 5, slippageBps = "50" }),
      "intent.slippageBps"
    )
  end)

  local MINIMAL_INTENTS = {
    transfer_sol = { destination = "D", lamports = 1 },
    transfer_spl = { destination = "D", mint = "M", amount = 1 },
    swap = { inputMint = "A", outputMint = "B", amount = "1" },
    unstake = { amount = "1" },
    lend_borrow = { mint = "M", amount = "1" },
    x402_pay = { recipient = "R", amount = "1" },
    refund_escrow = { escrowAccount = ADDRESS },
    resolve_dispute = { escrowAccount = ADDRESS, winner = 0 },
  }
  for type, intent in pairs(MINIMAL_INTENTS) do
    it("requires each member that " .. type .. " reads", function()
      for tool, build_args in pairs {
        ["tx.create"] = build_transaction,
        ["agent.execute"] = build_execution,
      } do
        case.send_single(tool, build_args(type, intent))
        case.assert_rejected_unsent(tool, build_args(type), "intent is required")
        for name in pairs(intent) do
          local incomplete = json.decode(json.encode(intent))
          incomplete[name] = nil
          case.assert_rejected_unsent(tool, build_args(type, incomplete), "intent." .. name)
        end
      end
    end)
  end

  it("is accepted with the gateway's alternative member names", function()
    case.send_single(
      "tx.create",
      build_transaction("transfer_sol", { recipient = "D", amountLamports = 1 })
    )
    case.send_single(
      "tx.create",
      build_transaction("transfer_spl", { recipient = "D", tokenMint = "M", amountRaw = 1 })
    )
    case.send_single("tx.create", build_transaction("accept_escrow", { escrow_id = "job-7" }))
  end)

  it("requires mintAddress for create_mint with metaplex, and not with spl-token", function()
    case.assert_rejected_unsent(
      "tx.create",
      build_transaction("create_mint", {}, "metaplex"),
      "intent.mintAddress is required"
    )
    case.send_single("tx.create", build_transaction("create_mint", {}, "spl-token"))
  end)

  it("is optional with a prebuilt transaction, unless that is empty", function()
    local args = build_transaction "swap"
    args.transaction = "AAAA"
    case.send_single("tx.create", args)
    args.transaction, args.instructions = "", json.array()
    case.assert_rejected_unsent("tx.create", args, "intent is required")
  end)

  it("accepts only a positive integer as an amount", function()
    for _, invalid_amount in ipairs {
      0,
      -1,
      1.5,
      "0",
      "-1",
      "1.5",
      "1e3",
      "0x10",
      " 1",
      "1\n",
      "",
      true,
      json.null,
    } do
      case.assert_rejected_unsent(
        "tx.create",
        build_transfer { lamports = invalid_amount },
        "intent.lamports"
      )
      case.assert_rejected_unsent(
        "tx.create",
        build_transfer { amountLamports = invalid_amount },
        "intent.amountLamports"
      )
    end
  end)

  it("limits a transfer's amount to 2^53-1, and an escrow's to 2^64-1", function()
    case.send_single("tx.create", build_transfer { lamports = "9007199254740991" })
    case.assert_rejected_unsent(
      "tx.create",
      build_transfer { lamports = "9007199254740992" },
      "intent.lamports exceeds"
    )
    local spl = { destination = "D", mint = "M", amount = "009007199254740993" }
    case.assert_rejected_unsent(
      "agent.execute",
      build_execution("transfer_spl", spl),
      "intent.amount exceeds"
    )
    local escrow = { recipient = "R", amount = "18446744073709551615" }
    case.send_single("tx.create", build_transaction("create_escrow", escrow))
    escrow.amount = "18446744073709551616"
    case.assert_rejected_unsent(
      "tx.create",
      build_transaction("create_escrow", escrow),
      "intent.amount exceeds"
    )
  end)

  it("accepts a repeated amount in any notation, and rejects two different ones", function()
    for _, equal_amount in ipairs { 1000, "1000", "01000", json.raw "1000.0", json.raw "1e3" } do
      for _, name in ipairs { "amountLamports", "amount", "amountRaw" } do
        case.send_single("tx.create", build_transfer { lamports = 1000, [name] = equal_amount })
        case.assert_rejected_unsent(
          "tx.create",
          build_transfer { lamports = 1001, [name] = equal_amount },
          "disagree"
        )
      end
    end
  end)

  it("accepts a repeated recipient or mint, and rejects two different ones", function()
    for _, name in ipairs { "recipient", "counterparty" } do
      case.send_single("tx.create", build_transfer { lamports = 1, [name] = "D" })
      case.assert_rejected_unsent(
        "tx.create",
        build_transfer { lamports = 1, [name] = "E" },
        name .. " disagree"
      )
    end
    case.send_single("tx.create", build_transfer { lamports = 1, mint = "M", tokenMint = "M" })
    case.assert_rejected_unsent(
      "tx.create",
      build_transfer { lamports = 1, mint = "M", tokenMint = "N" },
      "disagree"
    )
  end)

  it("is rejected for conflicting members by each tool that builds it", function()
    local intent = { destination = "D", lamports = 700, amountLamports = 1 }
    local action = { type = "transfer_sol", protocol = "p", intent = intent }
    local step = { id = "s", type = "transfer_sol", protocol = "p", intent = intent }
    local rule =
      { id = "r", when = { { metric = "tick", op = "gt", value = 0 } }, ["then"] = action }
    case.assert_rejected_unsent(
      "agent.execute",
      build_execution("transfer_sol", intent),
      "disagree"
    )
    case.assert_rejected_unsent(
      "protocol.escrow_create",
      { walletAddress = "W", intent = intent },
      "disagree"
    )
    case.assert_rejected_unsent(
      "agent.create",
      { name = "n", autonomy = { steps = { step } } },
      "autonomy.steps[0].intent.lamports"
    )
    local update = { agentId = "a", allowedIntents = { "swap" }, autonomy = { rules = { rule } } }
    case.assert_rejected_unsent(
      "agent.capabilities_update",
      update,
      "autonomy.rules[0].then.intent.lamports"
    )
    for _, path in ipairs { "/api/v1/transactions", "/api/v1/agents/a/execute" } do
      case.assert_rejected_unsent(
        "gateway.request",
        { method = "POST", path = path, body = action },
        "disagree"
      )
    end
  end)

  it("is accepted with a template in an autonomous step", function()
    local step = { id = "s", type = "stake", protocol = "p", intent = { amount = "{{tick}}" } }
    case.send_single("agent.create", { name = "n", autonomy = { steps = { step } } })
  end)

  describe("marked paperOnly", function()
    it("is rejected by tx.create and gateway.request without a request", function()
      for _, paper_only in ipairs { true, "true", 1, "false" } do
        local args = build_transfer { lamports = 1, paperOnly = paper_only }
        case.assert_rejected_unsent("tx.create", args, "strategy.paper_execute")
        local raw = { method = "POST", path = "/api/v1/transactions", body = args }
        case.assert_rejected_unsent("gateway.request", raw, "strategy.paper_execute")
      end
      case.send_single("tx.create", build_transfer { lamports = 1, paperOnly = false })
    end)

    it("is accepted by agent.execute only as the boolean member paperOnly", function()
      case.send_single("agent.execute", build_execution("stake", { amount = 1, paperOnly = true }))
      for _, paper_only in ipairs { "true", 1 } do
        local args = build_execution("stake", { amount = 1, paperOnly = paper_only })
        case.assert_rejected_unsent("agent.execute", args, "intent.paperOnly")
      end
      for _, name in ipairs { "paper_only", "paper-only", "paperonly", "PaperOnly" } do
        case.assert_rejected_unsent(
          "agent.execute",
          build_execution("stake", { amount = 1, [name] = true }),
          name
        )
      end
    end)
  end)

  describe("with a previously used idempotency key", function()
    local function call_with_replay(stored_record, use_gateway_request)
      stored_record.id, stored_record.status = "tx-1", stored_record.status or "confirmed"
      local extra_fields =
        { idempotentReplay = true, status = stored_record.status == "failed" and "failure" or nil }
      case.gateway:on("*", upstream.ok(stored_record, extra_fields))
      local args = build_transfer { lamports = 5 }
      args.idempotencyKey = ("key-%010d"):format(math.random(1e9))
      local raw = { method = "POST", path = "/api/v1/transactions", body = args }
      return case.call(
        use_gateway_request and "gateway.request" or "tx.create",
        use_gateway_request and raw or args
      )
    end

    it("has the same replay checks through gateway.request", function()
      local failed = build_transfer { lamports = 5 }
      failed.status = "failed"
      assert.equal(200, call_with_replay(build_transfer { lamports = 5 }, true).status)
      assert.matches(
        "different intent",
        call_with_replay(build_transfer { lamports = 6 }, true).json.error
      )
      assert.equal("upstream", call_with_replay(failed, true).json.details.kind)
    end)

    it("returns outcome_unknown for a failed record that may still land", function()
      local sent = build_transfer { lamports = 5 }
      sent.status, sent.signature = "failed", "5ig"
      local body = { status = "failure", errorCode = "CONFIRMATION_FAILED", data = sent }
      case.gateway:on("*", { status = 500, body = body })
      local failure = case.call("tx.create", build_transfer { lamports = 5 }).json
      assert.matches("^Outcome unknown", failure.error)
      assert.equal("outcome_unknown", failure.details.kind)
      assert.equal("5ig", failure.details.data.signature)
    end)

    it("returns the earlier record for the same arguments", function()
      local data = call_with_replay(build_transfer { lamports = "5" }).json.data
      assert.same({ "tx-1", true }, { data.id, data.idempotentReplay })
    end)

    local DIFFERENT_VALUES = {
      walletId = "v",
      type = "swap",
      protocol = "q",
      intent = { destination = "D", lamports = 6 },
    }
    for name, value in pairs(DIFFERENT_VALUES) do
      it("is rejected if the " .. name .. " differs, for a confirmed or failed record", function()
        for _, status in ipairs { "confirmed", "failed" } do
          local stored_record = build_transfer { lamports = 5 }
          stored_record[name], stored_record.status = value, status
          local response = call_with_replay(stored_record)
          assert.equal(400, response.status, response.body)
          local expected_text = ("tx-1 (%s), with a different %s"):format(status, name)
          assert.matches(expected_text, response.json.error, 1, true)
        end
      end)
    end
  end)
end)
