local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Sign bytes with a wallet's key. No policy is evaluated, and a signature can "
    .. "spend the wallet.",
  effect = "admin",
  input = s.object {
    walletId = types.wallet_id,
    message = types.base64:trim(),
  },
  run = gateway.route "POST /wallets/{walletId}/sign",
}
