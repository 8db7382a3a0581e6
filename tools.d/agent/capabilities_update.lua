local autonomy = require "autonomy"
local budgets = require "budgets"
local gateway = require "gateway"
local ids = require "ids"
local s = require "schema"
local types = require "types"

return {
  description = "Replace an agent's capabilities. Omitted fields are unchanged.",
  effect = "admin",
  input = s.object {
    agentId = types.path_id,
    allowedIntents = s.array(types.intent_type):optional(),
    executionMode = autonomy.execution_mode,
    autonomy = autonomy.schema,
    budgetLamports = types.non_negative_integer:optional():describe "For each day",
  },
  run = function(args, ctx)
    args.allowedIntents = args.allowedIntents or ids.get_agent(args.agentId, ctx).allowedIntents
    autonomy.check_update(args.agentId, args, ctx)
    local budget = args.budgetLamports or budgets.get_budget_lamports(args.agentId)
    local agent = gateway.put("/agents/{agentId}/capabilities", args)
    agent.budgetLamports = budget
    return agent
  end,
}
