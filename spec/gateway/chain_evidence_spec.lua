-- Results that solua corrects with the chain or the audit log.
local json = require "spec.support.json"
local loop = require "spec.support.loop"
local mime = require "mime"
local mock_rpc = require "spec.support.mock_rpc"
local payments = require "spec.support.payments"
local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

local SUBMITTED = "pending simulating policy_eval signing submitting "
local WALLET_PATH = "GET /api/v1/wallets/" .. payments.WALLET_ID
local WALLET = { walletId = payments.WALLET_ID }
local SUCCESS = { slot = 9, err = json.null, confirmationStatus = "finalized" }
local FAILURE = { slot = 9, err = "AccountInUse", confirmationStatus = "finalized" }
local LAST_SLOT = 100000

local function format_time(seconds_ago)
  return os.date("!%Y-%m-%dT%H:%M:%S.000Z", os.time() - seconds_ago)
end

describe("evidence beyond the platform's record", function()
  local server, node, statuses, history, status_slot

  lazy_setup(function()
    node = mock_rpc.start()
    server = solua.serve { rpc = node.upstream, env = { SOLUA_RECONCILE_TIMEOUT = "1" } }
  end)
  lazy_teardown(function()
    server:stop()
    node:stop()
  end)

  local function get_statuses(params)
    local entries = {}
    for index, signature in ipairs(params[1]) do
      entries[index] = statuses[signature] or json.null
    end
    return { result = { context = { slot = status_slot }, value = entries } }
  end

  before_each(function()
    statuses, history, status_slot = {}, json.array(), LAST_SLOT
    node:on("getSignatureStatuses", get_statuses)
    server.gateway:on(WALLET_PATH .. "/transactions", function()
      return upstream.ok(history)
    end)
  end)

  local record_count = 0

  -- Adds a record to the wallet's history. `status` is its status on chain, or nil.
  local function add_record(stages, members, status)
    record_count = record_count + 1
    local record = payments.create_record(stages, members)
    record.id = ("58fc86aa-0000-4000-8000-%012d"):format(record_count)
    if stages:find "submitting" then
      record.signature = ("1"):rep(63)
        .. ("23456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"):sub(
          record_count,
          record_count
        )
      statuses[record.signature] = status
    end
    table.insert(history, record)
    server.gateway:on("GET /api/v1/transactions/" .. record.id, upstream.ok(record))
    return record
  end

  local function add_confirmed(type, intent, status)
    local members = { type = type, protocol = "p", intent = intent }
    members.confirmedAt = format_time(1000 - record_count)
    return add_record(SUBMITTED .. "confirmed", members, status)
  end

  local function get_data(tool, args)
    local response = server:call(tool, args)
    return assert(response.json.data, response.body)
  end

  it("makes a token transfer that the platform's cluster lacks outcome_unknown", function()
    local earlier = add_confirmed("transfer_spl", {}, SUCCESS)
    local missing = add_confirmed("transfer_spl", {})
    assert.equal("confirmed", get_data("tx.get", { txId = earlier.id }).status)
    assert.equal("outcome_unknown", get_data("tx.get", { txId = missing.id }).status)

    -- A node that is behind the platform's has the status on the third request.
    missing.confirmedAt = format_time(0)
    node:on("getSignatureStatuses", get_statuses, get_statuses, function(params)
      statuses[missing.signature] = SUCCESS
      return get_statuses(params)
    end)
    local record = get_data("tx.get", { txId = missing.id })
    assert.same({ "confirmed" }, { record.status, record.unverified })
  end)

  it("subtracts the transactions that failed on chain from tx.positions", function()
    add_confirmed("stake", { amount = "700" }, SUCCESS)
    add_confirmed("stake", { lamports = 50 }, FAILURE)
    add_confirmed("unstake", { amount = 200 }, FAILURE)
    add_confirmed("lend_supply", { mint = "A", amount = "9" }, FAILURE)
    add_confirmed("lend_borrow", { mint = "A", amount = "4" })
    local positions = {
      { positionType = "stake", asset = "SOL", amount = "550" },
      { positionType = "lend_supply", asset = "A", amount = "9" },
      { positionType = "lend_borrow", asset = "A", amount = "4" },
    }
    for _, position in ipairs(positions) do
      position.protocol, position.updatedAt = "p", format_time(0)
    end
    server.gateway:on(WALLET_PATH .. "/positions", upstream.ok(positions))
    local actual = get_data("tx.positions", WALLET)
    positions[1].amount, positions[3].unverified = "700", true
    assert.same({ positions[1], positions[3] }, actual)
  end)

  it("resets tx.escrows to the latest transaction that did not fail on chain", function()
    add_confirmed("create_escrow", { escrowId = "7", counterparty = "C", amount = 5 }, SUCCESS)
    add_confirmed("release_escrow", { escrowId = "7" }, FAILURE)
    add_confirmed("create_escrow", { escrowId = "8", amount = 6 }, FAILURE)
    local time = format_time(0)
    server.gateway:on(
      WALLET_PATH .. "/escrows",
      upstream.ok {
        {
          escrowId = "7",
          state = "release_escrow",
          counterparty = "",
          amount = "0",
          updatedAt = time,
        },
        {
          escrowId = "8",
          state = "create_escrow",
          counterparty = "",
          amount = "6",
          updatedAt = time,
        },
      }
    )
    local escrows = get_data("tx.escrows", WALLET)
    assert.same(
      { 1, "create_escrow", "C", "5" },
      { #escrows, escrows[1].state, escrows[1].counterparty, escrows[1].amount }
    )
  end)

  it("names the caller of a rejection in tx.get, tx.wait and tx.list_by_wallet", function()
    local members = { error = "Rejected by operator" }
    local record = add_record("pending approval_gate failed", members)
    add_record("pending approval_gate failed", members)
    local payload = { caller = "bot", role = "agent" }
    local event = { eventType = "tx_rejected", txId = record.id, payload = payload }
    server.gateway:on("GET /api/v1/audit/events", upstream.ok { event })
    local list = get_data("tx.list_by_wallet", WALLET)
    local args = { txId = record.id }
    for _, actual in ipairs { get_data("tx.get", args), get_data("tx.wait", args), list[1] } do
      assert.equal("Rejected by bot (role agent)", actual.error)
      assert.equal(actual.error, actual.stageHistory[3].note)
    end
    assert.equal("Rejected by an unidentified caller", list[2].error)
  end)

  describe("for a submission that is not on chain", function()
    -- One signer, one account, a blockhash and no instruction.
    local UNSIGNED =
      mime.b64("\1" .. ("\0"):rep(64) .. "\1\0\0\1" .. ("k"):rep(32) .. ("h"):rep(32) .. "\0")
    local record, chain

    before_each(function()
      chain = { first_slot = 0, missing_blocks = 0, lag_seconds = 0, is_valid = false }
      add_confirmed("transfer_sol", {}, SUCCESS)
      local members = { unsignedTransaction = UNSIGNED, updatedAt = format_time(600) }
      record = add_record(SUBMITTED .. "failed", members)
      record.stageHistory[4].at = format_time(660)
      server.gateway:on(WALLET_PATH, upstream.ok { publicKey = ("1"):rep(32) })
      node:on("getSlot", { result = LAST_SLOT })
      node:on("getSignaturesForAddress", { result = json.array() })
      node:on("minimumLedgerSlot", function()
        return { result = chain.first_slot }
      end)
      node:on("isBlockhashValid", function()
        return { result = { context = { slot = LAST_SLOT }, value = chain.is_valid } }
      end)
      node:on("getBlocks", function(params)
        local slots = { params[1] }
        for slot = params[1] + 1 + chain.missing_blocks, params[2] do
          slots[#slots + 1] = slot
        end
        return { result = slots }
      end)
      node:on("getBlock", function(params)
        local time = os.time() - chain.lag_seconds - (LAST_SLOT - params[1]) * 2 // 5
        return { result = { blockHeight = params[1], blockTime = time } }
      end)
    end)

    local function pay_and_settle()
      local args = payments.create_args()
      args.intent.lamports = 10000000 + record_count
      server.gateway:on("POST /api/v1/transactions", payments.create_response(500, record))
      assert.equal("outcome_unknown", server:call("tx.create", args).json.details.kind)
      return loop.wait_until(function()
        loop.sleep(0.05)
        local entry = get_data("journal.list", { tool = "tx.create" }).entries[1]
        return entry.outflow and entry
      end, 20, "the settlement")
    end

    it("settles it as failed, with no outflow, once a complete ledger lacks it", function()
      local entry = pay_and_settle()
      assert.same({ "failed", {} }, { entry.status, entry.outflow })
    end)

    -- stylua: ignore
    for condition, apply in pairs {
      ["the node serves another cluster"] = function() statuses = {} end,
      ["the node is 400 s behind"] = function() chain.lag_seconds = 400 end,
      ["the status is from an earlier slot"] = function() status_slot = LAST_SLOT - 1 end,
      ["the ledger has a gap"] = function() chain.missing_blocks = 1 end,
      ["the ledger begins after the signing"] = function() chain.first_slot = LAST_SLOT - 1000 end,
      ["the blockhash is valid"] = function() chain.is_valid = true end,
      ["it was submitted twice"] = function() record.stageHistory[3].status = "submitting" end,
      ["the wallet's history has it"] = function()
        node:on("getSignaturesForAddress", { result = { { signature = record.signature, slot = 1 } } })
      end,
    } do
      it("keeps the upper bound if " .. condition, function()
        apply()
        local entry = pay_and_settle()
        assert.same({ "outcome_unknown", entry.reserved }, { entry.status, entry.outflow })
      end)
    end
  end)
end)
