local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Get the state of an agent's autonomous steps and rules.",
  effect = "read",
  scope = { agent = "agentId" },
  input = s.object { agentId = types.path_id },
  run = gateway.route "GET /agents/{agentId}/autonomy/state",
}
