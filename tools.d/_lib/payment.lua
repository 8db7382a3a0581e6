--- Sends a gateway request that can move funds, and reports its outcome.
local gateway = require "gateway"
local idempotency = require "idempotency"
local outcome = require "outcome"

local M = {}

local function send_request(path, args)
  local has_no_body = path:find "/approve$" or path:find "/retry$"
  if has_no_body then
    return gateway.route("POST " .. path, { body = false })(args)
  end
  return gateway.post(path, args)
end

--- Posts `args` to `path`, and returns a record that is confirmed, queued or awaiting approval.
--- Raises `upstream` only if the payment certainly moved no funds, and otherwise `outcome_unknown`.
---@param path string
---@param args table
---@param ctx solua.Context
---@param on_record? fun(record: table) called with the record of any outcome, resolved on chain
---@return any record
---@return table envelope
function M.post(path, args, ctx, on_record)
  local ok, result, envelope = pcall(send_request, path, args)
  if ok and envelope.status == "failure" then
    ok, result = pcall(gateway.raise, envelope)
  end
  local failure = not ok and result or nil
  local record = (failure or envelope).data
  if failure and not (type(record) == "table" and record.id) then
    error(failure, 0)
  end
  idempotency.check_replay(args, record, ctx)

  outcome.resolve(record, ctx)
  if on_record and type(record.id) == "string" then
    on_record(record)
  end
  if record.chainStatus == "failed" then
    local format = "Transaction %s failed on chain (signature %s), so only its fee was paid: %s"
    local message = format:format(record.id, record.signature, record.error)
    if record.status == outcome.UNKNOWN then
      message = "Outcome unknown (an earlier submission may have landed): " .. message
      error({ kind = "outcome_unknown", message = message, data = record }, 0)
    end
    gateway.raise_rejected(failure or envelope, message, record)
  end
  if record.unverified and record.status == outcome.UNKNOWN then
    local message = "Outcome unknown: transaction %s (signature %s) is in a block, but the platform "
      .. "also confirms one that failed on chain, and SOLANA_RPC_URL returned no status for it. "
      .. "Check tx.get, and do not pay again"
    message = message:format(record.id, record.signature)
    error({ kind = "outcome_unknown", message = message, data = record }, 0)
  elseif not failure then
    return record, envelope
  elseif record.chainStatus then
    return record, { status = "success", data = record, idempotentReplay = record.idempotentReplay }
  end

  local reason = record.status == "failed" and outcome.explain_simulation_error(record)
  if reason then
    failure.message = reason .. ": " .. failure.message
  end
  error(failure, 0)
end

return M
