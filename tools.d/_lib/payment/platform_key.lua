--- Maps a caller's idempotency key to the platform's keys, which all of its clients share.
local codec = require "codec"
local records = require "approval.records"
local settlement = require "payment.settlement"
local store = require "store"

local M = {}

local INDEX_TTL_SECONDS, FAILURE_TTL_SECONDS = 3600, 60

local function compute_hash(text)
  return codec.hex_encode(codec.sha256(text))
end

local function format_index_item(key)
  return compute_hash(key):sub(1, 16) .. " "
end

--- Returns the hashes of the wallet's keys that have no journal entry. Raises if it cannot list all.
local function build_index(wallet_id)
  local items, offset = {}, 0
  repeat
    local page = records.list_from(wallet_id, offset)
    for _, record in ipairs(page) do
      if type(record.idempotencyKey) == "string" and not settlement.get_entry_id(record) then
        items[#items + 1] = format_index_item(record.idempotencyKey)
      end
    end
    offset = offset + #page
  until #page < records.MAX_RECENT_COUNT
  return table.concat(items)
end

--- Returns the key to send: `key` in the caller's namespace. If the wallet may have paid with `key`
--- outside the journal, it is `key` itself, so that the platform replays that payment.
---@param key string
---@param wallet_id string
---@return string
function M.get_key(key, wallet_id, ctx)
  local store_key = "keys:" .. wallet_id
  local index = store.get(store_key)
  if index == nil then
    local ok, result = pcall(build_index, wallet_id)
    index = ok and result
    store.set(store_key, index, { ttl = ok and INDEX_TTL_SECONDS or FAILURE_TTL_SECONDS })
  end
  if not index or index:find(format_index_item(key), 1, true) then
    return key
  end
  return "solua:" .. compute_hash(ctx.caller.name .. "\n" .. key)
end

return M
