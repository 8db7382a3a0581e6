local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Get a protocol's capabilities and program ids.",
  effect = "read",
  scope = "none",
  input = s.object { protocol = types.segment },
  run = gateway.route "GET /protocols/{protocol}/capabilities",
}
