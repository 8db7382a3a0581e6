--- Derives the status and the real outflow of a journal entry from the platform's record.
---
--- The record's balances are never used: other transactions move them too.
local amount = require "amount"
local json = require "json"
local records = require "approval.records"
local solana = require "solana"

local M = {}

local MAX_LOOKUP_SECONDS = 2

-- Every other status of a record is a stage of a running transaction.
local STATUSES = {
  confirmed = "succeeded",
  failed = "failed",
  outcome_unknown = "outcome_unknown",
  approval_gate = "awaiting_approval",
}

local function add_token_balances(totals, balances, owner)
  for _, balance in ipairs(balances) do
    if balance.owner == owner then
      totals[balance.mint] = amount.of(balance.uiTokenAmount.amount) + (totals[balance.mint] or 0)
    end
  end
  return totals
end

--- Returns what left the wallet in the transaction itself, by asset. Raises if the chain lacks it.
local function fetch_outflow(record, ctx)
  local options =
    { commitment = "confirmed", encoding = "json", maxSupportedTransactionVersion = 0 }
  local timeout = math.min(MAX_LOOKUP_SECONDS, ctx.remaining() / 2)
  local result = solana.rpc("getTransaction", { record.signature, options }, timeout)
  -- The wallet is the first signer after any sponsor of the fee.
  local meta, index = result.meta, record.gasless == true and 2 or 1
  -- The status lookup may have failed, and reconciliation repeats it while the entry is unsettled.
  local has_failed = (meta.err or json.null) ~= json.null
  assert(record.status == "failed" or not has_failed, record.signature .. " failed on chain")
  local owner = result.transaction.message.accountKeys[index]
  local before = { SOL = amount.of(meta.preBalances[index]) }
  local after = { SOL = amount.of(meta.postBalances[index]) }
  add_token_balances(after, meta.postTokenBalances, owner)
  local outflow = {}
  for asset, units in pairs(add_token_balances(before, meta.preTokenBalances, owner)) do
    local remaining = after[asset] or amount.of(0)
    outflow[asset] = units > remaining and units - remaining or nil
  end
  return outflow
end

--- Returns the outflow of a transaction that is on chain, or nil if it is not known yet.
local function get_outflow(entry, record, ctx)
  local is_bounded = entry.reserved and entry.asset
  local sol_amount = amount.of(is_bounded and entry.asset == "SOL" and entry.amount or 0)
  local has_failed = record.status == "failed"
  if is_bounded and (entry.asset == "SOL" or has_failed) then
    local fee = record.gasless == true and 0
      or record.feeLamports
      or entry.reserved.SOL - sol_amount
    return { SOL = (has_failed and amount.of(0) or sol_amount) + fee }
  end
  -- Only the chain shows whether the wallet paid rent for the recipient's token account.
  local ok, outflow = pcall(fetch_outflow, record, ctx)
  if ok and is_bounded then
    outflow[entry.asset] = entry.amount
  end
  return ok and outflow or nil
end

--- Returns the fields of `entry` that `record` determines.
---@param entry {asset: string?, amount: solua.AmountLike?, reserved: table?}
---@param record table after `outcome.resolve`
---@return table changes
function M.get_changes(entry, record, ctx)
  local changes = {
    txId = record.id,
    walletId = record.walletId,
    status = STATUSES[record.status] or "pending",
    signature = record.signatureIsTransactionId ~= false and record.signature or nil,
  }
  if record.status == "confirmed" or (record.status == "failed" and record.chainStatus) then
    changes.outflow = get_outflow(entry, record, ctx)
  elseif record.status == "failed" then
    changes.outflow = {}
  end
  return changes
end

--- Returns `time`, in seconds since 1970, in the journal's format.
---@param time number
---@return string
function M.format_time(time)
  return ("%s.%03dZ"):format(solana.format_time(time):sub(1, 19), math.floor(time % 1 * 1000))
end

--- As `get_changes`, for an entry whose call has ended.
---@param entry table
---@param record table after `outcome.resolve`
---@return table changes
function M.get_late_changes(entry, record, ctx)
  local changes = M.get_changes(entry, record, ctx)
  if changes.status == entry.status then
    return changes
  elseif changes.status == "succeeded" then
    changes.resolvedAt, changes.reason = M.format_time(ctx.now()), json.null
  elseif changes.status == "failed" then
    changes.resolvedAt = M.format_time(ctx.now())
    changes.reason = record.chainStatus and "The transaction failed on chain"
      or records.find_stage(record, "approval_gate") and "The held transaction was not approved"
      or "The platform failed the transaction before submission"
  end
  return changes
end

--- Returns the journal id in the intent of `record`, if solua created it.
---@param record table
---@return string?
function M.get_entry_id(record)
  local id = type(record.intent) == "table" and record.intent.soluaId
  return type(id) == "string" and id or nil
end

return M
