--- Fetches and formats a transaction's confirmation status.
local json = require "json"
local s = require "schema"
local rpc = require "solana.rpc"
local solana = require "solana"

local M = {}

M.commitment = rpc.nullable(s.enum { "processed", "confirmed", "finalized" })

local STATUS = rpc.open_object { slot = rpc.u64, err = s.any(), confirmationStatus = M.commitment }
local RESPONSE_SCHEMA =
  rpc.open_object { value = s.array(rpc.nullable(STATUS), { min = 1, max = 1 }) }

---@param signature string
---@return table
function M.format_not_found(signature)
  return {
    signature = signature,
    status = "not_found",
    cluster = (solana.cluster()),
    note = "This does not prove that it failed: one that was sent in the last two minutes may yet "
      .. "land, and a node may lack old history",
  }
end

--- Formats an entry of getSignatureStatuses or getSignaturesForAddress.
---@param signature string
---@param entry { slot: integer, err: any, confirmationStatus: string? }
---@param min_commitment string Used if `entry` has no confirmationStatus
---@return table
function M.format_status(signature, entry, min_commitment)
  local err, commitment =
    rpc.null_to_nil(entry.err), rpc.null_to_nil(entry.confirmationStatus) or min_commitment
  -- A failure that is only processed may be on a fork, and the transaction may yet succeed.
  local has_failed = err and commitment ~= "processed"
  return {
    signature = signature,
    slot = entry.slot,
    status = has_failed and "failed" or commitment,
    error = has_failed and solana.explain_error(err).message or nil,
  }
end

---@param signature string
---@param searches_history boolean
---@return table?
local function fetch_entry(signature, searches_history)
  local params = { { signature }, { searchTransactionHistory = searches_history } }
  return rpc.null_to_nil(rpc.call("getSignatureStatuses", params, RESPONSE_SCHEMA).value[1])
end

--- On a node with no transaction history, finds only a recent transaction.
---@param signature string
---@return table
function M.fetch(signature)
  local has_history, entry = rpc.try(rpc.NO_HISTORY, fetch_entry, signature, true)
  if not has_history then
    entry = fetch_entry(signature, false)
  end
  if not entry then
    return M.format_not_found(signature)
  end
  -- A node stops counting confirmations once the slot is rooted.
  local min_commitment = entry.confirmations == json.null and "finalized" or "processed"
  return M.format_status(signature, entry, min_commitment)
end

--- Waits up to `timeout_s` for a transaction that was just sent. On a timeout or an RPC error,
--- returns the status "submitted", so that the caller still gets `signature`.
---@param ctx solua.Context
---@param signature string
---@param timeout_s number
---@return table
function M.wait_for_confirmation(ctx, signature, timeout_s)
  local min_remaining_s = math.max(ctx.remaining() - timeout_s, 2)
  while true do
    local ok, result = pcall(M.fetch, signature)
    if ok and result.status ~= "not_found" and result.status ~= "processed" then
      return result
    elseif not ok or ctx.remaining() < min_remaining_s then
      return { signature = signature, status = "submitted" }
    end
    ctx.sleep(0.5)
  end
end

return M
