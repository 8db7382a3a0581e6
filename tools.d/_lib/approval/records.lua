--- Reads the platform's transaction records, and what their stage history implies.
local codec = require "codec"
local gateway = require "gateway"
local outcome = require "outcome"
local solana = require "solana"

local M = {}

--- Bounds Lua's memory: a record is about 2.5 KB.
M.MAX_RECENT_COUNT = 2000

local list_page = gateway.route("GET /wallets/{walletId}/transactions", { page = true })

--- Returns up to MAX_RECENT_COUNT of the wallet's newest records, oldest first.
---@param wallet_id string
---@return table[]
function M.list_recent(wallet_id)
  return (list_page { walletId = wallet_id, offset = -M.MAX_RECENT_COUNT })
end

--- Returns up to MAX_RECENT_COUNT of the wallet's records, from the index `offset`.
---@param wallet_id string
---@param offset integer
---@return table[]
function M.list_from(wallet_id, offset)
  return (list_page { walletId = wallet_id, offset = offset, limit = M.MAX_RECENT_COUNT })
end

--- Removes the entries whose transaction is no longer held. The platform keeps an entry after a
--- failed approval, and after a retry that ends the transaction.
---@param entries { txId: string }[] from the pending-approvals route; modified
---@param wallet_id string
---@return table[] entries
function M.remove_ended(entries, wallet_id)
  local has_ended = {}
  for _, record in ipairs(#entries > 0 and M.list_recent(wallet_id) or {}) do
    has_ended[record.id] = outcome.has_ended(record)
  end
  for index = #entries, 1, -1 do
    if has_ended[entries[index].txId] then
      table.remove(entries, index)
    end
  end
  return entries
end

--- Returns the last entry of `stageHistory` with `status`.
---@param record table
---@param status string
---@return { status: string, at: string, note: string? }?
function M.find_stage(record, status)
  local history = record.stageHistory or {}
  for index = #history, 1, -1 do
    if history[index].status == status then
      return history[index]
    end
  end
end

--- Whether signing has ever started, so that the transaction is paid or may be.
---@param record table
---@return boolean
function M.may_be_paid(record)
  for _, status in ipairs { "signing", "submitting", "confirmed" } do
    if record.status == status or M.find_stage(record, status) then
      return true
    end
  end
  return false
end

--- Whether `time` is within the last `seconds`.
---@param time? string ISO 8601, in UTC
---@param seconds number
---@return boolean
function M.is_within(time, seconds, ctx)
  local start = solana.format_time(math.max(0, math.floor(ctx.now() - seconds)))
  return (time or ""):sub(1, 19) >= start:sub(1, 19)
end

--- Whether `record` was created from `transaction` or `instructions`, which a retry discards. The record
--- has no such flag, but the first leaves `programIds` empty, and the second puts the platform's
--- two Compute Budget instructions first.
---@param record table
---@return boolean
function M.is_prebuilt(record)
  local program_ids, budget_id = record.programIds or {}, solana.COMPUTE_BUDGET_PROGRAM
  return #program_ids == 0 or (program_ids[1] == budget_id and program_ids[2] == budget_id)
end

--- Returns the blockhash of the unsigned transaction, or nil if it uses a durable nonce.
---@param record table
---@return string?
function M.get_blockhash(record)
  local transaction = solana.decode_transaction(codec.base64_decode(record.unsignedTransaction))
  local first = transaction.instructions[1]
  local advances_nonce = first
    and first.programId == solana.SYSTEM_PROGRAM
    and codec.base64_decode(first.data) == string.pack("<I4", 4)
  return not advances_nonce and transaction.blockhash or nil
end

--- Fails the call unless the transaction is held and was never signed.
---@param record table
function M.check_held(record)
  local message = "Transaction is not pending approval: %s has status %s"
  if M.may_be_paid(record) then
    message = message .. ", and signing has started, so it is paid or may be: check tx.get"
  elseif record.status == "approval_gate" then
    return
  end
  error { kind = "invalid", message = message:format(record.id, record.status) }
end

return M
