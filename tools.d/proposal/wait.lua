local output = require "output"
local proposal = require "proposal"
local s = require "schema"

local POLL_INTERVAL_S = 0.5
local DEADLINE_MARGIN_S = 2 -- reserved for the last poll

return {
  description = "Wait until a proposal has a final status, and return that status alone. With "
    .. "timedOut it is still pending or submitted: wait again, and do not propose it again.",
  effect = "read",
  input = s.object {
    proposalId = s.string { min = 1 },
    timeoutSeconds = s.number({ min = 0 }):optional():describe "Default: the call's timeout",
  },
  output = output.object {
    proposalId = "string",
    status = "string",
    signature = "string",
    error = "string",
    timedOut = "boolean",
  },
  run = function(args, ctx)
    local min_remaining_s =
      math.max(DEADLINE_MARGIN_S, ctx.remaining() - (args.timeoutSeconds or math.huge))
    while true do
      local current = proposal.get(args.proposalId)
      local is_open = current.status == "pending" or current.status == "submitted"
      local remaining_s = ctx.remaining() - min_remaining_s
      if not is_open or remaining_s <= 0 then
        return {
          proposalId = current.proposalId,
          status = current.status,
          signature = current.signature,
          error = current.error,
          transactions = current.transactions,
          timedOut = is_open or nil,
        }
      end
      ctx.sleep(math.min(POLL_INTERVAL_S, remaining_s))
    end
  end,
}
