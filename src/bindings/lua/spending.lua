--- The spending module, over the C primitives. definitions/spending.lua documents it.
local primitives = ...
local amount = require "amount"
local scope = require "scope"

local M = {
  get_entry_id = primitives.get_entry_id,
  get_limits = primitives.get_limits,
  -- For the bundled tools.
  primitives = primitives,
}

local SOL_DECIMALS = 9

-- A misspelled option could skip a check.
-- stylua: ignore
local OPTIONS = {
  asset = true, amount = true, decimals = true, recipient = true, walletId = true, maxFee = true,
  idempotencyKey = true, identity = true, arguments = true, fields = true,
}

local function find_threshold(grant, asset)
  for _, threshold in ipairs(grant.approveAbove or {}) do
    if threshold.asset == asset then
      return threshold.amount
    end
  end
end

function M.check_recipient(recipient, ctx)
  local recipients = ctx.caller.grant.recipients
  for _, allowed in ipairs(recipients or {}) do
    if allowed == recipient then
      return
    end
  end
  if recipients then
    local message = "%s may not pay %s, and nothing was sent: an operator adds it with --recipient"
    error {
      kind = "forbidden",
      message = message:format(ctx.caller.name, recipient or "an unnamed recipient"),
      data = { recipient = recipient, recipients = recipients },
    }
  end
end

local function exceeds_threshold(fields, ctx)
  local threshold = find_threshold(ctx.caller.grant, fields.asset)
  if not threshold then
    return false
  end
  -- Digits beyond the asset's decimals cannot change the comparison of an integer amount.
  local whole, fraction = threshold:match "^(%d*)%.?(%d*)$"
  local ok, units = pcall(
    amount.of,
    "0" .. whole .. (fraction .. ("0"):rep(fields.decimals)):sub(1, fields.decimals)
  )
  return not ok or fields.amount > units, threshold
end

--- Returns the payment's journal fields, and the upper bound of each asset that leaves.
local function parse_payment(payment)
  for name in pairs(payment) do
    if not OPTIONS[name] then
      error(("spending.reserve has no option %s"):format(name), 3)
    end
  end
  local fields = {}
  for name, value in pairs(payment.fields or {}) do
    fields[name] = value
  end
  local is_sol, max_fee = payment.asset == "SOL", amount.of(payment.maxFee or 0)
  fields.asset, fields.amount = payment.asset, amount.of(payment.amount)
  fields.decimals = is_sol and SOL_DECIMALS or payment.decimals
  fields.recipient, fields.walletId = payment.recipient, payment.walletId
  if is_sol then
    return fields, { { asset = "SOL", amount = fields.amount + max_fee } }
  end
  return fields,
    {
      { asset = fields.asset, amount = fields.amount, decimals = fields.decimals },
      { asset = "SOL", amount = max_fee },
    }
end

function M.is_restricted(ctx)
  local grant = ctx.caller.grant
  return ctx.caller.role ~= "operator"
    and (not grant.unlimited or grant.recipients ~= nil or grant.approveAbove ~= nil)
end

function M.reserve(payment, ctx)
  local fields, amounts = parse_payment(payment)
  if not fields.decimals then
    if M.is_restricted(ctx) then
      error("spending.reserve needs the decimals of the mint " .. tostring(fields.asset), 2)
    end
    amounts[1].decimals = 0 -- only a limit reads it
  end
  if fields.walletId then
    scope.check_wallet(fields.walletId)
  end
  M.check_recipient(fields.recipient, ctx)
  local identity = payment.identity
    or {
      walletId = fields.walletId,
      asset = fields.asset,
      amount = fields.amount,
      recipient = fields.recipient,
    }
  local reservation = {
    amounts = amounts,
    fields = fields,
    identity = identity,
    idempotencyKey = payment.idempotencyKey,
    arguments = payment.arguments or identity,
  }
  local needs_approval, threshold = exceeds_threshold(fields, ctx)
  if needs_approval then
    reservation.checkOnly = true
    local earlier = primitives.reserve(reservation)
    if earlier then
      return earlier
    end
    local reason = "The payment of %s %s exceeds --approve-above %s"
    require("approval").require {
      reason = reason:format(fields.amount:format(fields.decimals), fields.asset, threshold),
      details = {
        walletId = fields.walletId,
        asset = fields.asset,
        amount = fields.amount,
        decimals = fields.decimals,
        recipient = fields.recipient,
      },
    }
    reservation.checkOnly = nil
  end
  return (primitives.reserve(reservation))
end

function M.record(fields)
  local copy = {}
  for name, value in pairs(fields) do
    copy[name] = value
  end
  if fields.outflow then
    copy.outflow = {}
    for asset, units in pairs(fields.outflow) do
      copy.outflow[asset] = amount.of(units)
    end
  end
  primitives.record(copy)
end

return M
