local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Issue a signed manifest of the intents and protocols that an agent may use. It "
    .. "replaces the previous one and is enforced immediately.",
  effect = "admin",
  input = s.object {
    agentId = types.path_id,
    allowedIntents = s.array(types.intent_type),
    allowedProtocols = s.array(types.name),
    ttlSeconds = s.integer({ min = 1, max = 2592000 }):optional():describe "Default 3600",
  },
  run = gateway.route "POST /agents/{agentId}/manifest/issue",
}
