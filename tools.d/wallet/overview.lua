local gateway = require "gateway"
local ids = require "ids"
local output = require "output"
local records = require "approval.records"
local s = require "schema"
local types = require "types"

local PARTS = {
  { name = "balance", route = "balance" },
  { name = "tokens", route = "tokens" },
  { name = "policies", route = "policies" },
  { name = "pendingApprovals", route = "pending-approvals" },
}

return {
  description = "Get a wallet's balance, tokens, policies and pendingApprovals in one call. A "
    .. "part that could not be read is omitted, and errors has the reason.",
  effect = "read",
  scope = { wallet = "walletId" },
  input = s.object { walletId = types.wallet_id },
  output = output.object { walletId = "string", errors = "object" },
  run = function(args, ctx)
    local requests = {}
    for index, part in ipairs(PARTS) do
      requests[index] = { method = "GET", path = "/wallets/{walletId}/" .. part.route, args = args }
    end
    local responses = gateway.all(requests)

    local overview, errors, failure_count = { walletId = args.walletId }, {}, 0
    for index, response in ipairs(responses) do
      local name = PARTS[index].name
      if response.error then
        errors[name], failure_count = response.error.message, failure_count + 1
      else
        overview[name] = response.data
      end
    end
    if failure_count == #PARTS then
      error(responses[1].error)
    end
    -- The last two routes return empty lists for any id.
    if errors.balance and errors.tokens then
      ids.check_exists("walletId", args.walletId, ctx)
    end
    if overview.pendingApprovals then
      ---@type boolean, table
      local ok, failure = pcall(records.remove_ended, overview.pendingApprovals, args.walletId)
      if not ok then
        overview.pendingApprovals, errors.pendingApprovals = nil, failure.message
      end
    end
    overview.tokens = overview.tokens and overview.tokens.tokens
    overview.errors = next(errors) and errors or nil
    return overview
  end,
}
