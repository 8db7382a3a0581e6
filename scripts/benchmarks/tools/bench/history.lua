local gateway = require "gateway"
local s = require "schema"

return {
  description = "List a wallet's transaction records, without checking them on chain.",
  effect = "read",
  scope = { wallet = "walletId" },
  input = s.object { walletId = s.string { min = 1, max = 128 } },
  run = gateway.route "GET /wallets/{walletId}/transactions",
}
