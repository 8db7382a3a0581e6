--- Describes how a mint's extensions affect holding and transferring the token.
local accounts = require "solana.accounts"
local amount = require "amount"
local json = require "json"
local rpc = require "solana.rpc"
local scaling = require "solana.scale"
local solana = require "solana"

local M = {}

local EPOCH = rpc.open_object { epoch = rpc.u64 }

local MAX_BLOCK_TIME = 253402300799

--- Whether `authority` is set to an address that can sign.
---@param authority any
---@return boolean
local function can_sign(authority)
  return type(authority) == "string" and not accounts.is_reserved_address(authority)
end

--- Returns nil if `fee` charges nothing.
---@param fee { transferFeeBasisPoints: integer, maximumFee: string }
---@param scale solana.Scale
---@return string?
local function format_fee(fee, scale)
  if fee.transferFeeBasisPoints > 0 and fee.maximumFee ~= "0" then
    local percent = amount.of(fee.transferFeeBasisPoints):format(2)
    local maximum = scaling.format_amount(scale, fee.maximumFee) or fee.maximumFee .. " base units"
    return ("%s%% (at most %s)"):format(percent, maximum)
  end
end

---@param config table the transferFeeConfig extension
---@param scale solana.Scale
---@return string?
local function describe_fee(config, scale)
  local prefix = "Less arrives than is sent: each transfer pays a fee of "
  local epoch = config.newerTransferFee.epoch
  local older = format_fee(config.olderTransferFee, scale)
  local newer = format_fee(config.newerTransferFee, scale)
  if older == newer or rpc.call("getEpochInfo", { rpc.CONFIRMED }, EPOCH).epoch >= epoch then
    return newer and prefix .. newer
  elseif not older then
    return ("Transfers are free until epoch %s, and then pay %s"):format(epoch, newer)
  end
  return ("%s%s, and from epoch %s of %s"):format(prefix, older, epoch, newer or "0%")
end

---@param scale solana.Scale
---@return string?
local function describe_scheduled_change(scale)
  local unix_time, multiplier = scaling.get_scheduled_change(scale)
  if unix_time and unix_time <= MAX_BLOCK_TIME then
    local time = solana.format_time(unix_time)
    return ("From %s, wallets display amounts multiplied by %s"):format(time, multiplier)
  end
end

-- Each function returns a message, or nothing if the extension has no effect with its values.
---@type { [1]: string, [2]: fun(fields: table, scale: solana.Scale): string|false|nil }[]
local EFFECTS = {
  { "transferFeeConfig", describe_fee },
  {
    "nonTransferable",
    function()
      return "It cannot be transferred"
    end,
  },
  {
    "pausableConfig",
    function(config)
      return config.paused and "Transfers are paused"
        or can_sign(config.authority) and config.authority .. " can pause all transfers"
    end,
  },
  {
    "defaultAccountState",
    function(config, scale)
      local duration = can_sign(scale.mint.freezeAuthority) and "until it is thawed"
        or "permanently"
      return config.accountState == "frozen" and "A new token account is frozen " .. duration
    end,
  },
  {
    "permanentDelegate",
    function(config, scale)
      local action = scale.mint.extensions.nonTransferable and "burn" or "move or burn"
      local condition = (scale.mint.extensions.pausableConfig or {}).paused and " once unpaused"
      return can_sign(config.delegate)
        and ("%s can %s anyone's tokens%s"):format(config.delegate, action, condition or "")
    end,
  },
  {
    "transferHook",
    function(hook)
      return rpc.null_to_nil(hook.programId)
        and ("Each transfer calls the program %s, which may refuse it"):format(hook.programId)
    end,
  },
}

---@param scale solana.Scale
---@return string[] messages
function M.list_transfer_effects(scale)
  local mint = scale.mint
  local messages = json.array()
  for _, effect in ipairs(EFFECTS) do
    local fields = mint.extensions and mint.extensions[effect[1]]
    if fields and fields.data then
      messages[#messages + 1] = ("Its %s extension could not be read"):format(effect[1])
    elseif fields then
      messages[#messages + 1] = effect[2](fields, scale) or nil
    end
  end
  for name in pairs(mint.extensions or {}) do
    if name:match "^unknown" then
      messages[#messages + 1] = "It has an extension that is too new for us to know its effect"
      break
    end
  end
  if can_sign(mint.freezeAuthority) then
    messages[#messages + 1] = mint.freezeAuthority .. " can freeze any token account"
  end
  messages[#messages + 1] = scaling.describe_multiplier(scale)
  messages[#messages + 1] = describe_scheduled_change(scale)
  return messages
end

--- Formats a token account for a listing. `scale` is nil if the mint is closed.
---@param token solana.TokenAccount
---@param scale solana.Scale?
---@return table
function M.format_token_account(token, scale)
  local result = {
    address = token.address,
    mint = token.mint,
    programId = token.programId,
    amount = token.amount,
    decimals = scale and scale.mint.decimals,
    frozen = token.frozen or nil,
    delegate = token.delegate,
    delegatedAmount = token.delegatedAmount,
  }
  return scale and scaling.add_ui_amount(result, scale) or result
end

return M
