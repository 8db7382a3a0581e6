local gateway = require "gateway"
local policy_schema = require "policy_schema"
local rule_checks = require "rule_checks"
local s = require "schema"
local types = require "types"

return {
  description = "Rename a policy, replace all its rules, or disable it. Creates a new version.",
  effect = "admin",
  input = s.object {
    policyId = types.path_id,
    name = types.label:optional(),
    rules = policy_schema:optional(),
    active = types.optional_boolean,
  },
  run = function(args, ctx)
    rule_checks.check_rules(args.rules, ctx)
    if args.active or rule_checks.count_rate_limits(args.rules) > 0 then
      local versions = gateway.get("/policies/{policyId}/versions", { policyId = args.policyId })
      local policy = versions[#versions]
      policy.rules = args.rules or policy.rules
      if args.active ~= nil then
        policy.active = args.active
      end
      rule_checks.check_rate_limits(policy, ctx)
    end
    return (gateway.put("/policies/{policyId}", args))
  end,
}
