local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Migrate a policy to a higher version.",
  effect = "admin",
  input = s.object {
    policyId = types.path_id,
    targetVersion = s.number(),
    mode = s.string():optional():describe "normalize (default), or add_default_risk_rules",
  },
  run = gateway.route "POST /policies/{policyId}/migrate",
}
