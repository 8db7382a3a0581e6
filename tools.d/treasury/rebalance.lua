local budgets = require "budgets"
local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Move budget between agents. No funds move. The source must have that much "
    .. "budget. A target with no limit gets lamports as its limit.",
  effect = "admin",
  input = s.object {
    sourceAgentId = types.uuid,
    targetAgentId = types.uuid,
    lamports = types.positive_integer,
    reason = s.string({ min = 1, max = 256 }):optional(),
  },
  run = function(args, ctx)
    budgets.check_budget_transfer(args, ctx)
    return (gateway.post("/treasury/rebalance", args))
  end,
}
