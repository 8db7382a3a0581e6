local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Get the version of a protocol's adapter.",
  effect = "read",
  scope = "none",
  input = s.object { protocol = types.segment },
  run = gateway.route "GET /protocols/{protocol}/version",
}
