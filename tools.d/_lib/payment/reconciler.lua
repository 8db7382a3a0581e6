--- One round of background reconciliation, which `serve` and `stdio` run as an operator.
---
--- Replicas take turns through a lease. Overlapping rounds are harmless, because the journal settles
--- an entry only once.
local absence = require "payment.absence"
local gateway = require "gateway"
local ids = require "ids"
local journal = require "journal"
local json = require "json"
local log = require "log"
local outcome = require "outcome"
local records = require "approval.records"
local settlement = require "payment.settlement"
local solana = require "solana"
local store = require "store"
local time = require "time"

local M = {}

local format_time = settlement.format_time

-- All callers share the gateway's limit of 120 requests a minute.
local MAX_WALLETS_PER_ROUND = 2
local PAGE_SIZE, MAX_PAGES_PER_ROUND = 200, 5
-- The platform's approval period.
local DAY_SECONDS = 24 * 3600
-- So that one jump of the clock cannot end an investigation.
local MIN_CHECK_COUNT = 3
-- Extends the timeout while an outage or concurrent payments prevent the proof that nothing landed.
local OUTAGE_TIMEOUT_FACTOR = 6
local MAX_SIGNATURE_COUNT = 1000

---@class reconciler.Round
---@field now number
---@field interval number seconds between rounds
---@field timeout number SOLUA_RECONCILE_TIMEOUT
---@field ctx solua.Context

local function is_due(entry, round)
  local has_ended = entry.endedAt or entry.deadline < format_time(round.now - round.interval)
  if not entry.intentType then
    -- A tool that recorded an open status completes the entry itself.
    return has_ended
      and (entry.status == "pending" and not entry.endedAt or entry.status == outcome.UNKNOWN)
  end
  local check_after = entry.checkAfter or ""
  return has_ended
    and (
      check_after <= format_time(round.now)
      or check_after > format_time(round.now + round.timeout)
    )
end

