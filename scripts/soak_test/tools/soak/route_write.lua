local gateway = require "gateway"
local s = require "schema"

return {
  description = "Writes, with no Lua state.",
  input = s.object { id = s.string() },
  run = gateway.route "POST /things/{id}",
}
