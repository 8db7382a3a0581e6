local autonomy = require "autonomy"
local gateway = require "gateway"
local s = require "schema"
local types = require "types"

local resume_agent = gateway.route("POST /agents/{agentId}/resume", { body = false })

return {
  description = "Resume a paused agent and start its scheduler.",
  effect = "admin",
  input = s.object { agentId = types.path_id },
  run = function(args, ctx)
    autonomy.check_stored(args.agentId, ctx)
    return (resume_agent(args))
  end,
}
