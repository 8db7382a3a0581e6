local gateway = require "gateway"

return {
  description = "List every wallet's portfolio limits.",
  effect = "read",
  scope = { filter = { wallet = "walletId" } },
  run = gateway.route "GET /risk/portfolio",
}
