local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Check a protocol's adapter against a version.",
  effect = "read",
  scope = "none",
  input = s.object {
    protocol = types.segment,
    targetVersion = types.name,
  },
  run = gateway.route "POST /protocols/{protocol}/compatibility-check",
}
