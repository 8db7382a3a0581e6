local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Sign a transaction without sending it. No policy is evaluated, and the result "
    .. "can spend the wallet: prefer tx.create.",
  effect = "admin",
  input = s.object {
    walletId = types.wallet_id,
    transaction = types.base64:trim(),
  },
  run = gateway.route "POST /wallets/{walletId}/sign",
}
