local gateway = require "gateway"
local ids = require "ids"
local s = require "schema"
local types = require "types"

return {
  description = "Get a wallet's loss and exposure limits; null if it has none.",
  effect = "read",
  scope = { wallet = "walletId" },
  input = s.object { walletId = types.wallet_id },
  run = ids.check_if_empty(gateway.route "GET /risk/portfolio/{walletId}"),
}
