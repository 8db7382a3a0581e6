local gateway = require "gateway"
local ids = require "ids"
local position_index = require "position_index"
local s = require "schema"
local types = require "types"

local list_positions = ids.check_if_empty(gateway.route "GET /wallets/{walletId}/positions")

return {
  description = "List a wallet's staking and lending positions.",
  effect = "read",
  scope = { wallet = "walletId" },
  input = s.object { walletId = types.wallet_id },
  run = function(args, ctx)
    return position_index.correct_positions(list_positions(args, ctx), args.walletId, ctx)
  end,
}
