local gateway = require "gateway"
local lock = require "approval.lock"
local original = require "payment.original"
local records = require "approval.records"
local rejection = require "approval.rejection"
local s = require "schema"
local types = require "types"

local post_rejection = gateway.route("POST /transactions/{txId}/reject", { body = false })

-- The platform marks the record as failed even while an approval or a retry is running.
local function check_outcome(record)
  local history = record.stageHistory or {}
  local previous = history[#history - 1]
  if records.may_be_paid(record) or (previous and previous.status ~= "approval_gate") then
    local message = "Transaction %s was approved or retried before the rejection arrived, and may "
      .. "be paid although its status is failed: check tx.get again in a minute"
    error { kind = "outcome_unknown", message = message:format(record.id), data = record }
  end
end

return {
  description = "Reject a transaction that awaits approval. Returns its record, now failed. The "
    .. "audit event tx_rejected names the caller.",
  effect = "write",
  scope = { transaction = "txId" },
  requires = { "scope" },
  critical = true,
  input = s.object { txId = types.path_id },
  run = function(args, ctx)
    -- A store failure must not block a rejection.
    local ok, acquired = pcall(lock.try_acquire, args.txId, 0, ctx)
    local _ <close> = ok and (acquired or lock.fail_in_progress(args.txId, ctx))
    records.check_held((gateway.get("/transactions/{txId}", args)))

    local record = post_rejection(args)
    check_outcome(record)
    rejection.record_caller(record, ctx)
    original.record_rejection(record, ctx)
    return record
  end,
}
