local gateway = require "gateway"
local ids = require "ids"
local s = require "schema"
local types = require "types"

return {
  description = "List an agent's last 500 paper trades.",
  effect = "read",
  scope = { agent = "agentId" },
  input = s.object { agentId = types.path_id, limit = types.limit, offset = types.offset },
  run = ids.check_if_empty(gateway.route("GET /strategy/paper/{agentId}", { page = true })),
}
