local s = require "schema"
local store = require "store"

return {
  description = "Writes through another tool, and checks that a stored value is unchanged.",
  input = s.object { id = s.string() },
  run = function(args, ctx)
    store.set(args.id, args.id, { ttl = 30 })
    local result = ctx.call("soak.route_write", args)
    assert(store.get(args.id) == args.id, "the store lost a value")
    return result
  end,
}
