local gateway = require "gateway"
local s = require "schema"

return {
  description = "Reads, with no Lua state.",
  effect = "read",
  input = s.object { id = s.string() },
  run = gateway.route "GET /things/{id}",
}
