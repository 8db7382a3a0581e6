--- Reads and checks agents' daily budgets.
local gateway = require "gateway"
local ids = require "ids"

local M = {}

--- Returns the enforced daily budget, or nil for no limit. The treasury routes change it without
--- changing the agent record's `budgetLamports`.
---@param agent_id string
---@return integer?
function M.get_budget_lamports(agent_id)
  local budget = gateway.get("/agents/{agentId}/budget", { agentId = agent_id })
  return budget and budget.budgetLamports
end

--- Fails the call unless `sourceAgentId` has `lamports` of budget for another agent. The platform
--- would set an unlimited source's budget to 0, and credit the target with what the source lacks.
---@param args { sourceAgentId: string?, targetAgentId: string, lamports: integer }
function M.check_budget_transfer(args, ctx)
  local source_id = args.sourceAgentId
  if not source_id then
    return
  elseif source_id == args.targetAgentId then
    ctx.fail("sourceAgentId and targetAgentId must differ, but both are " .. source_id)
  end
  local budget = M.get_budget_lamports(source_id)
  if not budget then
    ids.check_exists("agentId", source_id, ctx)
    ctx.fail(
      "sourceAgentId has no budget limit, and this call would set it to 0: set budgetLamports "
        .. "with agent.capabilities_update, or call treasury.allocate without sourceAgentId"
    )
  elseif budget < args.lamports then
    ctx.fail(("lamports %s exceeds the budget of sourceAgentId, %s"):format(args.lamports, budget))
  end
end

return M
