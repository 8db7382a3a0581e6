local agents = require "agents"
local authorization = require "authorization"
local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Block an agent's scheduler and agent.execute, until an operator resumes it. "
    .. "pausedReason names the caller, and keeps the reason of an earlier pause.",
  effect = "write",
  scope = { agent = "agentId" },
  requires = { "scope" },
  critical = true,
  input = s.object {
    agentId = types.path_id,
    reason = types.filter,
  },
  run = function(args, ctx)
    local is_operator = ctx.caller.role == "operator"
    local reason = "paused by " .. authorization.format_caller(ctx)
    reason = args.reason and reason .. ": " .. args.reason or reason

    -- A failed read must not block an operator's emergency stop.
    local ok, agent = pcall(agents.find_agent, args.agentId)
    if not ok and not is_operator then
      error(agent)
    elseif ok and agent and agent.status == "paused" then
      if not (is_operator and args.reason) then
        return agent
      end
      reason = agent.pausedReason and agent.pausedReason .. "; " .. reason or reason
    end
    return (gateway.post("/agents/{agentId}/pause", { agentId = args.agentId, reason = reason }))
  end,
}
