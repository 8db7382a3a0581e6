--- Token amounts as a wallet displays them: a scaled or interest-bearing mint multiplies base units
--- by a factor that depends on the chain's time.
local accounts = require "solana.accounts"
local solana = require "solana"
local types = require "solana.types"

local M = {}

M.CLOCK_SYSVAR = "SysvarC1ock11111111111111111111111111111111"
local CLOCK_BYTES, UNIX_TIMESTAMP_INDEX = 40, 33

---@class solana.Scale
---@field mint solana.Mint
---@field account solana.Account The mint's account
---@field unix_time integer At which the multiplier is evaluated

---@param mint solana.Mint
---@return table?
local function get_scaling_extension(mint)
  local extensions = mint.extensions or {}
  return extensions.interestBearingConfig or extensions.scaledUiAmountConfig
end

--- Returns the Clock sysvar's timestamp, or the local time if the node does not serve the sysvar.
---@param ctx solua.Context
---@param clock? solana.Account
---@return integer
local function fetch_unix_time(ctx, clock)
  clock = clock or solana.accounts({ M.CLOCK_SYSVAR })[1]
  if clock.exists and #clock.data == CLOCK_BYTES then
    return (string.unpack("<i8", clock.data, UNIX_TIMESTAMP_INDEX))
  end
  return math.floor(ctx.now())
end

--- Returns the scale of each mint among `candidates`, by address. Reads the chain's time once, and
--- only if a mint has a scaling extension.
---@param ctx solua.Context
---@param candidates solana.Account[]
---@param clock? solana.Account the Clock sysvar, if it has been fetched
---@return table<string, solana.Scale>
function M.fetch_scales(ctx, candidates, clock)
  local scales, unix_time = {}, nil
  for _, account in ipairs(candidates) do
    local mint = accounts.decode_mint(account)
    if mint then
      unix_time = unix_time or get_scaling_extension(mint) and fetch_unix_time(ctx, clock)
      scales[account.address] = { mint = mint, account = account, unix_time = unix_time or 0 }
    end
  end
  return scales
end

--- Returns the displayed amount and the multiplier, or nil if the mint's multiplier is invalid.
---@param scale solana.Scale
---@param units solua.AmountLike
---@return string? ui_amount
---@return number? multiplier
function M.format_amount(scale, units)
  return solana.format_ui_amount(scale.account.owner, scale.account.data, units, scale.unix_time)
end

--- Returns a sentence if the multiplier is not 1.
---@param scale solana.Scale
---@return string?
function M.describe_multiplier(scale)
  local _, multiplier = M.format_amount(scale, 0)
  if not multiplier then
    return "The mint's multiplier is invalid, so the amount that wallets display is unknown"
  elseif multiplier ~= 1 then
    return ("Wallets display amounts multiplied by %.15g, as the ui fields do"):format(multiplier)
  end
end

--- Sets `uiAmount` on `result`, and `unscaledUiAmount` and `note` if the multiplier is not 1.
---@param result { amount: solua.Amount, [string]: any }
---@param scale solana.Scale
---@return table result
function M.add_ui_amount(result, scale)
  result.uiAmount = M.format_amount(scale, result.amount)
  result.note = M.describe_multiplier(scale)
  result.unscaledUiAmount = result.note and result.amount:format(scale.mint.decimals)
  return result
end

--- Returns the time and value of a scheduled change of multiplier, or nil if there is none.
---@param scale solana.Scale
---@return integer? unix_time
---@return string? multiplier
function M.get_scheduled_change(scale)
  local config = get_scaling_extension(scale.mint) or {}
  local effective_time = config.newMultiplierEffectiveTimestamp
  if config.newMultiplier ~= config.multiplier and effective_time > scale.unix_time then
    return effective_time, config.newMultiplier
  end
end

--- Converts the argument `name`, a displayed amount, to base units. Rounds down.
---@param scale solana.Scale
---@param value any
---@param name string
---@return solua.Amount
function M.read_amount(scale, value, name)
  local account = scale.account
  local ui_units = types.read_amount(value, scale.mint.decimals, name)
  local units = solana.to_base_units(account.owner, account.data, ui_units, scale.unix_time)
  if not M.format_amount(scale, 0) then
    types.raise_invalid(
      "%s cannot be converted to base units: the mint's multiplier is invalid",
      name
    )
  elseif not units then
    types.raise_invalid("%s is too large: it exceeds 2^64 - 1 base units", name)
  elseif units <= 0 and ui_units > 0 then
    types.raise_invalid("%s is less than one base unit at the mint's multiplier", name)
  end
  return units --[[@as solua.Amount]]
end

return M
