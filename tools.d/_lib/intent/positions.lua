--- Serves the type `query_positions` from the positions and escrows routes.
---
--- The type must never reach the transaction engine: the record that the engine creates for it
--- contains itself, and the engine then stops saving every wallet's transactions and idempotency
--- keys, with no error.
local M = {}

M.TYPE = "query_positions"

--- Returns the positions and escrows of `wallet_id` where a transaction record has them, in
--- `result`. No record is stored, so there is no `id`.
---@param wallet_id string
---@param protocol string
---@return table
function M.query(wallet_id, protocol, ctx)
  local args = { walletId = wallet_id }
  return {
    walletId = wallet_id,
    type = M.TYPE,
    protocol = protocol,
    status = "confirmed",
    result = { positions = ctx.call("tx.positions", args), escrows = ctx.call("tx.escrows", args) },
  }
end

return M
