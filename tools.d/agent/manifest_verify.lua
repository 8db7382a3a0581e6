local gateway = require "gateway"
local ids = require "ids"
local s = require "schema"
local types = require "types"

local manifest = s.object {
  issuer = types.name,
  version = types.name:optional(),
  agentId = types.uuid,
  allowedIntents = s.array(types.intent_type),
  allowedProtocols = s.array(types.name),
  issuedAt = types.time,
  expiresAt = types.time,
  nonce = s.string { min = 8 },
  signature = s.string { min = 16 },
}

return {
  description = "Check a manifest's signature and expiry, but not its agent. The result is in "
    .. "ok.",
  effect = "read",
  scope = { agent = "agentId" },
  input = s.object {
    agentId = types.path_id,
    manifest = manifest:optional():describe "Default: the agent's own, which must exist",
  },
  run = function(args, ctx)
    if not (args.manifest or ids.get_agent(args.agentId, ctx).capabilityManifest) then
      local message = "Agent %s has no manifest: pass manifest, or call agent.manifest_issue"
      ctx.fail(message:format(args.agentId))
    end
    return (gateway.post("/agents/{agentId}/manifest/verify", args))
  end,
}
