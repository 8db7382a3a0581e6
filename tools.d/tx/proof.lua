local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Get the hashes that prove a transaction's execution, once it has ended.",
  effect = "read",
  scope = { transaction = "txId" },
  input = s.object { txId = types.path_id },
  run = gateway.route "GET /transactions/{txId}/proof",
}
