local gateway = require "gateway"
local outcome = require "outcome"
local rejection = require "approval.rejection"
local s = require "schema"
local types = require "types"

return {
  description = "Get a transaction's record. Its status ends as confirmed; as failed, with an "
    .. "error; or as outcome_unknown: it may be paid, so check again and do not pay again.",
  effect = "read",
  scope = { transaction = "txId" },
  input = s.object { txId = types.path_id },
  run = function(args, ctx)
    return rejection.restore_caller(
      outcome.resolve((gateway.get("/transactions/{txId}", args)), ctx)
    )
  end,
}
