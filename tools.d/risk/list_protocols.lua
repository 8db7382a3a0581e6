local gateway = require "gateway"

return {
  description = "List the risk limits of each protocol used so far.",
  effect = "read",
  scope = "none",
  run = gateway.route "GET /risk/protocols",
}
