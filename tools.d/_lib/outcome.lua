--- Resolves the status of a platform transaction record against the chain.
---
--- The platform reports `failed` also for a transaction that landed, and `confirmed` also for one
--- that failed on chain. The runtime marks the records that show signs of either with the status
--- `outcome_unknown`. A missing transaction never proves a failure, because SOLANA_RPC_URL may
--- serve another cluster than the platform's.
local codec = require "codec"
local json = require "json"
local platform_cluster = require "platform_cluster"
local solana = require "solana"
local status = require "solana.status"

local M = {}

M.UNKNOWN = "outcome_unknown"

local SUCCESS_STATUSES = { confirmed = true, finalized = true }
local MAX_LOOKUP_SECONDS, POLL_SECONDS = 3, 0.4
-- How long a node may be behind the platform's.
local MAX_LAG_SECONDS = 60
-- The limit of getSignatureStatuses.
local MAX_BATCH_SIZE = 256
-- Above any fee that the platform pays, so a larger loss cannot be a failed transaction's fee.
local MAX_FEE_LAMPORTS = 1000000
-- For a record with no feeLamports: five times the platform's default maximum.
local DEFAULT_FEE_LAMPORTS = 200000
-- The same code in the System and Token programs.
local INSUFFICIENT_FUNDS_CODE = 1

--- Returns whether the platform has stopped processing `record`.
---@param record table
---@return boolean
function M.has_ended(record)
  return record.status == "confirmed" or record.status == "failed" or record.status == M.UNKNOWN
end

--- Returns a readable reason for `err`, a node's TransactionError for `record`.
---@param record table
---@param err any
---@return string
local function explain_error(record, err)
  local bytes = record.unsignedTransaction and codec.base64_decode(record.unsignedTransaction)
  local ok, explanation = pcall(solana.explain_error, err, nil, bytes)
  explanation = ok and explanation or solana.explain_error(err)
  local is_transfer = record.type == "transfer_sol" or record.type == "transfer_spl"
  if is_transfer and explanation.code == INSUFFICIENT_FUNDS_CODE then
    return "The wallet has insufficient funds for the amount, the fee and any rent"
  end
  return explanation.message
end

--- Returns a readable reason if `record.error` is a TransactionError as JSON, or nil.
---@param record table
---@return string?
function M.explain_simulation_error(record)
  local ok, reason = pcall(function()
    return explain_error(record, json.decode(record.error))
  end)
  return ok and reason or nil
end

--- Whether the wallet lost the amount, and more than `max_fee`, which a failed transaction costs.
local function has_paid_by_balance(record, max_fee)
  local delta = record.deltaGuard or {}
  local expected, observed = delta.expectedLamportsDelta, delta.observedLamportsDelta
  return math.type(expected) ~= nil
    and math.type(observed) ~= nil
    and expected < -max_fee
    and observed <= expected
end

local function needs_lookup(record)
  if type(record.signature) ~= "string" or record.signatureIsTransactionId == false then
    return false
  end
  return record.status == M.UNKNOWN
    or (record.status == "confirmed" and not has_paid_by_balance(record, MAX_FEE_LAMPORTS))
end

--- Returns how many times the platform began to submit `record`.
---@param record table
---@return integer
function M.count_submissions(record)
  local count = 0
  for _, stage in ipairs(record.stageHistory or {}) do
    count = count + (stage.status == "submitting" and 1 or 0)
  end
  return count
end

--- Returns whether `entry`, the node's status of `record`, is a confirmed result.
local function apply_status(record, entry)
  local chain_status = entry ~= json.null
    and status.format_status(record.signature, entry, "processed").status
  if chain_status == "failed" then
    local reason = explain_error(record, entry.err)
    record.platformStatus = record.platformStatus or record.status
    -- The record keeps only its last signature, and an earlier submission may have landed.
    record.status = M.count_submissions(record) > 1 and M.UNKNOWN or "failed"
    record.chainStatus, record.error = chain_status, reason
  elseif record.status == M.UNKNOWN and SUCCESS_STATUSES[chain_status] then
    record.platformError, record.error = record.error, nil
    record.status, record.chainStatus = "confirmed", chain_status
  end
  return chain_status == "failed" or SUCCESS_STATUSES[chain_status] == true
end

--- Applies the chain's results to `records`, and returns the confirmed ones with no evidence.
local function apply_statuses(records, reserved_seconds, ctx)
  local unverified, evidence = {}, nil
  for first = 1, #records, MAX_BATCH_SIZE do
    local batch, signatures =
      table.move(records, first, math.min(first + MAX_BATCH_SIZE - 1, #records), 1, {}), {}
    for index, record in ipairs(batch) do
      signatures[index] = record.signature
    end
    local timeout = ctx.remaining() - reserved_seconds
    local is_fetched, statuses = pcall(platform_cluster.fetch_statuses, signatures, timeout)
    for index, record in ipairs(batch) do
      -- A malformed entry is no result.
      local ok, has_result = pcall(function()
        return is_fetched and apply_status(record, statuses.value[index])
      end)
      if ok and has_result then
        evidence = evidence or record.signature
      elseif
        record.status == "confirmed"
        and not has_paid_by_balance(record, record.feeLamports or DEFAULT_FEE_LAMPORTS)
      then
        unverified[#unverified + 1] = record
      end
    end
  end
  if evidence then
    platform_cluster.save_evidence(evidence, ctx)
  end
  return unverified
end

--- Marks `unverified`, confirmed records for which the chain has no result. On another cluster no
--- result can exist, so there the platform's status stays.
local function mark_unverified(unverified, reserved_seconds, ctx)
  local is_served = platform_cluster.is_served(ctx.remaining() - reserved_seconds)
  local lag_threshold = solana.format_time(math.max(0, ctx.now() - MAX_LAG_SECONDS))
  while
    is_served
    and unverified[1]
    and (unverified[1].confirmedAt or "") > lag_threshold
    and ctx.remaining() - reserved_seconds > POLL_SECONDS
    and pcall(ctx.sleep, POLL_SECONDS)
  do
    unverified = apply_statuses(unverified, reserved_seconds, ctx)
  end
  for _, record in ipairs(unverified) do
    record.unverified = true
    if is_served then
      record.platformStatus, record.status = record.status, M.UNKNOWN
    end
  end
end

--- Sets each record's `status` to the chain's result if there is one, and returns `records`. A
--- changed record has the platform's value in `platformStatus`, and the chain's in `chainStatus`.
--- A confirmed record with no evidence of success has `unverified`.
---@param records table[] oldest first; the newest are resolved first
---@param ctx solua.Context
---@return table[] records
function M.resolve_all(records, ctx)
  local unresolved = {}
  for index = #records, 1, -1 do
    if type(records[index]) == "table" and needs_lookup(records[index]) then
      unresolved[#unresolved + 1] = records[index]
    end
  end
  -- A slow node must not turn a known result into a timeout.
  local reserved_seconds = math.max(ctx.remaining() - MAX_LOOKUP_SECONDS, ctx.remaining() / 2)
  local unverified = apply_statuses(unresolved, reserved_seconds, ctx)
  if #unverified > 0 then
    mark_unverified(unverified, reserved_seconds, ctx)
  end
  return records
end

--- As `resolve_all`, for one record. Returns `record`.
---@param record table
---@param ctx solua.Context
---@return table record
function M.resolve(record, ctx)
  return M.resolve_all({ record }, ctx)[1]
end

return M
