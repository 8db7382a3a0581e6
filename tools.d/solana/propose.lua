local output = require "output"
local proposal = require "proposal"
local proposal_common = require "proposal_common"
local s = require "schema"
local transfer = require "solana.transfer"

return {
  description = "Propose an unsigned transaction that another service built. Its fee payer must be "
    .. "its only signer; its blockhash is replaced. "
    .. transfer.NEXT_STEP,
  effect = "write",
  input = s.object {
    transaction = s.string({ min = 1 }):trim():describe "In base64",
    signer = transfer.signer,
    note = s.string():optional():describe "Shown to the signer, as unverified",
    priorityFee = proposal_common.priority_fee,
    idempotencyKey = proposal_common.idempotency_key,
  },
  output = output.object(output.PROPOSAL),
  run = function(args)
    return proposal.create(args)
  end,
}
