local gateway = require "gateway"

return {
  description = "List platform agents. Each id is an agentId. budgetLamports omits treasury "
    .. "changes: agent.get has the current budget.",
  effect = "read",
  scope = { filter = { wallet = "walletId", agent = "id" } },
  run = gateway.route("GET /agents", { page = true }),
}
