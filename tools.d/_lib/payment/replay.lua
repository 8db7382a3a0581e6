--- Returns the outcome of an earlier payment, as it now stands, for a call that repeats its key.
local gateway = require "gateway"
local ids = require "ids"
local journal = require "journal"
local outcome = require "outcome"
local records = require "approval.records"
local rejection = require "approval.rejection"
local settlement = require "payment.settlement"

local M = {}

local function fetch_record(entry, ctx)
  if entry.txId then
    return outcome.resolve(gateway.get("/transactions/{txId}", { txId = entry.txId }), ctx)
  end
  local wallet_id = entry.walletId or ids.get_agent(entry.agentId, ctx).walletId
  for _, record in ipairs(records.list_recent(wallet_id)) do
    if settlement.get_entry_id(record) == entry.id then
      return outcome.resolve(record, ctx)
    end
  end
end

local function raise_unknown(entry, data)
  local message = "Outcome unknown: the first call with this idempotencyKey may have paid, and "
    .. "this call sent nothing. Check journal.get with id %s, and do not use a new key"
  error { kind = "outcome_unknown", message = message:format(entry.id), data = data }
end

--- Returns or raises the outcome of the payment in `entry`. Sends no write.
---@param entry table
---@return table record
function M.get_outcome(entry, ctx)
  local ok, record = pcall(fetch_record, entry, ctx)
  if ok and record then
    if entry.endedAt and entry.intentType then
      pcall(journal.update, entry.id, settlement.get_late_changes(entry, record, ctx))
    end
  elseif entry.status == "succeeded" or entry.status == "failed" then
    local status = entry.status == "succeeded" and "confirmed" or "failed"
    record = { id = entry.txId, status = status, signature = entry.signature }
  else
    raise_unknown(entry, { id = entry.txId, journalId = entry.id, idempotentReplay = true })
  end

  ---@cast record table
  record.idempotentReplay = true
  rejection.restore_caller(record)
  if entry.intentType and entry.status == "succeeded" and record.status == outcome.UNKNOWN then
    record.status = "confirmed"
  elseif entry.status == "failed" or record.status == "failed" then
    local message = "Transaction %s, the first with this idempotencyKey, failed: %s"
    message = message:format(record.id, record.error or entry.reason)
    error { kind = "upstream", message = message, data = record }
  elseif record.status == outcome.UNKNOWN then
    raise_unknown(entry, record)
  elseif record.status == "approval_gate" then
    record.awaitingApproval = true
  elseif record.status ~= "confirmed" then
    record.queued = true
  end
  return record
end

return M
