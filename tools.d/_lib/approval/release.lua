--- The checks before an operator's approval or retry, either of which can send a held transaction.
local gateway = require "gateway"
local lock = require "approval.lock"
local records = require "approval.records"
local violations = require "approval.violations"

local M = {}

--- Locks the wallet, so that concurrent approvals count toward each other's daily total.
---@param wallet_id string
---@return table lock for a `<close>` variable
function M.lock_wallet(wallet_id, ctx)
  local message = "Another approval for wallet %s is still running. Nothing was sent: retry later"
  return lock.try_acquire("wallet:" .. wallet_id, ctx.remaining() / 3, ctx)
    or error { kind = "busy", message = message:format(wallet_id) }
end

local function forbid_release(record, reasons, advice)
  local message = "Transaction %s was not sent and is still held: %s. %s"
  error {
    kind = "forbidden",
    message = message:format(record.id, table.concat(reasons, "; "), advice),
    data = { id = record.id, status = record.status, reasons = reasons },
  }
end

--- Fails the call if `record` was rejected during a retry, which then holds it again.
---@param record table
function M.check_not_rejected(record, ctx)
  if records.find_stage(record, "failed") then
    ctx.fail(("Transaction %s was rejected during a retry: call tx.reject"):format(record.id))
  end
end

-- A retry would renew an expired approval period.
local function check_pending(record, ctx)
  local path = "/wallets/{walletId}/pending-approvals"
  for _, entry in ipairs((gateway.get(path, { walletId = record.walletId }))) do
    if entry.txId == record.id then
      return
    end
  end
  ctx.fail(("Transaction is not pending approval: %s has expired"):format(record.id))
end

--- Fails the call, and leaves the transaction held, unless `record` may be sent.
---@param record table
---@param options { retries: boolean, override: boolean? } `retries`: a retry rebuilds `record`
function M.check_release(record, options, ctx)
  records.check_held(record)
  M.check_not_rejected(record, ctx)
  if options.retries and records.is_prebuilt(record) then
    local message = "Transaction %s was not sent: it needs a new blockhash, and rebuilding it would "
      .. "discard its transaction or instructions. Reject it, create it again, and approve it "
      .. "within 30 seconds"
    ctx.fail(message:format(record.id))
  end
  check_pending(record, ctx)

  local reasons, retry_reasons = violations.find_violations(record, ctx)
  if #reasons > 0 and not options.override then
    forbid_release(record, reasons, "Call tx.reject, or tx.approve with override to pay regardless")
  elseif options.retries and #retry_reasons > 0 then
    local advice = "The platform would deny the rebuild that renews its blockhash: change the "
      .. "limit, or approve when it allows the payment"
    forbid_release(record, retry_reasons, advice)
  end
end

return M
