local gateway = require "gateway"
local ids = require "ids"
local policy_schema = require "policy_schema"
local rule_checks = require "rule_checks"
local s = require "schema"
local types = require "types"

return {
  description = "Add a policy to a wallet. Its rules deny transactions, or hold them for approval.",
  effect = "admin",
  input = s.object {
    walletId = types.uuid,
    name = types.label,
    rules = policy_schema:optional(),
    active = types.optional_boolean:describe "Default true",
  },
  run = function(args, ctx)
    ids.check_exists("walletId", args.walletId, ctx)
    rule_checks.check_rules(args.rules, ctx)
    rule_checks.check_rate_limits(args, ctx)
    return (gateway.post("/policies", args))
  end,
}
