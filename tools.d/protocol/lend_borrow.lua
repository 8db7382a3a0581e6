local defi_schema = require "defi_schema"
local gateway = require "gateway"

return {
  description = "Build unsigned instructions to borrow tokens. To borrow, use tx.create.",
  effect = "read",
  scope = "none",
  input = defi_schema.lending,
  run = gateway.route "POST /defi/lend/borrow",
}
