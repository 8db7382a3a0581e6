--- Removes the transactions that failed on chain from the platform's positions and escrows. The
--- platform indexes every transaction that is in a block, without reading its error.
local json = require "json"
local outcome = require "outcome"
local records = require "approval.records"

local M = {}

-- For each transaction type: its positionType, the sign of its amount, and the member with its asset.
local POSITION_RULES = {
  stake = { type = "stake", sign = 1, member = "asset", default_asset = "SOL" },
  unstake = { type = "stake", sign = -1, member = "asset", default_asset = "SOL" },
  lend_supply = { type = "lend_supply", sign = 1, member = "mint", default_asset = "unknown" },
  lend_borrow = { type = "lend_borrow", sign = 1, member = "mint", default_asset = "unknown" },
}

-- stylua: ignore
local ESCROW_TYPES = {
  create_escrow = true, accept_escrow = true, release_escrow = true, refund_escrow = true,
  dispute_escrow = true, resolve_dispute = true, create_milestone_escrow = true,
  release_milestone = true, x402_pay = true,
}

--- Returns the first of the named members of the intent that is set, as a string, or nil.
local function get_member(record, ...)
  for _, name in ipairs { ... } do
    if (record.intent[name] or json.null) ~= json.null then
      return tostring(record.intent[name])
    end
  end
end

--- Returns the wallet's indexed records whose type is in `types`, resolved, in order of indexing.
local function fetch_indexed_records(wallet_id, types, ctx)
  local indexed, offset = {}, 0
  repeat
    local page = records.list_from(wallet_id, offset)
    for _, record in ipairs(page) do
      indexed[#indexed + 1] = types[record.type] and record.confirmedAt and record or nil
    end
    offset = offset + #page
  until #page < records.MAX_RECENT_COUNT
  table.sort(indexed, function(left, right)
    return left.confirmedAt < right.confirmedAt
  end)
  return outcome.resolve_all(indexed, ctx)
end

--- Calls `correct(item, valid, failed)` for each item that includes a failed record, and removes the
--- item if that returns false. `valid` and `failed` partition the records that `matches` the item.
local function correct_items(items, types, matches, correct, wallet_id, ctx)
  local indexed = #items > 0 and fetch_indexed_records(wallet_id, types, ctx) or {}
  for index = #items, 1, -1 do
    local item, valid, failed = items[index], {}, {}
    for _, record in ipairs(indexed) do
      -- A later record was indexed after `items` were read.
      if matches(item, record) and record.confirmedAt <= item.updatedAt then
        table.insert(record.status == "failed" and failed or valid, record)
        item.unverified = record.status == outcome.UNKNOWN or record.unverified or item.unverified
      end
    end
    if #failed > 0 and not correct(item, valid, failed) then
      table.remove(items, index)
    end
  end
  return items
end

local function matches_position(position, record)
  local rule = POSITION_RULES[record.type]
  return position.protocol == record.protocol
    and position.positionType == rule.type
    and position.asset == (get_member(record, rule.member) or rule.default_asset)
end

local function correct_position(position, valid, failed)
  local total = tonumber(position.amount)
  for _, record in ipairs(failed) do
    local amount = tonumber(get_member(record, "amount", "lamports", "amountLamports") or 0)
    total = total - POSITION_RULES[record.type].sign * amount
  end
  position.amount = json.encode(math.tointeger(total) or total)
  return #valid > 0 or total ~= 0
end

local function matches_escrow(escrow, record)
  return escrow.escrowId == (get_member(record, "escrowId") or record.walletId .. "-" .. record.id)
end

local function correct_escrow(escrow, valid)
  local latest = valid[#valid]
  if latest then
    escrow.protocol, escrow.state = latest.protocol, latest.type
    escrow.counterparty = get_member(latest, "counterparty") or ""
    escrow.amount = get_member(latest, "amount") or "0"
  end
  return latest ~= nil
end

--- Subtracts each failed transaction's amount. Removes a position that has no other transaction.
---@param positions table[] from the positions route; modified
---@param wallet_id string
---@return table[] positions
function M.correct_positions(positions, wallet_id, ctx)
  return correct_items(
    positions,
    POSITION_RULES,
    matches_position,
    correct_position,
    wallet_id,
    ctx
  )
end

--- Resets each escrow to its latest transaction that did not fail. Removes one that has none.
---@param escrows table[] from the escrows route; modified
---@param wallet_id string
---@return table[] escrows
function M.correct_escrows(escrows, wallet_id, ctx)
  return correct_items(escrows, ESCROW_TYPES, matches_escrow, correct_escrow, wallet_id, ctx)
end

return M
