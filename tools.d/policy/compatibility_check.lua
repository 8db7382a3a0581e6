local gateway = require "gateway"
local s = require "schema"

return {
  description = "Check whether the platform supports each rule's type; other fields are not checked. "
    .. "The result is in compatible.",
  effect = "read",
  scope = "none",
  input = s.object { rules = s.array(s.any():with { ["x-verbatim"] = true }) },
  run = gateway.route "POST /policies/compatibility-check",
}
