local gateway = require "gateway"
local ids = require "ids"
local position_index = require "position_index"
local s = require "schema"
local types = require "types"

local list_escrows = ids.check_if_empty(gateway.route "GET /wallets/{walletId}/escrows")

return {
  description = "List a wallet's escrow records. Each shows the type, counterparty and amount "
    .. "that the latest successful transaction on that escrowId specified.",
  effect = "read",
  scope = { wallet = "walletId" },
  input = s.object { walletId = types.wallet_id },
  run = function(args, ctx)
    return position_index.correct_escrows(list_escrows(args, ctx), args.walletId, ctx)
  end,
}
