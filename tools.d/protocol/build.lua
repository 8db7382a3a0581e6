local gateway = require "gateway"
local members = require "intent.members"
local s = require "schema"
local types = require "types"
local validation = require "intent.validation"

-- No adapter builds these types. The values are the tools to use instead.
local ALTERNATIVES = {
  transfer_sol = "tx.create or solana.transfer",
  transfer_spl = "tx.create or solana.transfer_token",
  query_balance = "wallet.balance",
  query_positions = "tx.positions and tx.escrows",
}

return {
  description = "Build the unsigned instructions of a swap, staking, lending, metadata or escrow "
    .. "intent, to inspect them. It cannot build transfer_sol or transfer_spl. Sends nothing.",
  effect = "read",
  scope = "none",
  input = s.object {
    protocol = types.name,
    type = types.name,
    walletAddress = types.address,
    intent = types.open_object:optional():describe "As in tx.create",
  },
  run = function(args, ctx)
    if ALTERNATIVES[args.type] then
      ctx.fail(("type %s cannot be built: use %s"):format(args.type, ALTERNATIVES[args.type]))
    end
    validation.check(args, ctx)
    members.check_closed(args, ctx)
    return (gateway.post("/build", args))
  end,
}
