--- Keeps a payment's one journal entry current while another call approves, retries or rejects it.
local cost = require "payment.cost"
local journal = require "journal"
local json = require "json"
local payment = require "payment"
local records = require "approval.records"
local settlement = require "payment.settlement"
local spending = require "spending"

local M = {}

--- Returns the entry of the call that created `record`, if the caller may read it.
local function find_entry(record)
  local id = settlement.get_entry_id(record)
  local entry = id and id:find "^%x+$" and #id <= 64 and journal.get(id)
  -- Another client of the platform can copy an intent, with its soluaId.
  return entry and entry.intentType and (entry.txId or record.id) == record.id and entry or nil
end

local function is_in_scope(grant, record)
  for _, wallet_id in ipairs(grant.wallets or {}) do
    if wallet_id == record.walletId then
      return true
    end
  end
  return grant.anyWallet or (grant.agent ~= nil and grant.agent == record.agentId)
end

--- Raises unless the current grant of the token that created `entry` allows the held `record`.
local function check_current_grant(entry, record, ctx)
  local requester = spending.primitives.check_requester(entry.caller, entry.role)
  if not requester or requester.role == "operator" then
    return
  elseif requester.role ~= "agent" or not is_in_scope(requester.grant, record) then
    local message = ("%s may no longer pay from wallet %s"):format(entry.caller, record.walletId)
    error { kind = "forbidden", message = message }
  end
  local requester_ctx = { caller = requester }
  if not spending.is_restricted(requester_ctx) then
    return
  elseif not entry.asset then
    local message = ("%s may now use only transfer_sol and transfer_spl"):format(entry.caller)
    error { kind = "forbidden", message = message }
  end
  spending.check_recipient(entry.recipient, requester_ctx)
  local amounts = { { asset = "SOL", amount = entry.reserved.SOL } }
  if entry.asset ~= "SOL" then
    local decimals = entry.decimals or cost.get_decimals(entry.asset, record.walletId, ctx)
    amounts[2] = { asset = entry.asset, amount = entry.amount, decimals = decimals }
  end
  spending.primitives.check_requester(entry.caller, entry.role, { amounts = amounts })
end

--- Fails the call unless the requester of the held `record` may still pay it.
local function check_requester(entry, record, ctx)
  if entry.outflow then
    local message = "Transaction %s was not sent: journal entry %s has ended as %s, so no limit "
      .. "covers it. Create the payment again"
    ctx.fail(message:format(record.id, entry.id, entry.status))
  end
  local ok, result = pcall(check_current_grant, entry, record, ctx)
  if not ok then
    local failure = result --[[@as solua.Failure]]
    failure.message = ("Transaction %s was not sent and is still held: %s"):format(
      record.id,
      failure.message
    )
    error(failure)
  end
end

--- A transaction that another client or an autonomous agent created has no entry, so the call that
--- sends it records the payment.
local function record_external_payment(held, record, ctx)
  if record.status == "approval_gate" then
    return
  end
  ---@type table<string, any>
  local fields = not records.is_prebuilt(held) and cost.parse_transfer(held) or {}
  fields.intentType, fields.walletId = held.type, held.walletId
  spending.record(fields)
  spending.record(settlement.get_changes(fields, record, ctx))
end

--- Approves or retries a transaction, and returns as `payment.post` does.
---@param action "approve"|"retry"
---@param current table the transaction's record
---@return table record
function M.resume_transaction(action, current, ctx)
  local entry, is_held = find_entry(current), current.status == "approval_gate"
  -- It reserves nothing: the payment's own entry has the reservation.
  spending.primitives.reserve { fields = { paymentId = entry and entry.id } }
  if entry and is_held then
    check_requester(entry, current, ctx)
    -- If this call loses the response, the next reconciliation reads the record.
    journal.update(entry.id, { status = "pending", checkAfter = json.null, checkCount = json.null })
  end
  local path = "/transactions/{txId}/" .. action
  return (
    payment.post(path, { txId = current.id }, ctx, function(record)
      if entry then
        local changes = settlement.get_late_changes(entry, record, ctx)
        -- The platform reports a queued approval as still held.
        if action == "approve" and record.status == "approval_gate" then
          changes.status = "pending"
        end
        pcall(journal.update, entry.id, changes)
      elseif is_held then
        record_external_payment(current, record, ctx)
      end
    end)
  )
end

--- Releases the reservation of the rejected `record`. If that fails, reconciliation does it.
---@param record table
function M.record_rejection(record, ctx)
  pcall(function()
    local entry = find_entry(record)
    if entry then
      local changes = settlement.get_late_changes(entry, record, ctx)
      changes.reason = record.error
      spending.record { paymentId = entry.id }
      journal.update(entry.id, changes)
    end
  end)
end

return M
