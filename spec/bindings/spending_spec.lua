local journal = require "journal"
local t = require "solua.test"

local RECIPIENT = "2gbvQzv9gEpFiaAAEx3EPSzDYdgjGEgUvEJ367u4ivTK"
local MINT = "AN9LkNMyQM7rXv8oKnoAbdvrdwysuqEm5D1Y1zNGvy6K"

local TOOL = [[
  local s, spending = require "schema", require "spending"
  return { description = "Pays.", input = s.object({}, { open = true }), run = function(args, ctx)
    local first = spending.reserve(args.payment, ctx)
    if first then return { replayed = first.signature } end
    if args.fail then ctx.fail "The provider declined" end
    spending.record { signature = "sig-1", outflow = args.outflow }
    return { id = spending.get_entry_id() }
  end }]]

local function create_grant(members)
  members = members or {}
  members.limits = members.limits or { { asset = "SOL", amount = "0.000001", period = "day" } }
  return members
end

local function pay(payment, grant, extra_args)
  local args = extra_args or {}
  args.payment, payment.asset = payment, payment.asset or "SOL"
  return t.call("my.pay", args, { role = "agent", grant = grant })
end

local function get_failure(...)
  return (select(2, pay(...)))
end

describe("spending.reserve", function()
  before_each(function()
    t.define("my.pay", TOOL)
  end)

  it("records the payment for an agent with the default grant", function()
    local entry = journal.get(pay({ amount = 7, maxFee = 2, recipient = RECIPIENT }).id)
    assert.same(
      { "succeeded", "7", RECIPIENT, "sig-1", { SOL = "9" } },
      { entry.status, entry.amount, entry.recipient, entry.signature, entry.outflow }
    )
  end)

  it("accepts 1000 lamports with the fee under a limit of 1000, and rejects 1001", function()
    assert.equal("forbidden", get_failure({ amount = 991, maxFee = 10 }, create_grant()).kind)
    assert.truthy(pay({ amount = 990, maxFee = 10 }, create_grant()))
    assert.equal("0", get_failure({ amount = 1 }, create_grant()).data.remaining)
  end)

  it("counts a recorded outflow, and nothing for a definite failure", function()
    assert.equal("invalid", get_failure({ amount = 1000 }, create_grant(), { fail = true }).kind)
    assert.truthy(pay({ amount = 400, maxFee = 600 }, create_grant(), { outflow = { SOL = 401 } }))
    assert.equal("0.000000599", get_failure({ amount = 600 }, create_grant()).data.remaining)
  end)

  it("names --limit for a grant with none", function()
    assert.matches("--limit SOL=", get_failure({ amount = 1 }, {}).message, 1, true)
  end)

  it("rejects an unlisted or unnamed recipient, and a wallet outside the scope", function()
    local grant = create_grant { recipients = { RECIPIENT }, wallets = { "w1" } }
    assert.equal("forbidden", get_failure({ amount = 1, recipient = MINT }, grant).kind)
    assert.equal("forbidden", get_failure({ amount = 1 }, grant).kind)
    local payment = { amount = 1, recipient = RECIPIENT, walletId = "w2" }
    assert.equal("forbidden", get_failure(payment, grant).kind)
    payment.walletId = "w1"
    assert.truthy(pay(payment, grant))
  end)

  it("holds 151 units of a 2-decimal mint above a threshold of 1.505, and not 150", function()
    local grant = { unlimited = true, approveAbove = { { asset = MINT, amount = "1.505" } } }
    assert.truthy(pay({ asset = MINT, amount = 150, decimals = 2 }, grant).id)
    assert.is_true(pay({ asset = MINT, amount = 151, decimals = 2 }, grant).awaitingApproval)
  end)

  it("returns the first entry for a repeated key, and duplicate for no key", function()
    assert.truthy(pay({ amount = 5, idempotencyKey = "invoice-1" }).id)
    assert.same({ replayed = "sig-1" }, pay { amount = 5, idempotencyKey = "invoice-1" })
    assert.equal("duplicate", get_failure({ amount = 5 }).kind)
  end)

  it("rejects a misspelled option, and a limited mint with no decimals", function()
    assert.matches("no option maxfee", get_failure({ amount = 1, maxfee = 5 }).message)
    assert.matches("decimals", get_failure({ asset = MINT, amount = 1 }, create_grant()).message)
  end)
end)
