local gateway = require "gateway"

return {
  description = "Get the failures and latency that the platform injects for testing.",
  effect = "read",
  scope = "none",
  run = gateway.route "GET /chaos",
}
