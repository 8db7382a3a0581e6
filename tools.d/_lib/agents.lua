--- Reads platform agents.
local gateway = require "gateway"

local M = {}

--- Returns the agent without heartbeats, or nil if the platform has none with `agent_id`.
--- Reads GET /agents first: GET /agents/{id} includes up to 100 heartbeats, each with every
--- transaction of the wallet, which can exceed SOLUA_LUA_BYTES.
---@param agent_id string
---@return table?
function M.find_agent(agent_id)
  local is_listed, agents = pcall(gateway.get, "/agents")
  for _, agent in ipairs(is_listed and agents or {}) do
    if agent.id == agent_id then
      return agent
    end
  end
  local ok, result = pcall(gateway.get, "/agents/{agentId}", { agentId = agent_id })
  if ok then
    result.heartbeats = nil
    return result
  elseif result.kind ~= "upstream" or result.status ~= 404 then
    error(result)
  end
end

return M
