local gateway = require "gateway"
local s = require "schema"
local types = require "types"

-- The platform returns an empty list for any other value, such as a walletId.
local ADDRESS_RULE = {
  pattern = "^[1-9A-HJ-NP-Za-km-z]{32,44}$",
  ["x-message"] = "must be a base58 address; wallet.get takes a walletId",
}

return {
  description = "List wallets, or find the one with a public key. Each id is a walletId.",
  effect = "read",
  scope = { filter = { wallet = "id" } },
  input = s.object { publicKey = types.filter:with { ["x-also"] = ADDRESS_RULE } },
  run = gateway.route("GET /wallets", { page = true }),
}
