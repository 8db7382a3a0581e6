local escrow = require "escrow"

return {
  description = "Build unsigned instructions to pay out an escrow. Requires intent.recipient unless "
    .. "the escrow is on chain.",
  effect = "read",
  scope = "none",
  input = escrow.build_action_schema { "recipient", "feeRecipient" },
  run = escrow.create_handler("/escrow/{escrowId}/release", "release_escrow"),
}
