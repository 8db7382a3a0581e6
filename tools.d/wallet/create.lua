local authorization = require "authorization"
local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Create a wallet whose key the platform holds. Returns its walletId, which other "
    .. "tools accept, and its publicKey, the address to fund.",
  effect = "write",
  scope = "all",
  -- A new wallet has no policy, so a limited caller could use it to bypass a blocklist.
  requires = { "scope", "no_limit" },
  input = s.object {
    label = types.label:optional(),
    autoFund = types.optional_boolean:describe "Operators, on devnet only; see autoFunding.funded in the result",
    fundLamports = s.integer({ min = 1, max = 10000000000 })
      :optional()
      :describe "With autoFund; default 2000000",
  },
  run = function(args, ctx)
    if args.autoFund or args.fundLamports then
      authorization.require_operator(args.autoFund and "autoFund" or "fundLamports", ctx)
    end
    local wallet = gateway.post("/wallets", args)
    wallet.walletId = wallet.id
    return wallet
  end,
}
