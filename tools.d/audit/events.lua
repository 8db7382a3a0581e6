local gateway = require "gateway"
local ids = require "ids"
local s = require "schema"
local types = require "types"

return {
  description = "List the audit events that match every filter. The log is long: filter it, "
    .. "or set a limit.",
  effect = "read",
  scope = {
    wallet = "walletId",
    agent = "agentId",
    transaction = "txId",
    filter = { wallet = "walletId" },
  },
  input = s.object {
    txId = types.filter,
    agentId = types.filter,
    walletId = types.filter,
    protocol = types.filter,
    escrowId = types.filter,
    limit = types.limit,
    offset = types.offset,
  },
  run = ids.check_if_empty(gateway.route("GET /audit/events", {
    page = true,
    query = { "txId", "agentId", "walletId", "protocol", "escrowId" },
  })),
}
