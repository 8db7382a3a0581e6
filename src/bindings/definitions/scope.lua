---@meta scope

--- The scope of a caller with `--wallet` or `--agent`, for ids that are not a tool's arguments. For
--- an argument, use the tool's `scope` field. Everything is in the scope of any other caller.
local scope = {}

--- Raises `forbidden` unless the wallet is in the caller's scope.
---@param wallet_id? string nil is never in a scope
function scope.check_wallet(wallet_id) end

--- Raises `forbidden` unless the agent is the caller's `--agent`, or uses one of its `--wallet`s.
---@param agent_id? string nil is never in a scope
function scope.check_agent(agent_id) end

--- Returns the ids of the wallets in the caller's scope, or nil if it is not confined.
---@return string[]?
function scope.get_wallets() end

--- Returns whether `solua freeze` has stopped the caller's writes.
---@return boolean
function scope.is_frozen() end

return scope
