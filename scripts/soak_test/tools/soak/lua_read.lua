local gateway = require "gateway"
local s = require "schema"

return {
  description = "Sends two concurrent reads. Fails if state leaks from a reload or another call.",
  effect = "read",
  input = s.object { id = s.string() },
  run = function(args)
    local revision = require "revision"
    assert(revision.caller == nil, "module state leaked from another call")
    revision.caller = args.id
    local request = { path = "/things/{id}", args = args }
    local responses = gateway.all { request, request }
    assert(revision.number == require "revision_copy", "modules are from different revisions")
    return responses[1].data or responses[2].data or error(responses[1].error)
  end,
}
