--- Detects a reused idempotency key. The gateway returns its first record for any request body.
local semantics = require "intent.semantics"

local M = {}

local function find_first_difference(args, record)
  for _, name in ipairs { "walletId", "type", "protocol" } do
    if args[name] ~= record[name] then
      return name
    end
  end
  return not semantics.is_equivalent(args.intent, record.intent) and "intent" or nil
end

--- Fails if `record` is the replayed record of a request other than `args`.
---@param args table the body sent to create a transaction
---@param record table
---@param ctx solua.Context
function M.check_replay(args, record, ctx)
  local difference = record.idempotentReplay and find_first_difference(args, record)
  if difference then
    local message = "idempotencyKey was already used for transaction %s (%s), with a different %s; "
      .. "nothing was sent: use a new key for a new transaction"
    ctx.fail(message:format(record.id, record.status, difference))
  end
end

return M
