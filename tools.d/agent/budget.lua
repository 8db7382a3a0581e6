local gateway = require "gateway"
local ids = require "ids"
local s = require "schema"
local types = require "types"

return {
  description = "Get an agent's daily budget and today's spending, in lamports. Null means no "
    .. "limit.",
  effect = "read",
  scope = { agent = "agentId" },
  input = s.object { agentId = types.path_id },
  run = ids.check_if_empty(gateway.route "GET /agents/{agentId}/budget"),
}
