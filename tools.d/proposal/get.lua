local output = require "output"
local proposal = require "proposal"
local s = require "schema"

return {
  description = "Get a proposal's status: pending (awaiting the user's signature at reviewUrl), "
    .. "submitted (poll again; never propose it again meanwhile), confirmed, failed, rejected, expired, "
    .. "or partial (some transactions of a batch were paid).",
  effect = "read",
  input = s.object { proposalId = s.string { min = 1 } },
  output = output.object(output.PROPOSAL, { signature = "string", error = "string" }),
  run = function(args)
    return proposal.get(args.proposalId)
  end,
}
