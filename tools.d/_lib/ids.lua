--- Checks that an id names an entity of the expected type. For any other id, the platform returns
--- an empty list, and stores a limit that applies to nothing.
local agents = require "agents"
local gateway = require "gateway"

local M = {}

local ENTITIES = {
  walletId = {
    path = "/wallets/{walletId}",
    hint = "a wallet's id is a UUID, and wallet.list finds it by publicKey",
  },
  agentId = { hint = "an agent's id is a UUID, from agent.list" },
  txId = {
    path = "/transactions/{txId}",
    hint = "a transaction's id is a UUID, from tx.list_by_wallet",
  },
  protocol = { path = "/protocols/{protocol}/capabilities", hint = "protocol.list has the names" },
}

---@alias ids.Name "walletId"|"agentId"|"txId"|"protocol"

-- Whether `value` has the format of a Solana address or signature.
local function is_base58(value)
  return #value >= 32 and not value:find "[^1-9A-HJ-NP-Za-km-z]"
end

local function fail_unknown(name, id, ctx)
  ctx.fail(("Unknown %s %s: %s"):format(name, id, ENTITIES[name].hint))
end

--- Returns the agent, or fails the call if there is none.
---@param agent_id string
---@return table
function M.get_agent(agent_id, ctx)
  return agents.find_agent(agent_id) or fail_unknown("agentId", agent_id, ctx) --[[@as table]]
end

--- Fails the call unless the platform has the entity. Does nothing if `id` is nil.
---@param name ids.Name
---@param id? string
function M.check_exists(name, id, ctx)
  if not id then
    return
  elseif is_base58(id) then
    fail_unknown(name, id, ctx)
  elseif name == "agentId" then
    M.get_agent(id, ctx)
    return
  end
  local ok, failure = pcall(gateway.get, ENTITIES[name].path, { [name] = id })
  if ok then
    return
  elseif failure.kind == "upstream" and (failure.status == 400 or failure.status == 404) then
    fail_unknown(name, id, ctx)
  end
  error(failure)
end

--- Wraps a GET route as a tool's `run`. If the result is empty or null, each id argument must exist.
---@param read solua.Route
---@return solua.Route
function M.check_if_empty(read)
  return gateway.on_empty(read, function(args, ctx)
    for _, name in ipairs { "walletId", "agentId", "txId" } do
      M.check_exists(name, args[name], ctx)
    end
  end)
end

return M
