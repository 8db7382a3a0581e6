--- The time range and the amount formatting that the journal tools share.
local amount = require "amount"
local s = require "schema"
local time = require "time"

local M = {}

M.DAY_MS = 86400000

local SOL_DECIMALS = 9
local TIME_FORMAT = "a UTC date (2026-03-01) or an RFC 3339 time (2026-03-01T10:00:00Z)"

M.caller = s.string({ min = 1 }):optional():describe "Below operator, only your own name"
M.since = s.string():trim():optional():describe "A UTC date (2026-03-01) or an RFC 3339 time"
M["until"] = s.string():trim():optional():describe "As since. A date is inclusive, a time exclusive"

--- Returns the Unix milliseconds of the RFC 3339 time `text`, rounded up, or nil.
local function parse_time(text)
  -- The fraction is read separately, because a float does not preserve its digits.
  local head, fraction, zone = text:match "^([^.]*:%d%d:%d%d)%.(%d+)([Zz+-].*)$"
  local ok, seconds = pcall(time.parse, head and head .. zone or text)
  fraction = (fraction or "") .. "000"
  return ok
      and seconds * 1000 + tonumber(fraction:sub(1, 3)) + (fraction:find("[1-9]", 4) and 1 or 0)
    or nil
end

local function read_bound(args, name, ctx)
  local text = args[name]
  if not text then
    return nil
  end
  local date_ms = parse_time(text .. "T00:00:00Z")
  local time_ms = date_ms and date_ms + (name == "until" and M.DAY_MS or 0) or parse_time(text)
  return math.max(time_ms or ctx.fail(("%s must be %s"):format(name, TIME_FORMAT)), 0)
end

--- Converts `args.since` and `args.until` to Unix milliseconds, inclusive and exclusive.
---@param args table
---@param ctx solua.Context
---@return integer? since_ms
---@return integer? until_ms
function M.read_range(args, ctx)
  local since_ms, until_ms = read_bound(args, "since", ctx), read_bound(args, "until", ctx)
  if since_ms and until_ms and since_ms >= until_ms then
    ctx.fail(("since (%s) must be before until (%s)"):format(args.since, args["until"]))
  end
  return since_ms, until_ms
end

--- Returns `units` in whole tokens, or nil if it is not an amount or `decimals` is unknown.
---@param units any
---@param asset string?
---@param decimals any
---@return string?
function M.format_units(units, asset, decimals)
  local ok, text = pcall(function()
    return amount.of(units):format(asset == "SOL" and SOL_DECIMALS or decimals)
  end)
  return ok and text or nil
end

local function format_assets(units_by_asset, entry)
  local formatted = {}
  for asset, units in pairs(units_by_asset or {}) do
    formatted[asset] = M.format_units(units, asset, asset == entry.asset and entry.decimals or nil)
  end
  return next(formatted) and formatted
end

--- Adds `uiAmount`, `uiReserved` and `uiOutflow` to `entry`, in whole tokens.
---@param entry table
---@return table entry
function M.add_ui_amounts(entry)
  entry.uiAmount = entry.amount and M.format_units(entry.amount, entry.asset, entry.decimals)
  entry.uiReserved = format_assets(entry.reserved, entry)
  entry.uiOutflow = format_assets(entry.outflow, entry)
  return entry
end

return M
