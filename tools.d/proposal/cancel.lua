local output = require "output"
local proposal = require "proposal"
local s = require "schema"

return {
  description = "Cancel a pending proposal, so that it can no longer be signed.",
  effect = "write",
  input = s.object { proposalId = s.string { min = 1 } },
  output = output.object(output.PROPOSAL),
  run = function(args)
    return proposal.cancel(args.proposalId)
  end,
}
