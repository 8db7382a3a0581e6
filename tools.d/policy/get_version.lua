local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Get one version of a policy.",
  effect = "read",
  scope = { policy = "policyId" },
  input = s.object {
    policyId = types.path_id,
    version = types.positive_integer,
  },
  run = gateway.route "GET /policies/{policyId}/versions/{version}",
}
