--- Proves that a submitted transaction is in no block, and can no longer land.
---
--- A node also has no status for a transaction on another cluster, in a block that it has not
--- reached, or in a gap of its ledger. Each of those is excluded here.
local gateway = require "gateway"
local json = require "json"
local outcome = require "outcome"
local platform_cluster = require "platform_cluster"
local records = require "approval.records"
local solana = require "solana"
local time = require "time"

local M = {}

--- The maximum difference between the platform's clock and a block's time.
M.MAX_CLOCK_SKEW_SECONDS = 300

-- Lower bounds the slot time. The block times verify the range that results.
local MIN_SLOT_SECONDS = 0.15
local MAX_SLOT_COUNT, MAX_SIGNATURE_COUNT = 100000, 1000
local FINALIZED = { commitment = "finalized" }

local function fetch_block(slot)
  local options = { commitment = "finalized", transactionDetails = "none", rewards = false }
  options.maxSupportedTransactionVersion = 1
  return solana.rpc("getBlock", { slot, options })
end

--- Whether the node has another of the platform's transactions.
local function is_platform_cluster(record)
  local signatures = { platform_cluster.get_evidence() }
  local history = records.list_recent(record.walletId)
  for index = #history, 1, -1 do
    if history[index].status == "confirmed" and type(history[index].signature) == "string" then
      signatures[#signatures + 1] = history[index].signature
      break
    end
  end
  for _, entry in
    ipairs(#signatures > 0 and platform_cluster.fetch_statuses(signatures).value or {})
  do
    if entry ~= json.null then
      return true
    end
  end
  return false
end

--- Returns the first and last slot of a range of finalized blocks that begins before `start_time`,
--- ends after the last stage of `record`, and has no gap in the node's ledger. Otherwise returns nil.
local function find_complete_range(record, start_time, ctx)
  local end_slot = solana.rpc("getSlot", { FINALIZED })
  local seconds = ctx.now() - start_time + M.MAX_CLOCK_SKEW_SECONDS
  local slot_count = math.min(math.ceil(seconds / MIN_SLOT_SECONDS), MAX_SLOT_COUNT)
  local start_slot = math.max(end_slot - slot_count, solana.rpc "minimumLedgerSlot")
  local slots = solana.rpc("getBlocks", { start_slot, end_slot, FINALIZED })
  local first, last = fetch_block(slots[1]), fetch_block(slots[#slots])
  if
    last.blockHeight - first.blockHeight + 1 == #slots
    and first.blockTime + M.MAX_CLOCK_SKEW_SECONDS < start_time
    and last.blockTime - M.MAX_CLOCK_SKEW_SECONDS > time.parse(record.updatedAt)
  then
    return slots[1], slots[#slots]
  end
end

--- Whether the wallet's history back to `first_slot` lacks the signature of `record`. Unlike
--- getSignatureStatuses, this method reports a storage error as an error.
local function is_absent_from_history(record, first_slot, last_slot)
  local address = gateway.get("/wallets/{walletId}", { walletId = record.walletId }).publicKey
  local options =
    { commitment = "finalized", limit = MAX_SIGNATURE_COUNT, minContextSlot = last_slot }
  local items = solana.rpc("getSignaturesForAddress", { address, options })
  for _, item in ipairs(items) do
    if item.signature == record.signature then
      return false
    end
  end
  return #items < MAX_SIGNATURE_COUNT or items[#items].slot < first_slot
end

local function verify_absence(record, ctx)
  local blockhash = records.get_blockhash(record)
  if
    not blockhash
    or ctx.now() - M.MAX_CLOCK_SKEW_SECONDS < time.parse(record.updatedAt)
    or not is_platform_cluster(record)
  then
    return false
  end
  local signing = assert(records.find_stage(record, "signing"))
  local first_slot, last_slot = find_complete_range(record, time.parse(signing.at), ctx)
  if not first_slot then
    return false
  end
  local options = { commitment = "finalized", minContextSlot = last_slot }
  local validity = solana.rpc("isBlockhashValid", { blockhash, options })
  local statuses = platform_cluster.fetch_statuses { record.signature }
  return validity.value == false
    and statuses.value[1] == json.null
    and statuses.context.slot >= validity.context.slot
    and is_absent_from_history(record, first_slot, validity.context.slot)
end

local TRANSIENT_KINDS = { unreachable = true, timeout = true, rate_limited = true, busy = true }

--- Returns whether the only submission of `record` certainly never lands. Returns nil if an
--- upstream is temporarily unavailable.
---@param record table after `outcome.resolve`
---@return boolean?
function M.is_proven(record, ctx)
  -- A record has only its last signature, and the platform sets `confirmedAt` once one is in a block.
  if
    record.status ~= outcome.UNKNOWN
    or record.confirmedAt
    or record.signatureIsTransactionId == false
    or outcome.count_submissions(record) ~= 1
  then
    return false
  end
  local ok, result = pcall(verify_absence, record, ctx)
  if
    not ok and TRANSIENT_KINDS[
      (result --[[@as solua.Failure]]).kind
    ]
  then
    return nil
  end
  return ok and result
end

return M
