local escrow = require "escrow"

return {
  description = "Build unsigned instructions to resolve a dispute. Requires intent.winner; and "
    .. "creator, recipient and feeRecipient unless the escrow is on chain.",
  effect = "read",
  scope = "none",
  input = escrow.build_action_schema { "winner", "recipient", "feeRecipient" },
  run = escrow.create_handler("/escrow/{escrowId}/resolve", "resolve_dispute"),
}
