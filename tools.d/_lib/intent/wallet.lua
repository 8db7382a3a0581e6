--- Resolves the wallet that a transaction request acts on.
local ids = require "ids"

local M = {}

--- Returns `args.walletId`, or else the wallet of the agent `args.agentId`.
---@param args {walletId?: string, agentId?: string}
---@return string
function M.get_id(args, ctx)
  return args.walletId or ids.get_agent(args.agentId, ctx).walletId
end

return M
