local gateway = require "gateway"
local ids = require "ids"
local rule_checks = require "rule_checks"
local s = require "schema"
local types = require "types"

local bps = types.bps:optional()

return {
  description = "Change a protocol's risk limits, for every wallet. Omitted fields are unchanged.",
  effect = "admin",
  input = s.object {
    protocol = types.segment,
    version = types.name:optional(),
    maxSlippageBps = bps,
    maxPoolConcentrationBps = bps,
    allowedPools = s.array(types.name):optional(),
    allowedPrograms = s.array(types.address):optional(),
    oracleDeviationBps = bps,
    requireOracleForSwap = types.optional_boolean,
    maxQuoteAgeSeconds = types.positive_integer:optional(),
    deltaVarianceBpsThreshold = bps,
    gaslessEligible = types.optional_boolean,
  },
  run = function(args, ctx)
    ids.check_exists("protocol", args.protocol, ctx)
    rule_checks.check_addresses(args.allowedPrograms, "allowedPrograms")
    -- The platform's own server sends the protocol in both the path and the body.
    args.protocolName = args.protocol
    return (gateway.put("/risk/protocols/{protocolName}", args))
  end,
}
