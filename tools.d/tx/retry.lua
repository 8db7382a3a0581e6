local authorization = require "authorization"
local gateway = require "gateway"
local lock = require "approval.lock"
local original = require "payment.original"
local outcome = require "outcome"
local records = require "approval.records"
local release = require "approval.release"
local s = require "schema"
local types = require "types"

-- The platform's lease on a job. A record that changed more recently is still running.
local JOB_LEASE_SECONDS = 30

local function check_retry(record, ctx)
  if records.find_stage(record, "approval_gate") or record.status == "approval_gate" then
    authorization.require_operator("Retrying a transaction that was held for approval", ctx)
  end
  if records.may_be_paid(record) then
    -- Only in this state does the platform await the signature, and neither rebuild nor send.
    if record.status ~= "submitting" or not record.signature or record.gasless then
      local message = "Transaction %s has status %s and may be paid, so a retry could pay twice: "
        .. "call tx.wait"
      ctx.fail(message:format(record.id, record.status))
    end
  elseif record.status == "approval_gate" then
    release.check_release(record, { retries = true }, ctx)
  elseif records.is_within(record.updatedAt, JOB_LEASE_SECONDS, ctx) then
    -- The retry would run after the current job, which may hold the transaction.
    ctx.fail(("Transaction %s is still running: call tx.wait"):format(record.id))
  elseif ctx.caller.role ~= "operator" then
    -- Its first job can still be queued. If that holds it, the retry runs on a held transaction.
    authorization.require_operator(
      "Retrying a transaction that policy may still hold for approval",
      ctx
    )
  elseif record.unsignedTransaction and records.is_prebuilt(record) then
    ctx.fail(("A retry would discard the transaction or instructions of %s"):format(record.id))
  end
end

return {
  description = "Run a stuck transaction through the pipeline again, unless that could pay twice. "
    .. "It never re-runs a failed or confirmed one: it reports that outcome again. Only an "
    .. "operator may retry one that is held or not yet signed, which can send it.",
  effect = "write",
  scope = { transaction = "txId" },
  requires = { "scope", "limit", "unbound" },
  input = s.object { txId = types.path_id },
  run = function(args, ctx)
    local record = gateway.get("/transactions/{txId}", args)
    local is_held = record.status == "approval_gate" and ctx.caller.role == "operator"
    local _ <close> = is_held
      and (lock.try_acquire(args.txId, 0, ctx) or lock.fail_in_progress(args.txId, ctx))
    local _ <close> = is_held and release.lock_wallet(record.walletId, ctx)
    if is_held then
      record = gateway.get("/transactions/{txId}", args)
    end
    if not outcome.has_ended(record) then
      check_retry(record, ctx)
    end
    return original.resume_transaction("retry", record, ctx)
  end,
}
