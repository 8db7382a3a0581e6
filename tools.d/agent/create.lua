local autonomy = require "autonomy"
local gateway = require "gateway"
local ids = require "ids"
local s = require "schema"
local types = require "types"

return {
  description = "Create a platform agent, stopped, and return its agentId. It spends through "
    .. "agent.execute, or autonomously after agent.start.",
  effect = "admin",
  input = s.object {
    name = types.label,
    walletId = types.uuid:optional():describe "Default: a new, empty wallet",
    executionMode = autonomy.execution_mode,
    allowedIntents = s.array(types.intent_type)
      :optional()
      :describe "Default: transfer_sol, transfer_spl, query_balance",
    autonomy = autonomy.schema,
    budgetLamports = types.non_negative_integer
      :optional()
      :describe "For each day. Default: no limit",
  },
  run = function(args, ctx)
    autonomy.check(args, ctx)
    ids.check_exists("walletId", args.walletId, ctx)
    local agent = gateway.post("/agents", args)
    agent.agentId = agent.id
    return agent
  end,
}
