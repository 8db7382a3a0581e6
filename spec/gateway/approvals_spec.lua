local json = require "spec.support.json"
local role_case = require "spec.support.role_case"
local upstream = require "spec.support.upstream"

local case = role_case.new()

local SYSTEM, COMPUTE_BUDGET = ("1"):rep(32), "ComputeBudget111111111111111111111111111111"
local TX = { txId = "t" }
local RETRY, APPROVE, REJECT =
  "/transactions/t/retry", "/transactions/t/approve", "/transactions/t/reject"
local HELD = "pending simulating policy_eval approval_gate"

-- A transfer of 500 lamports that passed through `stages`, `age_seconds` ago.
local function create_record(stages, age_seconds, fields)
  local time = os.date("!%Y-%m-%dT%H:%M:%S.000Z", os.time() - (age_seconds or 0))
  local record = {
    id = "t",
    walletId = "w",
    type = "transfer_sol",
    protocol = "system-program",
    intent = { destination = "D", lamports = 500, mint = "M", slippageBps = 80, pool = "P" },
    programIds = { SYSTEM },
    createdAt = time,
    updatedAt = time,
    stageHistory = {},
  }
  for status in stages:gmatch "%S+" do
    record.status = status
    table.insert(record.stageHistory, { status = status, at = time })
  end
  for name, value in pairs(fields or {}) do
    record[name] = value
  end
  return record
end

local function script_record(...)
  local record = create_record(...)
  case.script_data("GET /transactions/t", record)
  case.script_data("GET /wallets/w/transactions", { record })
  return record
end

local function script_rules(...)
  case.script_data("GET /wallets/w/policies", { { active = true, rules = { ... } } })
end

