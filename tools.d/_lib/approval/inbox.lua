--- What the approval tools share: the id of an item, and its form for a call that solua holds.
local journal = require "journal"
local s = require "schema"

local M = {}

local MAX_JOURNAL_PAGES = 10
local PAYMENT_FIELDS = { "walletId", "asset", "amount", "decimals", "recipient" }

M.approval_id = s.string():with {
  pattern = "^[0-9A-Za-z-]{1,64}$",
  ["x-message"] = "must be an approvalId from approval.list",
}

--- Returns whether `id` names a call that solua holds. Any other is a txId of the platform.
---@param id string
---@return boolean
function M.is_held_call(id)
  return #id == 32 and not id:find "%X"
end

--- Returns `record` as an inbox item, with its payment's fields at the top level.
---@param record solua.Approval
---@return table item
function M.format_call(record)
  local item = record --[[@as table]]
  item.source = "solua"
  for _, name in ipairs(PAYMENT_FIELDS) do
    item[name] = (record.details or {})[name]
  end
  return item
end

--- Returns the caller's journal entries of transactions that the platform holds, newest first.
---@param errors table[] Gets an item if there are more than were read
---@return journal.Entry[]
function M.list_held_entries(errors)
  local entries, cursor = {}, nil
  for _ = 1, MAX_JOURNAL_PAGES do
    local page = journal.list { status = "awaiting_approval", limit = 200, cursor = cursor }
    for _, entry in ipairs(page.entries) do
      entries[#entries + 1] = entry.txId and entry.walletId and entry or nil
    end
    cursor = page.nextCursor
    if type(cursor) ~= "string" then
      return entries
    end
  end
  errors[#errors + 1] = { kind = "limit", message = "The journal has more holds than were read" }
  return entries
end

--- Appends an item for each transaction that the journal records as held by the platform.
---@param page { approvals: table[], errors: table[] }
function M.append_journal_holds(page)
  local oldest_by_tx_id = {}
  for _, entry in ipairs(M.list_held_entries(page.errors)) do
    oldest_by_tx_id[entry.txId] = entry
  end
  for tx_id, entry in pairs(oldest_by_tx_id) do
    local item = { approvalId = tx_id, source = "platform", status = "pending" }
    item.txId, item.type, item.createdAt = tx_id, entry.intentType, entry.time
    for _, name in ipairs { "caller", "role", "tool", "agentId", table.unpack(PAYMENT_FIELDS) } do
      item[name] = entry[name]
    end
    table.insert(page.approvals, item)
  end
end

--- Fails the call, in the same way for an unknown `id` as for another caller's.
---@param id string
---@param ctx solua.Context
function M.fail_not_found(id, ctx)
  return ctx.fail("No approval has the approvalId " .. id)
end

return M
