--- Determines whether SOLANA_RPC_URL serves the platform's cluster, which the platform does not
--- name. The evidence is the signature of a platform transaction that the node has returned.
local json = require "json"
local solana = require "solana"
local store = require "store"

local M = {}

local STORE_KEY = "platform-signature"
local REFRESH_SECONDS, TTL_SECONDS = 3600, 30 * 24 * 3600

--- Returns the node's response to getSignatureStatuses, which includes its history.
---@param signatures string[]
---@param timeout? number seconds
---@return {context: {slot: integer}, value: table}
function M.fetch_statuses(signatures, timeout)
  local params = { signatures, { searchTransactionHistory = true } }
  return solana.rpc("getSignatureStatuses", params, timeout)
end

--- Stores `signature`, of a platform transaction that the node has. Ignores a store failure.
---@param signature string
function M.save_evidence(signature, ctx)
  pcall(function()
    local saved = store.get(STORE_KEY)
    if not saved or math.abs(ctx.now() - saved.time) > REFRESH_SECONDS then
      store.set(STORE_KEY, { signature = signature, time = ctx.now() }, { ttl = TTL_SECONDS })
    end
  end)
end

--- Returns the signature that `save_evidence` stored, or nil.
---@return string?
function M.get_evidence()
  local ok, saved = pcall(store.get, STORE_KEY)
  return ok and saved and saved.signature or nil
end

--- Whether the node has returned a platform transaction before, and does not now deny having it.
---@param timeout number seconds
---@return boolean
function M.is_served(timeout)
  local signature = M.get_evidence()
  if not signature then
    return false
  end
  local ok, statuses = pcall(M.fetch_statuses, { signature }, timeout)
  return not ok or type(statuses) ~= "table" or (statuses.value or {})[1] ~= json.null
end

return M
