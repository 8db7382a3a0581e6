--- Rejects policy rules that the platform stores but does not enforce as written.
local gateway = require "gateway"
local ids = require "ids"
local solana = require "solana"

local M = {}

--- Fails the call unless each item is a Solana address. A walletId in a blocklist blocks nothing.
---@param addresses? string[]
---@param path string the argument's name in the error
function M.check_addresses(addresses, path)
  for index, address in ipairs(addresses or {}) do
    solana.key(address, ("%s[%d]"):format(path, index - 1))
  end
end

--- Fails the call if a rule has a malformed address, or limits an unknown protocol.
---@param rules? table[]
function M.check_rules(rules, ctx)
  for index, rule in ipairs(rules or {}) do
    for _, name in ipairs { "addresses", "programIds", "mints", "allowedPrograms" } do
      M.check_addresses(rule[name], ("rules[%d].%s"):format(index - 1, name))
    end
    ids.check_exists("protocol", rule.protocol, ctx)
  end
end

---@param rules? table[]
---@return integer
function M.count_rate_limits(rules)
  local count = 0
  for _, rule in ipairs(rules or {}) do
    count = count + (rule.type == "rate_limit" and 1 or 0)
  end
  return count
end

--- Fails the call if `policy` would give its wallet a second active rate_limit. The platform keeps
--- one event list for all of them, so a short window deletes the events of a longer one.
---@param policy { id: string?, walletId: string, rules: table[]?, active: boolean? }
function M.check_rate_limits(policy, ctx)
  local count = M.count_rate_limits(policy.rules)
  if count == 0 or policy.active == false then
    return
  end
  local policies = gateway.get("/wallets/{walletId}/policies", { walletId = policy.walletId })
  for _, existing in ipairs(policies) do
    if existing.active and existing.id ~= policy.id then
      count = count + M.count_rate_limits(existing.rules)
    end
  end
  if count > 1 then
    local message = "Wallet %s would have %d active rate_limit rules, and the platform enforces "
      .. "only a single rule correctly: keep one"
    ctx.fail(message:format(policy.walletId, count))
  end
end

return M
