local escrow = require "escrow"

return {
  description = "Build unsigned instructions to refund an escrow to its creator.",
  effect = "read",
  scope = "none",
  input = escrow.build_action_schema {},
  run = escrow.create_handler("/escrow/{escrowId}/refund", "refund_escrow"),
}
