local autonomy = require "autonomy"
local gateway = require "gateway"
local s = require "schema"
local types = require "types"

local start_agent = gateway.route("POST /agents/{agentId}/start", { body = false })

return {
  description = "Start an agent's scheduler, which runs its autonomy. Clears a pause.",
  effect = "admin",
  input = s.object { agentId = types.path_id },
  run = function(args, ctx)
    autonomy.check_stored(args.agentId, ctx)
    return (start_agent(args))
  end,
}
