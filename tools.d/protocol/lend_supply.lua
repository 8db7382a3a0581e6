local defi_schema = require "defi_schema"
local gateway = require "gateway"

return {
  description = "Build unsigned instructions to lend tokens. To lend, use tx.create.",
  effect = "read",
  scope = "none",
  input = defi_schema.lending,
  run = gateway.route "POST /defi/lend/supply",
}
