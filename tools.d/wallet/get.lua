local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Get a wallet's public key, label and status.",
  effect = "read",
  scope = { wallet = "walletId" },
  input = s.object { walletId = types.wallet_id },
  run = gateway.route "GET /wallets/{walletId}",
}
