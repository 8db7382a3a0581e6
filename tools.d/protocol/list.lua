local gateway = require "gateway"

return {
  description = "List the protocols that transactions can use.",
  effect = "read",
  scope = "none",
  run = gateway.route "GET /protocols",
}
