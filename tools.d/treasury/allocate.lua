local budgets = require "budgets"
local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Add to an agent's budget, from another's if given. No funds move. Repeating the "
    .. "call adds again. A target with no limit gets lamports as its limit.",
  effect = "admin",
  input = s.object {
    targetAgentId = types.uuid,
    lamports = types.positive_integer,
    sourceAgentId = types.uuid:optional(),
    reason = s.string({ min = 1, max = 256 }):optional(),
  },
  run = function(args, ctx)
    budgets.check_budget_transfer(args, ctx)
    return (gateway.post("/treasury/allocate", args))
  end,
}
