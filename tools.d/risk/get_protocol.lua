local gateway = require "gateway"
local ids = require "ids"
local s = require "schema"
local types = require "types"

return {
  description = "Get a protocol's risk limits.",
  effect = "read",
  scope = "none",
  input = s.object { protocol = types.segment },
  run = function(args, ctx)
    ids.check_exists("protocol", args.protocol, ctx)
    return (gateway.get("/risk/protocols/{protocol}", args))
  end,
}