describe("a held transaction:", function()
  lazy_setup(case.start)
  lazy_teardown(case.stop)
  before_each(function()
    case.reset()
    script_record(HELD)
    case.script_data("GET /wallets/w/pending-approvals", { TX })
    case.script_data("GET /wallets/w/policies", json.array())
    case.script_data("GET /wallets/w/balance", { lamports = 1000 })
    case.script_data("GET /risk/protocols/system-program", { protocol = "system-program" })
    case.script_data("GET /risk/portfolio/w", json.null)
    local held = { id = "t", status = "approval_gate" }
    case.script_data("POST " .. RETRY, held, { awaitingApproval = true })
    case.script_data("POST " .. APPROVE, { id = "t", status = "confirmed" })
    case.script_data("POST " .. REJECT, create_record(HELD .. " failed"))
    case.script_data("POST /audit/events", {})
  end)

  describe("tx.approve", function()
    it("retries, then approves, a transaction built 70 seconds ago", function()
      script_record(HELD, 70)
      assert.equal("confirmed", case.get_data("tx.approve", TX).status)
      assert.same({ RETRY, APPROVE }, case.list_writes())
    end)

    for _, example in ipairs {
      { "failed at signing", " signing failed", {}, "upstream" },
      { "failed at submission", " signing submitting failed", {}, "outcome_unknown" },
      { "has another id", " signing failed", { id = "u" }, "outcome_unknown" },
      { "was rejected", " failed", { error = "Rejected by operator" }, "outcome_unknown" },
    } do
      local label, stages, fields, kind = table.unpack(example)
      it(("returns %s after a retry if the approved record %s"):format(kind, label), function()
        script_record(HELD, 70)
        local body = { status = "failure", data = create_record(HELD .. stages, 0, fields) }
        case.gateway:on("POST /api/v1" .. APPROVE, { status = 500, body = body })
        assert.equal(kind, case.call("tx.approve", TX).json.details.kind)
        assert.same({ RETRY, APPROVE }, case.list_writes())
      end)
    end

    it("returns outcome_unknown for a 429 on the approval after a retry", function()
      script_record(HELD, 70)
      case.gateway:on("POST /api/v1" .. APPROVE, { status = 429, body = { status = "failure" } })
      assert.equal("outcome_unknown", case.call("tx.approve", TX).json.details.kind)
    end)

    it("approves a prebuilt transaction while recent, and never retries it", function()
      for _, program_ids in ipairs { json.array(), { COMPUTE_BUDGET, COMPUTE_BUDGET, SYSTEM } } do
        script_record(HELD, 70, { programIds = program_ids })
        case.assert_rejected("tx.approve", TX, 400, "discard its transaction or instructions")
        case.assert_rejected("tx.retry", TX, 400, "discard its transaction or instructions")
        script_record(HELD, 0, { programIds = program_ids })
        case.get_data("tx.approve", TX)
      end
      assert.same({ APPROVE, APPROVE }, case.list_writes())
    end)

    it("does not renew an expired approval period", function()
      script_record(HELD, 25 * 3600)
      case.script_data("GET /wallets/w/pending-approvals", json.array())
      case.assert_rejected("tx.approve", TX, 400, "has expired")
    end)

    it("rejects a record that was submitted or rejected before it was held again", function()
      local args = { txId = "t", override = true }
      script_record(HELD .. " signing submitting simulating policy_eval approval_gate")
      case.assert_rejected("tx.approve", args, 400, "it is paid or may be")
      script_record(HELD .. " simulating failed policy_eval approval_gate")
      case.assert_rejected("tx.approve", args, 400, "was rejected")
    end)

    it(
      "does not approve a transaction that was rejected on the platform during the retry",
      function()
        case.gateway:on(
          "GET /api/v1/transactions/t",
          upstream.ok(create_record(HELD, 70)),
          upstream.ok(create_record(HELD .. " simulating failed policy_eval approval_gate"))
        )
        assert.matches("was rejected", case.call("tx.approve", TX).json.error)
        assert.same({ RETRY }, case.list_writes())
      end
    )

    it("reports an approval behind another job as queued", function()
      local held = { id = "t", status = "approval_gate" }
      case.script_data("POST " .. APPROVE, held, { awaitingApproval = true })
      local data = case.get_data("tx.approve", TX)
      assert.same({ true }, { data.queued, data.awaitingApproval })
    end)

    it("reports a paused agent, as tx.retry does, and pays with override", function()
      script_record(HELD, 70, { agentId = "a" })
      case.script_data("GET /agents", { { id = "a", status = "paused", pausedReason = "audit" } })
      case.assert_rejected("tx.approve", TX, 403, "agent a is paused: audit")
      case.assert_rejected("tx.retry", TX, 403, "agent a is paused: audit")
      assert.equal("confirmed", case.get_data("tx.approve", { txId = "t", override = true }).status)
    end)

    it("reports an intent that the agent no longer has", function()
      script_record(HELD, 0, { agentId = "a" })
      case.script_data("GET /agents", { { id = "a", allowedIntents = { "swap" } } })
      case.assert_rejected("tx.approve", TX, 403, "intent transfer_sol is not in the allowlist")
    end)

    local hour = os.date("!*t").hour
    -- The rule type, its field, a value that forbids the payment, and one that allows it.
    for _, example in ipairs {
      { "spending_limit", "maxLamportsPerTx", 499, 500 },
      { "spending_limit", "maxLamportsPerDay", 499, 500 },
      { "address_allowlist", "addresses", { "X" }, { "D" } },
      { "address_blocklist", "addresses", { "D" }, { "X" } },
      { "program_allowlist", "programIds", { "X" }, { SYSTEM } },
      { "token_allowlist", "mints", { "X" }, { "M" } },
      { "protocol_allowlist", "protocols", { "orca" }, { "system-program" } },
      { "time_window", "startHourUtc", (hour + 2) % 24, hour },
      { "max_slippage", "maxBps", 79, 80 },
      { "protocol_risk", "maxSlippageBps", 79, 80 },
      { "protocol_risk", "maxPoolConcentrationBps", 4999, 5000 },
      { "protocol_risk", "allowedPools", { "X" }, { "P" } },
      { "protocol_risk", "allowedPrograms", { "X" }, { SYSTEM } },
      { "portfolio_risk", "maxDailyLossLamports", 499, 500 },
      { "portfolio_risk", "maxDrawdownLamports", 499, 500 },
    } do
      local type, name, forbidding, allowing = table.unpack(example)
      it(("pays only within %s.%s"):format(type, name), function()
        local rule = { type = type, protocol = "system-program", endHourUtc = (hour + 3) % 24 }
        rule[name] = forbidding
        script_rules(rule)
        case.assert_rejected("tx.approve", TX, 403, "still held")
        rule[name] = allowing
        script_rules(rule)
        case.get_data("tx.approve", TX)
        assert.same({ APPROVE }, case.list_writes())
      end)
    end

    it("reports the wallet's and the protocol's risk limits", function()
      case.script_data("GET /risk/portfolio/w", { maxDailyLossLamports = 1 })
      local limits = { protocol = "system-program", maxSlippageBps = 1 }
      case.script_data("GET /risk/protocols/system-program", limits)
      case.assert_rejected("tx.approve", TX, 403, "maxSlippageBps 1; today's loss 500 exceeds")
    end)

    it("counts today's paid and possibly paid transactions toward the daily limit", function()
      case.script_data("GET /wallets/w/transactions", {
        create_record("signing submitting confirmed", 2 * 24 * 3600),
        create_record "signing submitting confirmed",
        create_record "signing submitting failed",
        create_record "signing failed",
        create_record(HELD),
      })
      script_rules { type = "spending_limit", maxLamportsPerDay = 1499 }
      case.assert_rejected("tx.approve", TX, 403, "today's total 1500 exceeds")
    end)

    it("does not retry while a rate_limit would fail the transaction", function()
      script_record(HELD, 70)
      script_rules { type = "rate_limit", maxTx = 1, windowSeconds = 3600 }
      case.assert_rejected("tx.approve", TX, 403, "rate_limit of 1 in 3600 s is reached")
      script_rules { type = "rate_limit", maxTx = 1, windowSeconds = 60 }
      case.get_data("tx.approve", TX)
    end)

    it("does not pay when the policies cannot be read", function()
      case.gateway:on("GET /api/v1/wallets/w/policies", { status = 500, body = "Error" })
      case.assert_rejected("tx.approve", TX, 500, "500")
    end)
  end)

  describe("tx.retry", function()
    it("returns 403 below operator, and retries for an operator", function()
      case.set_caller "unbound"
      case.assert_rejected("tx.retry", TX, 403, "requires the operator role")
      script_record(HELD .. " simulating", 70)
      case.assert_rejected("tx.retry", TX, 403, "requires the operator role")
      script_record(HELD)
      case.set_caller "ana"
      assert.is_true(case.get_data("tx.retry", TX).awaitingApproval)
    end)

    it("rejects a signed record unless the platform only awaits its signature", function()
      script_record(HELD .. " signing submitting", 70)
      case.assert_rejected("tx.retry", TX, 400, "could pay twice")
      script_record("signing submitting simulating", 70, { signature = "S" })
      case.assert_rejected("tx.retry", TX, 400, "could pay twice")
      script_record("signing submitting", 70, { signature = "S", gasless = true })
      case.assert_rejected("tx.retry", TX, 400, "could pay twice")
      script_record("signing submitting", 70, { signature = "S" })
      case.send_write("tx.retry", TX)
    end)

    it("rejects a running record, and retries a stuck one only for an operator", function()
      case.set_caller "unbound"
      script_record "pending simulating"
      case.assert_rejected("tx.retry", TX, 400, "still running")
      for _, stages in ipairs { "pending", "pending simulating" } do
        script_record(stages, 70)
        case.assert_rejected("tx.retry", TX, 403, "may still hold")
      end
      case.set_caller "ana"
      case.send_write("tx.retry", TX)
    end)
  end)

  describe("tx.reject", function()
    it("applies the same checks to the reject route of gateway.request", function()
      local args = { method = "POST", path = "/api/v1" .. REJECT }
      case.script_data("POST " .. REJECT, create_record(HELD .. " signing submitting failed"))
      assert.equal("outcome_unknown", case.call("gateway.request", args).json.details.kind)
      script_record(HELD .. " signing submitting confirmed")
      case.assert_rejected("gateway.request", args, 400, "paid or may be")
    end)

    it("is outcome_unknown if an approval or a retry had started", function()
      for _, stages in ipairs {
        " signing submitting failed",
        " signing failed",
        " simulating failed",
      } do
        case.script_data("POST " .. REJECT, create_record(HELD .. stages))
        local body = case.call("tx.reject", TX).json
        assert.equal("outcome_unknown", body.details.kind)
        assert.matches("may be paid", body.error)
      end
    end)

    it("does not rewrite a record that is paid, being sent or failed", function()
      for _, stages in ipairs { " signing submitting confirmed", " signing", " failed" } do
        script_record(HELD .. stages)
        case.assert_rejected("tx.reject", TX, 400, "not pending approval")
      end
    end)

    it(
      "allows a bound token to reject only its agent's transaction, and names the caller",
      function()
        case.set_caller "bound"
        case.script_data("GET /transactions/v", { id = "v", walletId = "w" })
        case.assert_rejected("tx.reject", { txId = "v" }, 403, role_case.BOUND_AGENT_ID)
        case.script_data("GET /transactions/u", { id = "u", walletId = "w", agentId = "other" })
        case.assert_rejected("tx.reject", { txId = "u" }, 403, role_case.BOUND_AGENT_ID)
        script_record(HELD, 0, { agentId = role_case.BOUND_AGENT_ID })
        local event, record = case.send_write("tx.reject", TX)
        assert.equal("Rejected by bound (role agent)", record.error)
        assert.same({ caller = "bound", role = "agent" }, event.json.payload)
      end
    )
  end)

  it("tx.pending_approvals omits confirmed and failed records", function()
    case.script_data("GET /wallets/w/pending-approvals", { { txId = "1" }, TX, { txId = "2" } })
    case.script_data("GET /wallets/w/transactions", {
      { id = "1", status = "confirmed" },
      { id = "t", status = "approval_gate" },
      { id = "2", status = "failed" },
    })
    assert.same({ TX }, case.get_data("tx.pending_approvals", { walletId = "w" }))
  end)
end)
