local gateway = require "gateway"

return {
  description = "Check every protocol's health. The result is in ok.",
  effect = "read",
  scope = "none",
  run = gateway.route "GET /protocols/health",
}
