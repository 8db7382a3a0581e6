local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Rewrite an intent for another version of a protocol's adapter. Stores nothing.",
  effect = "read",
  scope = "none",
  input = s.object {
    protocol = types.segment,
    fromVersion = types.name,
    toVersion = types.name,
    type = types.name,
    intent = types.open_object,
  },
  run = gateway.route "POST /protocols/{protocol}/migrate-intent",
}
