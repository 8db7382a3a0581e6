--- The transactions that the platform holds, as inbox items. Their approvalId is their txId.
local gateway = require "gateway"
local inbox = require "approval.inbox"
local journal = require "journal"
local records = require "approval.records"

local M = {}

-- The gateway allows 120 requests a minute by default, and has no route for all wallets' holds.
local WALLETS_PER_PAGE = 24
local MAX_REASON_LOOKUPS = 16

local DEFAULT_REASON = "The platform's policy or risk settings require approval"
local SOL_DECIMALS = 9
local STATUSES = { approval_gate = "pending", confirmed = "succeeded", failed = "failed" }
local TOKENLESS_NAMES = { anonymous = true, cli = true, stdio = true }

--- Returns the journal entry that created `record`, if the caller may read it.
local function find_entry(record)
  local id = (record.intent or {}).soluaId
  local entry = type(id) == "string" and #id == 32 and journal.get(id) or nil
  return entry and (entry.txId or record.id) == record.id and entry or nil
end

local function get_status(record)
  local history = record.stageHistory or {}
  if record.status == "failed" and (history[#history - 1] or {}).status == "approval_gate" then
    return "rejected"
  end
  return STATUSES[record.status]
    or record.status == "outcome_unknown" and record.status
    or "running"
end

-- The record has no reason: only the audit log does.
local function fetch_reason(tx_id)
  local reasons = {}
  for _, event in ipairs((gateway.get("/audit/events", { txId = tx_id }))) do
    if (event.payload or {}).decision == "require_approval" then
      local reason = table.concat(event.payload.reasons, "; ")
      if not reasons[reason] then
        reasons[#reasons + 1], reasons[reason] = reason, true
      end
    end
  end
  return reasons[1] and table.concat(reasons, "; ")
end

local function add_reason(item)
  local ok, reason = pcall(fetch_reason, item.txId)
  item.reason = ok and reason or item.reason
end

local function format_record(record, entry)
  local intent, is_sol = record.intent or {}, record.type == "transfer_sol"
  local amount = intent.lamports or intent.amountLamports or intent.amount or intent.amountRaw
  entry = entry or {}
  return {
    approvalId = record.id,
    source = "platform",
    status = get_status(record),
    caller = entry.caller,
    role = entry.role,
    tool = entry.tool,
    agentId = record.agentId,
    txId = record.id,
    type = record.type,
    walletId = record.walletId,
    asset = entry.asset or is_sol and "SOL" or intent.mint or intent.tokenMint or intent.inputMint,
    amount = entry.amount or amount and tostring(amount),
    decimals = entry.decimals or is_sol and SOL_DECIMALS or nil,
    recipient = entry.recipient or intent.destination or intent.recipient or intent.counterparty,
    intent = record.intent,
    reason = DEFAULT_REASON,
    createdAt = record.createdAt,
    signature = record.signature,
  }
end

--- Returns whether the caller made the request of `item`.
---@param item table
---@param ctx solua.Context
---@return boolean
function M.is_requester(item, ctx)
  return item.caller == ctx.caller.name
    and (item.role == ctx.caller.role or not TOKENLESS_NAMES[item.caller])
end

local function is_visible(item, ctx)
  return ctx.caller.role == "operator" or M.is_requester(item, ctx)
end

--- Returns the item of a transaction that is or was held, or fails the call.
---@param tx_id string
---@param ctx solua.Context
---@param with_reason? boolean
---@return table item
function M.get_item(tx_id, ctx, with_reason)
  local ok, record = pcall(ctx.call, "tx.get", { txId = tx_id })
  if not ok and record.status ~= 404 and record.kind ~= "forbidden" then
    error(record, 0)
  end
  local item = ok and format_record(record, find_entry(record))
  if not (item and is_visible(item, ctx) and records.find_stage(record, "approval_gate")) then
    return inbox.fail_not_found(tx_id, ctx)
  end
  if with_reason then
    add_reason(item)
  end
  return item
end

--- Returns the result of a tool that decided the transaction `tx_id`.
---@param tx_id string
---@param record table from tx.approve or tx.reject
---@param status string
---@return table
function M.format_decision(tx_id, record, status)
  return { approvalId = tx_id, source = "platform", status = status, result = record }
end

--- Returns the held transactions that the caller's journal has, as sets of txIds and walletIds.
local function read_journal(errors)
  local tx_ids, wallet_ids = {}, {}
  for _, entry in ipairs(inbox.list_held_entries(errors)) do
    tx_ids[entry.txId], wallet_ids[entry.walletId] = true, true
  end
  return tx_ids, wallet_ids
end

--- Returns the set of wallets that follow `cursor`, the next cursor, and how many wallets remain.
local function list_wallet_page(cursor)
  local ids, page = {}, {}
  for _, wallet in ipairs((gateway.get "/wallets")) do
    ids[#ids + 1] = wallet.id > (cursor or "") and wallet.id or nil
  end
  table.sort(ids)
  for index = 1, math.min(#ids, WALLETS_PER_PAGE) do
    page[ids[index]] = true
  end
  if #ids <= WALLETS_PER_PAGE then
    return page
  end
  return page, ids[WALLETS_PER_PAGE], #ids - WALLETS_PER_PAGE
end

local function list_wallet_items(wallet_id)
  local pending = gateway.get("/wallets/{walletId}/pending-approvals", { walletId = wallet_id })
  local by_id, items = {}, {}
  for _, record in ipairs(#pending > 0 and records.list_recent(wallet_id) or {}) do
    by_id[record.id] = record
  end
  for _, hold in ipairs(pending) do
    local record = by_id[hold.txId] or gateway.get("/transactions/{txId}", { txId = hold.txId })
    -- The platform keeps the entry of some transactions that have ended.
    if record.status == "approval_gate" then
      items[#items + 1] = format_record(record, find_entry(record))
      items[#items].expiresAt = hold.expiresAt
    end
  end
  return items
end

local function format_error(failure, wallet_id)
  local is_table = type(failure) == "table"
  return {
    walletId = wallet_id,
    kind = is_table and failure.kind or "upstream",
    message = is_table and failure.message or "The gateway's response is malformed",
    retryAfter = is_table and failure.retryAfter or nil,
  }
end

--- Appends one page to `page.approvals` and `page.errors`, and sets `page.nextCursor`. The first
--- page has every hold that solua's journal knows, in any wallet. An operator's pages also search
--- the wallets in turn, for transactions that reached the platform by another path.
---@param page { approvals: table[], errors: table[], nextCursor: string?, remainingWallets: integer? }
---@param cursor? string
---@param ctx solua.Context
function M.append_page(page, cursor, ctx)
  local known_tx_ids, known_wallets = read_journal(page.errors)
  local searched_wallets, wallet_ids = {}, {}
  if ctx.caller.role == "operator" then
    local ok, result, next_cursor, remaining_count = pcall(list_wallet_page, cursor)
    if ok then
      searched_wallets, page.nextCursor, page.remainingWallets =
        result, next_cursor, remaining_count
    else
      table.insert(page.errors, format_error(result))
    end
  end
  for wallet_id in pairs(cursor and {} or known_wallets) do
    wallet_ids[#wallet_ids + 1] = not searched_wallets[wallet_id] and wallet_id or nil
  end
  for wallet_id in pairs(searched_wallets) do
    wallet_ids[#wallet_ids + 1] = wallet_id
  end
  -- The rate limit can end the page early, so the wallets with known holds are first.
  table.sort(wallet_ids, function(a, b)
    if known_wallets[a] ~= known_wallets[b] then
      return known_wallets[a] == true
    end
    return a < b
  end)

  local first_index, rate_limit_failure = #page.approvals + 1, nil
  for _, wallet_id in ipairs(wallet_ids) do
    local ok, result = false, rate_limit_failure
    if not rate_limit_failure then
      ok, result = pcall(list_wallet_items, wallet_id)
    end
    if not ok then
      table.insert(page.errors, format_error(result, wallet_id))
      rate_limit_failure = page.errors[#page.errors].kind == "rate_limited" and result or nil
    end
    for _, item in ipairs(ok and result or {}) do
      local is_known = known_tx_ids[item.txId]
      local is_on_page = is_known and not cursor or not is_known and searched_wallets[wallet_id]
      if is_on_page and is_visible(item, ctx) then
        table.insert(page.approvals, item)
      end
    end
  end
  local lookup_count = rate_limit_failure and 0 or MAX_REASON_LOOKUPS
  for index = first_index, math.min(#page.approvals, first_index + lookup_count - 1) do
    add_reason(page.approvals[index])
  end
end

return M
