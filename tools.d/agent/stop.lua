local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Stop an agent's scheduler. This clears a pause, and agent.execute still works: to "
    .. "block spending, use agent.pause.",
  effect = "admin",
  input = s.object { agentId = types.path_id },
  run = gateway.route("POST /agents/{agentId}/stop", { body = false }),
}