--- Returns the due entries, and the cursor at which the next round continues. The longest overdue is
--- first, so that old entries that stay open cannot starve new ones.
local function list_due_entries(cursor, round)
  local due = {}
  for _ = 1, MAX_PAGES_PER_ROUND do
    local page = journal.list { open = true, limit = PAGE_SIZE, cursor = cursor }
    for _, entry in ipairs(page.entries) do
      if is_due(entry, round) then
        due[#due + 1] = entry
      end
    end
    cursor = page.nextCursor
    if not cursor then
      break
    end
  end
  table.sort(due, function(a, b)
    return (a.checkAfter or a.time) < (b.checkAfter or b.time)
  end)
  return due, cursor
end

local function acquire_lease(round)
  local is_acquired = false
  store.update("lease", function(expires_at)
    is_acquired = not expires_at
      or expires_at <= round.now
      or expires_at > round.now + round.timeout
    return is_acquired and round.now + round.interval or expires_at
  end)
  return is_acquired
end

--- Whether `entry` is past the timeout, and its `record` has not changed for `seconds`.
local function is_stale(entry, record, seconds, round)
  local call_threshold = format_time(round.now - (record and round.timeout or seconds))
  return (entry.checkCount or 0) >= MIN_CHECK_COUNT
    and (entry.endedAt or entry.deadline) < call_threshold
    and (not record or (record.updatedAt or entry.time) < format_time(round.now - seconds))
end

--- Only a transfer has an upper bound.
local function settle_at_upper_bound(changes, entry)
  if (changes.status or entry.status) ~= "succeeded" then
    changes.status = outcome.UNKNOWN
  end
  changes.outflow = entry.reserved
  if entry.intentType and not entry.asset then
    changes.outflow, changes.outflowUnknown = {}, true
  end
  return changes
end

--- Whether every transaction of the wallet on chain since `entry` began is in `history`. The platform
--- can lose records in a restart.
local function is_history_complete(entry, wallet_id, history)
  local known = {}
  for _, record in ipairs(history) do
    known[record.signature or ""] = record
  end
  local address = gateway.get("/wallets/{walletId}", { walletId = wallet_id }).publicKey
  local options = { commitment = "confirmed", limit = MAX_SIGNATURE_COUNT }
  local signatures = solana.rpc("getSignaturesForAddress", { address, options })
  for _, item in ipairs(signatures) do
    local record, block_time = known[item.signature], math.type(item.blockTime) and item.blockTime
    -- The list is newest first, so the remaining transactions are also older than `entry`.
    if
      (record and record.confirmedAt or entry.time) < entry.time
      or (block_time and format_time(block_time + absence.MAX_CLOCK_SKEW_SECONDS) < entry.time)
    then
      return true
    elseif not record then
      return false
    end
  end
  return #signatures < MAX_SIGNATURE_COUNT
end

--- Whether `history`, which is oldest first, includes every record since `entry` began.
local function starts_before(history, entry)
  return #history < records.MAX_RECENT_COUNT
    or time.parse(history[1].createdAt) + absence.MAX_CLOCK_SKEW_SECONDS < time.parse(entry.time)
end

--- For an entry with no record. Until the timeout, its request may still be on its way.
local function get_missing_changes(entry, wallet_id, history, round)
  if not is_stale(entry, nil, round.timeout, round) then
    return { status = entry.status == "pending" and outcome.UNKNOWN or nil }
  elseif entry.txId or not starts_before(history, entry) then
    return settle_at_upper_bound({}, entry)
  elseif not is_history_complete(entry, wallet_id, history) then
    -- A concurrent payment is on chain before its record has the signature, so check again.
    local has_expired = is_stale(entry, nil, round.timeout * OUTAGE_TIMEOUT_FACTOR, round)
    return has_expired and settle_at_upper_bound({}, entry) or {}
  end
  return {
    status = "failed",
    reason = "Neither the platform nor the chain has the transaction, so it was not sent",
    resolvedAt = format_time(round.now),
    outflow = {},
  }
end

local function get_record_changes(entry, record, round)
  local changes = settlement.get_late_changes(entry, record, round.ctx)
  local timeout = round.timeout + (outcome.has_ended(record) and 0 or DAY_SECONDS)
  local is_absent = absence.is_proven(record, round.ctx)
  timeout = timeout * (is_absent == nil and OUTAGE_TIMEOUT_FACTOR or 1)
  if is_absent then
    changes.status, changes.outflow, changes.resolvedAt = "failed", {}, format_time(round.now)
    changes.reason = "The transaction's blockhash expired, and it is in no block"
    return changes
  elseif changes.outflow or not is_stale(entry, record, timeout, round) then
    return changes
  elseif record.status == "approval_gate" and not records.may_be_paid(record) then
    changes.status, changes.outflow = "failed", {}
    changes.reason, changes.resolvedAt = "The approval expired", format_time(round.now)
    return changes
  end
  return settle_at_upper_bound(changes, entry)
end

local function save_changes(entry, changes, round)
  local check_count = (entry.checkCount or 0) + 1
  local delay = math.min(round.interval * 2 ^ (check_count - 1), round.timeout / 2)
  local is_open = not changes.outflow
    and (entry.reserved or not (changes.status == "succeeded" or changes.status == "failed"))
  changes.checkCount = is_open and check_count or json.null
  changes.checkAfter = is_open and format_time(round.now + delay) or json.null
  journal.update(entry.id, changes)
end

local function fetch_record(tx_id)
  local ok, result = pcall(gateway.get, "/transactions/{txId}", { txId = tx_id })
  if not ok and result.status ~= 404 then
    error(result)
  end
  return ok and result or nil
end

--- Returns the wallet's id, its recent records, and the record of each entry by the entry's id.
local function fetch_records(entries, ctx)
  local first, matches = entries[1], {}
  if #entries == 1 and first.txId then
    return first.walletId, {}, { [first.id] = fetch_record(first.txId) }
  end
  local wallet_id = first.walletId or ids.get_agent(first.agentId, ctx).walletId
  local history, by_id = records.list_recent(wallet_id), {}
  for index = #history, 1, -1 do
    local record = history[index]
    by_id[record.id], by_id[settlement.get_entry_id(record) or ""] = record, record
  end
  for _, entry in ipairs(entries) do
    matches[entry.id] = by_id[entry.txId or entry.id]
    if entry.txId and not matches[entry.id] and #history == records.MAX_RECENT_COUNT then
      matches[entry.id] = fetch_record(entry.txId)
    end
  end
  return wallet_id, history, matches
end

local function reconcile_wallet(entries, round)
  local is_fetched, wallet_id, history, matches = pcall(fetch_records, entries, round.ctx)
  if is_fetched then
    local found = {}
    for _, record in pairs(matches) do
      found[#found + 1] = record
    end
    outcome.resolve_all(found, round.ctx)
  end
  for _, entry in ipairs(entries) do
    local ok, changes = false, wallet_id
    if is_fetched and matches[entry.id] then
      ok, changes = pcall(get_record_changes, entry, matches[entry.id], round)
    elseif is_fetched then
      ok, changes = pcall(get_missing_changes, entry, wallet_id, history, round)
    end
    if not ok then
      log.debug("reconciliation failed", { journalId = entry.id, error = tostring(changes) })
      -- This outlasts the approval period and a long outage.
      local has_expired = is_stale(entry, nil, round.timeout + 2 * DAY_SECONDS, round)
      changes = has_expired and settle_at_upper_bound({}, entry) or {}
    end
    save_changes(entry, changes, round)
  end
end

---@param args {intervalMs: integer, timeout: number, cursor: string?}
---@return {cursor: string?}
function M.run(args, ctx)
  local round =
    { now = ctx.now(), interval = args.intervalMs / 1000, timeout = args.timeout, ctx = ctx }
  local due, cursor = list_due_entries(args.cursor, round)
  if #due > 0 and not acquire_lease(round) then
    return { cursor = args.cursor }
  end
  local groups, by_wallet = {}, {}
  for _, entry in ipairs(due) do
    local key = entry.walletId or entry.agentId or entry.id
    if not entry.intentType then
      journal.update(entry.id, settle_at_upper_bound({}, entry))
    elseif by_wallet[key] then
      table.insert(by_wallet[key], entry)
    elseif #groups < MAX_WALLETS_PER_ROUND then
      by_wallet[key] = { entry }
      groups[#groups + 1] = by_wallet[key]
    end
  end
  for _, entries in ipairs(groups) do
    reconcile_wallet(entries, round)
  end
  return { cursor = cursor }
end

return M
