return {
  uri = "solua://wallets/{walletId}",
  title = "Platform wallet",
  description = "A wallet's balance, tokens, policies and pending approvals.",
  mimeType = "application/json",
  tools = { "wallet.list", "wallet.overview" },
  run = function(args, ctx)
    return ctx.call("wallet.overview", args)
  end,
  complete = require "wallet_completion",
}
