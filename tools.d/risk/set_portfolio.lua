local gateway = require "gateway"
local ids = require "ids"
local s = require "schema"
local types = require "types"

return {
  description = "Set a wallet's loss and exposure limits. Omitted fields are unchanged, and a limit "
    .. "cannot be removed.",
  effect = "admin",
  input = s.object {
    walletId = types.wallet_id,
    maxDrawdownLamports = types.non_negative_integer:optional(),
    maxDailyLossLamports = types.non_negative_integer:optional(),
    maxExposureBpsPerToken = types.bps:optional(),
    maxExposureBpsPerProtocol = types.bps:optional(),
    autoPauseOnBreach = types.optional_boolean:describe "Initially true",
  },
  run = function(args, ctx)
    ids.check_exists("walletId", args.walletId, ctx)
    return (gateway.put("/risk/portfolio/{walletId}", args))
  end,
}
