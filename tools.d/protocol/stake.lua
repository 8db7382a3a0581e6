local defi_schema = require "defi_schema"
local gateway = require "gateway"

return {
  description = "Build unsigned instructions to stake SOL. To stake, use tx.create.",
  effect = "read",
  scope = "none",
  input = defi_schema.staking,
  run = gateway.route "POST /defi/stake",
}
