local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Inject failures and latency into every wallet's transactions, for testing.",
  effect = "admin",
  input = s.object {
    enabled = types.optional_boolean,
    failureRates = s.map(types.fraction)
      :optional()
      :describe "Replaces all rates. Keys: simulation, policy_engine, signing, submit, kora_submit",
    latencyMs = types.non_negative_integer:optional(),
  },
  run = gateway.route "PUT /chaos",
}
