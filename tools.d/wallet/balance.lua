local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Get a wallet's SOL balance, in lamports and in SOL.",
  effect = "read",
  scope = { wallet = "walletId" },
  input = s.object { walletId = types.wallet_id },
  run = gateway.route "GET /wallets/{walletId}/balance",
}
