local defi_schema = require "defi_schema"
local gateway = require "gateway"

return {
  description = "Build unsigned instructions to unstake. To unstake, use tx.create.",
  effect = "read",
  scope = "none",
  input = defi_schema.staking,
  run = gateway.route "POST /defi/unstake",
}
