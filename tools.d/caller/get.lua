local gateway = require "gateway"
local output = require "output"
local scope = require "scope"
local spending = require "spending"

local function has_token_limit(grant)
  for _, limit in ipairs(grant.limits or {}) do
    if limit.asset ~= "SOL" then
      return true
    end
  end
end

-- Returns the decimals of each mint that one of the wallets holds, by its address.
local function fetch_decimals(wallet_ids)
  local requests, decimals = {}, {}
  for index, id in ipairs(wallet_ids) do
    requests[index] = { path = "/wallets/{walletId}/tokens", args = { walletId = id } }
  end
  for _, response in ipairs(gateway.all(requests)) do
    for _, token in ipairs(response.data and response.data.tokens or {}) do
      decimals[token.mint] = token.decimals
    end
  end
  return decimals
end

return {
  description = "Get what you may do: role, walletIds, agentId, spending limits with what remains "
    .. "(in whole tokens), allowed recipients, approval threshold, signer, expiry, and whether "
    .. "your writes are frozen. Call it before you pay.",
  effect = "read",
  scope = "custom",
  output = output.object {
    name = "string",
    role = "string",
    scope = "string",
    agentId = "string",
    walletIds = "string[]",
    unlimited = "boolean",
    frozen = "boolean",
  },
  run = function(_, ctx)
    local caller, grant = ctx.caller, ctx.caller.grant
    local is_operator = caller.role == "operator"
    -- The rest of the result must not depend on the gateway.
    local ok, wallet_ids = pcall(scope.get_wallets)
    local result = {
      name = caller.name,
      role = caller.role,
      scope = caller.agent and "agent"
        or grant.wallets and "wallets"
        or (grant.anyWallet or is_operator) and "any"
        or "none",
      agentId = caller.agent,
      walletIds = ok and wallet_ids or nil,
      errors = not ok and {
        walletIds = (wallet_ids --[[@as solua.Failure]]).message,
      } or nil,
      unlimited = grant.unlimited or is_operator,
      recipients = grant.recipients,
      approveAbove = grant.approveAbove,
      signer = grant.signer,
      expiresAt = grant.expiresAt,
      frozen = scope.is_frozen(),
    }
    if grant.limits then
      local needs_decimals = result.walletIds and has_token_limit(grant)
      result.limits = spending.get_limits(needs_decimals and fetch_decimals(result.walletIds) or {})
    end
    return result
  end,
}
