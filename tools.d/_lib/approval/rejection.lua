--- Names the caller that rejected a held transaction. The platform's route takes no reason and
--- stores "Rejected by operator" for every caller, so an audit event records the real one.
local authorization = require "authorization"
local gateway = require "gateway"
local log = require "log"

local M = {}

local EVENT_TYPE = "tx_rejected"

--- Only the reject route fails a record directly from `approval_gate`.
local function is_rejected(record)
  local history = type(record) == "table" and record.status == "failed" and record.stageHistory
  return history and #history > 1 and history[#history - 1].status == "approval_gate"
end

local function set_reason(record, reason)
  local history = record.stageHistory or {}
  local last_stage = history[#history] or {}
  record.error, last_stage.note = reason, reason
end

--- Names the current caller in the rejected `record`, and in an audit event.
---@param record table
function M.record_caller(record, ctx)
  set_reason(record, "Rejected by " .. authorization.format_caller(ctx))
  local ok, failure = pcall(gateway.post, "/audit/events", {
    entityType = "transaction",
    entityId = record.id,
    eventType = EVENT_TYPE,
    txId = record.id,
    walletId = record.walletId,
    agentId = record.agentId,
    payload = { caller = ctx.caller.name, role = ctx.caller.role },
  })
  if not ok then
    log.warn("tx_rejected audit event failed", { txId = record.id, error = failure.message })
  end
end

--- Returns the caller of each rejection that matches `filter`, by transaction id.
local function fetch_callers(filter)
  local callers = {}
  for _, event in ipairs(gateway.get("/audit/events", filter)) do
    if event.eventType == EVENT_TYPE then
      callers[event.txId] = { name = event.payload.caller, role = event.payload.role }
    end
  end
  return callers
end

--- Names the recorded caller in each of `records` that was rejected, and returns `records`.
---@param records table[] of one wallet
---@return table[] records
function M.restore_callers(records)
  local rejected = {}
  for _, record in ipairs(records) do
    rejected[#rejected + 1] = is_rejected(record) and record or nil
  end
  if #rejected == 0 then
    return records
  end
  local filter = #rejected == 1 and { txId = rejected[1].id } or { walletId = rejected[1].walletId }
  local ok, callers = pcall(fetch_callers, filter)
  for _, record in ipairs(rejected) do
    local caller = ok and callers[record.id]
    local name = caller and authorization.format_caller { caller = caller }
    set_reason(record, "Rejected by " .. (name or "an unidentified caller"))
  end
  return records
end

--- As `restore_callers`, for one record. Returns `record`.
---@param record table
---@return table record
function M.restore_caller(record)
  return M.restore_callers({ record })[1]
end

return M
