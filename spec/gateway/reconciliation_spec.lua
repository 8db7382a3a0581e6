local loop = require "spec.support.loop"
local payments = require "spec.support.payments"
local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

local create_record, create_response = payments.create_record, payments.create_response
local SUBMITTED = "pending simulating policy_eval signing submitting "
local RECORD_ROUTE = "GET /api/v1/transactions/" .. payments.TX_ID
local LIST_ROUTE = ("GET /api/v1/wallets/%s/transactions"):format(payments.WALLET_ID)
local ENV = { SOLUA_RECONCILE_TIMEOUT = "1" }

local function get_entry(server)
  return server:call("journal.list", { tool = "tx.create" }).json.data.entries[1]
end

local function wait_for_settlement(server)
  return loop.wait_until(function()
    loop.sleep(0.05)
    local entry = get_entry(server)
    return entry.outflow and entry
  end, 20, "the settlement")
end

describe("reconciliation", function()
  local server

  before_each(function()
    server = solua.serve { env = ENV }
    payments.script_chain(server.rpc, "not_found")
  end)
  after_each(function()
    server:stop()
  end)

  local function pay(response, args)
    server.gateway:on("POST /api/v1/transactions", response)
    return server:call("tx.create", args or payments.create_args())
  end

  local function pay_and_fail_after_submission()
    local record = create_record(SUBMITTED .. "failed", { signature = payments.SIGNATURE })
    server.gateway:on(RECORD_ROUTE, create_response(200, record))
    assert.equal("outcome_unknown", pay(create_response(500, record)).json.details.kind)
  end

  it(
    "keeps a queued payment reserved past the timeout, and settles it once on two replicas",
    function()
      local _ <close> =
        solua.serve { env = ENV, state = server.state, gateway = server.gateway, rpc = server.rpc }
      local queued = { id = payments.TX_ID, status = "pending" }
      server.gateway:on(RECORD_ROUTE, upstream.ok(create_record "pending"))
      pay(create_response(202, queued, { queued = true }))
      server.gateway:await(7)
      assert.same({ "pending" }, { get_entry(server).status, get_entry(server).outflow })

      server.gateway:on(RECORD_ROUTE, upstream.ok(create_record(SUBMITTED .. "confirmed")))
      assert.equal("succeeded", wait_for_settlement(server).status)
      local totals = server:call("journal.summary", {}).json.data.totals
      assert.same({ 1, 1 }, { #totals, totals[1].payments })
    end
  )

  it("settles a new entry while older ones stay open in 30 other wallets", function()
    for index = 1, 30 do
      local id = ("00000000-0000-4000-8000-%012d"):format(index)
      local record = create_record("pending", { id = id, walletId = id })
      server.gateway:on("GET /api/v1/transactions/" .. id, upstream.ok(record))
      local args = payments.create_args()
      args.walletId = id
      assert.equal(200, pay(create_response(202, record, { queued = true }), args).status)
    end
    pay_and_fail_after_submission()
    payments.script_chain(server.rpc, "failed")
    assert.equal("failed", wait_for_settlement(server).status)
  end)

  it("counts only the fee of a transaction that failed on chain", function()
    pay_and_fail_after_submission()
    payments.script_chain(server.rpc, "failed")
    local entry = wait_for_settlement(server)
    assert.same({ "failed", { SOL = "125000" } }, { entry.status, entry.outflow })
  end)

  it("settles a submitted transaction that is not on chain at its upper bound", function()
    pay_and_fail_after_submission()
    local entry = wait_for_settlement(server)
    assert.same({ "outcome_unknown", { SOL = "10125000" } }, { entry.status, entry.outflow })
  end)

  it("releases nothing while the gateway cannot list the records", function()
    server.gateway:on(LIST_ROUTE, create_response(500))
    pay "drop"
    server.gateway:await(7)
    assert.same({ "outcome_unknown" }, { get_entry(server).status, get_entry(server).outflow })
  end)

  it(
    "resolves a stake whose response was lost, with outflowUnknown if it is not on chain",
    function()
      local args = payments.create_args()
      args.type, args.protocol, args.intent = "stake", "marinade", { amount = 5 }
      local record = create_record(SUBMITTED .. "confirmed", { signature = payments.SIGNATURE })
      server.gateway:on(RECORD_ROUTE, upstream.ok(record))
      pay(function(request)
        record.intent = request.json.intent
        server.gateway:on(LIST_ROUTE, upstream.ok { record })
        return "drop"
      end, args)
      local entry = wait_for_settlement(server)
      assert.same(
        { "succeeded", payments.TX_ID, true },
        { entry.status, entry.txId, entry.outflowUnknown }
      )
    end
  )
end)
