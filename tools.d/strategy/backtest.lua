local gateway = require "gateway"
local ids = require "ids"
local s = require "schema"
local types = require "types"

local step = s.object {
  type = types.intent_type,
  protocol = types.name,
  timestamp = types.time,
  intent = types.open_object:optional(),
  simulatedPnlLamports = s.integer():optional(),
}

return {
  description = "Record a backtest. Each step needs a timestamp, and passes if its stated profit "
    .. "is not negative. The latest run can gate live agents.",
  effect = "admin",
  input = s.object {
    walletId = types.uuid,
    name = types.label,
    steps = s.array(step, { min = 1 }),
    minimumPassRate = types.fraction:optional():describe "Default 0.7",
  },
  run = function(args, ctx)
    ids.check_exists("walletId", args.walletId, ctx)
    return (gateway.post("/strategy/backtest", args))
  end,
}
