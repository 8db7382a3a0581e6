local gateway = require "gateway"
local ids = require "ids"
local s = require "schema"
local types = require "types"

local text, price = s.string():optional(), s.number({ above = 0 }):optional()
local lamports, bps = types.non_negative_integer:optional(), types.bps:optional()

return {
  description = "Evaluate a wallet's policies: allow, deny or require_approval. Not a "
    .. "dry run: it consumes the wallet's daily limit and rate limit. To read, use "
    .. "policy.list_wallet.",
  effect = "admin",
  input = s.object {
    walletId = types.uuid,
    type = types.name,
    protocol = types.name,
    agentId = types.uuid:optional(),
    destination = text,
    tokenMint = text,
    amountLamports = lamports,
    programIds = s.array(s.string()):optional(),
    slippageBps = bps,
    pool = text,
    poolConcentrationBps = bps,
    oraclePriceUsd = price,
    quotedPriceUsd = price,
    projectedDailyLossLamports = lamports,
    projectedDrawdownLamports = lamports,
    projectedTokenExposureBps = bps,
    projectedProtocolExposureBps = bps,
    timestamp = types.time:optional(),
    riskTierHint = s.enum({ "low", "medium", "high", "critical" }):optional(),
  },
  run = function(args, ctx)
    ids.check_exists("walletId", args.walletId, ctx)
    return (gateway.post("/evaluate", args))
  end,
}
