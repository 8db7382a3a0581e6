local defi_schema = require "defi_schema"
local gateway = require "gateway"

return {
  description = "Build an unsigned swap; tx.create executes one. A slippageBps of 0 counts as 50.",
  effect = "read",
  scope = "none",
  input = defi_schema.swap,
  run = gateway.route "POST /defi/swap",
}
