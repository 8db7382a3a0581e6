local gateway = require "gateway"

return {
  description = "Get the platform's counters.",
  effect = "read",
  scope = "all",
  run = gateway.route "GET /metrics",
}
