local escrow = require "escrow"

return {
  description = "Build unsigned instructions to accept an escrow. Requires intent.creator.",
  effect = "read",
  scope = "none",
  input = escrow.build_action_schema {},
  run = escrow.create_handler("/escrow/{escrowId}/accept", "accept_escrow"),
}
