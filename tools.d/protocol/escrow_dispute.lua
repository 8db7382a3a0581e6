local escrow = require "escrow"

return {
  description = "Build unsigned instructions to dispute an escrow, for intent.reason (64 bytes).",
  effect = "read",
  scope = "none",
  input = escrow.build_action_schema { "reason" },
  run = escrow.create_handler("/escrow/{escrowId}/dispute", "dispute_escrow"),
}
