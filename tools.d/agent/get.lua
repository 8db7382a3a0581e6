local budgets = require "budgets"
local gateway = require "gateway"
local ids = require "ids"
local json = require "json"
local s = require "schema"
local types = require "types"

-- Omits each heartbeat's copy of the wallet's transactions, policies and balances.
local function list_heartbeats(agent_id, count)
  local all = gateway.get("/agents/{agentId}", { agentId = agent_id }).heartbeats or {}
  local heartbeats = table.move(all, math.max(1, #all - count + 1), #all, 1, json.array())
  for _, heartbeat in ipairs(heartbeats) do
    heartbeat.context = { tick = heartbeat.context.tick, meta = heartbeat.context.meta }
  end
  return heartbeats
end

return {
  description = "Get an agent's wallet, status, capabilities and current daily budget.",
  effect = "read",
  scope = { agent = "agentId" },
  input = s.object {
    agentId = types.path_id,
    heartbeats = s.integer({ min = 1, max = 100 })
      :optional()
      :describe "Include this many of the scheduler's latest ticks, with their decisions",
  },
  run = function(args, ctx)
    local agent = ids.get_agent(args.agentId, ctx)
    agent.budgetLamports = budgets.get_budget_lamports(args.agentId)
    agent.heartbeats = args.heartbeats and list_heartbeats(args.agentId, args.heartbeats)
    return agent
  end,
}
