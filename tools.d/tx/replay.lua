local gateway = require "gateway"
local s = require "schema"
local types = require "types"

return {
  description = "Get the data to replay a transaction deterministically. Executes nothing.",
  effect = "read",
  scope = { transaction = "txId" },
  input = s.object { txId = types.path_id },
  run = gateway.route "GET /transactions/{txId}/replay",
}
