local gateway = require "gateway"
local outcome = require "outcome"
local rejection = require "approval.rejection"
local s = require "schema"
local types = require "types"

-- Polling backs off, because all callers share the gateway's limit of 120 requests a minute.
local INITIAL_BACKOFF_S, MAX_BACKOFF_S = 0.25, 3
local DEADLINE_MARGIN_S = 1 -- reserved for the last poll

return {
  description = "Wait for a queued transaction, and return its record once it is confirmed, "
    .. "failed, or needs approval (awaitingApproval). With timedOut it is still running: "
    .. "wait again, and do not create it again. With status outcome_unknown it may be paid.",
  effect = "read",
  scope = { transaction = "txId" },
  input = s.object {
    txId = types.path_id,
    timeoutSeconds = s.number({ min = 0 }):optional():describe "Default: the call's timeout",
  },
  run = function(args, ctx)
    local min_remaining_s =
      math.max(DEADLINE_MARGIN_S, ctx.remaining() - (args.timeoutSeconds or math.huge))
    local backoff_s = INITIAL_BACKOFF_S
    while true do
      local record = gateway.get("/transactions/{txId}", { txId = args.txId })
      local remaining_s = ctx.remaining() - min_remaining_s
      if outcome.has_ended(record) then
        return rejection.restore_caller(outcome.resolve(record, ctx))
      elseif record.status == "approval_gate" then
        record.awaitingApproval = true
        return record
      elseif remaining_s <= 0 then
        record.timedOut = true
        return record
      end
      ctx.sleep(math.min(backoff_s, remaining_s))
      backoff_s = math.min(backoff_s * 2, MAX_BACKOFF_S)
    end
  end,
}
