local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "List every version of a policy.",
  effect = "read",
  scope = { policy = "policyId" },
  input = s.object { policyId = types.path_id },
  run = gateway.route "GET /policies/{policyId}/versions",
}
