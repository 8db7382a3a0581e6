local proposal = require "proposal"
local s = require "schema"

return {
  description = "List your recent proposals on this cluster, the newest first.",
  effect = "read",
  input = s.object {
    status = s.enum({
      "pending",
      "submitted",
      "confirmed",
      "failed",
      "rejected",
      "expired",
      "partial",
    }):optional(),
    limit = s.integer({ min = 1, max = 256 }):default(20),
  },
  run = function(args)
    return proposal.list(args)
  end,
}
