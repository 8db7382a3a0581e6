local gateway = require "gateway"
local ids = require "ids"
local records = require "approval.records"
local s = require "schema"
local types = require "types"

local list_entries = ids.check_if_empty(gateway.route "GET /wallets/{walletId}/pending-approvals")

return {
  description = "List a wallet's transactions that await approval: txId and expiresAt.",
  effect = "read",
  scope = { wallet = "walletId" },
  input = s.object { walletId = types.wallet_id },
  run = function(args, ctx)
    return records.remove_ended(list_entries(args, ctx), args.walletId)
  end,
}
