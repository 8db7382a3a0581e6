--- Restricts a caller below operator to the transactions that a wallet's policies evaluate.
local gateway = require "gateway"
local members = require "intent.members"
local required_fields = require "intent.required_fields"
local wallet = require "intent.wallet"

local M = {}

-- The platform builds a transfer itself, regardless of the protocol that policy evaluates.
local TRANSFER_PROTOCOLS = { transfer_sol = "system-program", transfer_spl = "spl-token" }
-- The platform builds a swap with this in place of no slippage or 0, which policy evaluates as 0.
local DEFAULT_SLIPPAGE_BPS = 50
-- Policy trusts these members, and no adapter builds from them.
local UNVERIFIED_MEMBERS = { "pool", "oraclePriceUsd", "quotedPriceUsd", "quoteTimestamp" }
local POOL_TYPES = { swap = true, lend_supply = true, lend_borrow = true }

--- Returns the reason that policy would misinterpret `args`, if there is one.
---@return string?
local function find_policy_bypass(args)
  local intent = args.intent or {}
  local payee = intent.destination or intent.recipient
  local protocol = TRANSFER_PROTOCOLS[args.type] or args.protocol
  if args.transaction or args.instructions then
    local name = args.transaction and "transaction" or "instructions"
    return name .. " would replace the intent that policy evaluates: pass only intent"
  elseif args.agentId and args.walletId then
    return "agentId would start a new rate limit: omit it, or use agent.execute"
  elseif protocol ~= args.protocol then
    return ("policy would evaluate the wrong protocol: for %s, use %s"):format(args.type, protocol)
  elseif payee and payee:find "[^!-~]" then
    -- An escrow trims its payee, and a blocklist does not.
    return "policy would not match an address with spaces: pass only the payee's address"
  elseif intent.mint and intent.mint:find "[^!-~]" then
    -- The lending adapter trims the mint, and the exposure limits do not.
    return "policy would count intent.mint with spaces as another token: pass only the address"
  elseif intent.amountRaw and not (intent.amount or intent.lamports or intent.amountLamports) then
    return "policy does not read intent.amountRaw: use intent.amount"
  elseif intent.counterparty and not payee then
    return "policy does not read intent.counterparty: use intent.recipient"
  elseif required_fields.creates_escrow(args.type) and (intent.feeRecipient or payee) ~= payee then
    return "policy does not read intent.feeRecipient, who is paid part of the amount: omit it"
  elseif args.type == "swap" and tonumber(tostring(intent.slippageBps)) == 0 then
    return "policy would evaluate 0, but the swap would use 50: set intent.slippageBps to at least 1"
  end
  for _, name in ipairs(UNVERIFIED_MEMBERS) do
    if (intent[name] or "") ~= "" then
      return ("policy would trust intent.%s, which nothing verifies: omit it"):format(name)
    end
  end
end

local function contains(list, value)
  for _, item in ipairs(list) do
    if item == value then
      return true
    end
  end
  return false
end

local function find_pool_violation(args, allowed_pools, source)
  if #(allowed_pools or {}) == 0 then
    return nil
  elseif args.type == "swap" then
    return source .. " sets allowedPools, and the platform cannot restrict a swap to a pool"
  elseif not contains(allowed_pools, args.intent.marketAddress) then
    return "intent.marketAddress must be one of the allowedPools of " .. source
  end
end

local function find_rule_violation(args, rule, source)
  if rule.type == "protocol_risk" and rule.protocol == args.protocol then
    return find_pool_violation(args, rule.allowedPools, source)
  elseif rule.type == "token_allowlist" and args.type == "swap" then
    for _, name in ipairs { "inputMint", "outputMint" } do
      local mint = args.intent[name]
      if not contains(rule.mints, mint) then
        return ("intent.%s %s is not in the token_allowlist of %s"):format(name, mint, source)
      end
    end
  end
end

--- Evaluates the rules that the platform skips: `token_allowlist` for a swap, and `allowedPools`
--- for an intent with no `pool`.
---@return string? reason
local function find_allowlist_violation(args, ctx)
  local policies =
    gateway.get("/wallets/{walletId}/policies", { walletId = wallet.get_id(args, ctx) })
  for _, policy in ipairs(policies) do
    for _, rule in ipairs(policy.active and policy.rules or {}) do
      local reason = find_rule_violation(args, rule, "policy " .. policy.id)
      if reason then
        return reason
      end
    end
  end
  local risk = gateway.get("/risk/protocols/{protocol}", { protocol = args.protocol })
  return find_pool_violation(args, risk.allowedPools, "the risk configuration of " .. args.protocol)
end

--- Below operator, rejects a transaction that policy would misinterpret or that has a member which its
--- type ignores, and sets a swap's default slippage. Sends no request.
---@param args table the arguments of tx.create or agent.execute
function M.check(args, ctx)
  if ctx.caller.role == "operator" then
    return
  end
  local reason = find_policy_bypass(args)
  if reason then
    ctx.forbid(
      reason .. " (only the operator role may send it: solua token add NAME --role operator)"
    )
  end
  members.check_closed(args, ctx)
  if args.type == "swap" and args.intent then
    args.intent.slippageBps = args.intent.slippageBps or DEFAULT_SLIPPAGE_BPS
  end
end

--- Below operator, rejects a swap or loan outside the wallet's token and pool allowlists. Raises
--- if the allowlists cannot be read.
---@param args table the arguments of tx.create or agent.execute, with every required member
function M.check_allowlists(args, ctx)
  if ctx.caller.role ~= "operator" and POOL_TYPES[args.type] and not args.intent.paperOnly then
    local reason = find_allowlist_violation(args, ctx)
    if reason then
      ctx.forbid(reason)
    end
  end
end

return M
