--- Reads stake accounts.
local amount = require "amount"
local codec = require "codec"
local rpc = require "solana.rpc"
local s = require "schema"
local solana = require "solana"
local types = require "solana.types"

local M = {}

--- The epoch of an event that is not scheduled.
local NEVER = "18446744073709551615"

M.ACCOUNT_BYTES = 200
M.address = types.address:describe "A stake account's address, from solana.stake_accounts"

--- The schema of an account in base64, and the request for the epoch, for `rpc.call_batch`.
M.ACCOUNT = rpc.open_object {
  lamports = rpc.u64,
  owner = s.string(),
  data = s.array(s.string(), { min = 1 }),
}
M.EPOCH_REQUEST = { "getEpochInfo", { rpc.CONFIRMED }, rpc.open_object { epoch = rpc.u64 } }

--- Returns the request for the account at `address`, the argument `name`, for `rpc.call_batch`.
---@param address string
---@param name string
---@return table
function M.build_account_request(address, name)
  solana.key(address, name)
  return {
    "getAccountInfo",
    { address, { encoding = "base64", commitment = "confirmed" } },
    rpc.open_object { value = s.any_of { M.ACCOUNT, { type = "null" } } },
  }
end

--- Assumes that a change takes one epoch. It takes longer if much of the cluster's stake changes.
---@param delegation? table
---@param epoch solua.Amount
---@return "inactive"|"activating"|"active"|"deactivating"
local function get_status(delegation, epoch)
  if not delegation or delegation.activationEpoch == delegation.deactivationEpoch then
    -- Stake from the genesis block has neither epoch.
    return delegation and delegation.activationEpoch == NEVER and "active" or "inactive"
  elseif delegation.deactivationEpoch ~= NEVER then
    return epoch > amount.of(delegation.deactivationEpoch) and "inactive" or "deactivating"
  end
  return epoch > amount.of(delegation.activationEpoch) and "active" or "activating"
end

--- Returns nil unless `account`, which matches ACCOUNT, is an initialized stake account.
---@param address string
---@param account table
---@param epoch solua.AmountLike
---@return table?
function M.format_account(address, account, epoch)
  local data = rpc.decode_response("an account request", codec.base64_decode, account.data[1])
  local state = account.owner == solana.STAKE_PROGRAM and solana.decode_account(account.owner, data)
  if not (state and state.staker) then
    return nil
  end
  local lamports, lockup = amount.of(account.lamports), state.lockup
  local status = get_status(state.delegation, amount.of(epoch))
  local delegation = status ~= "inactive" and state.delegation or nil
  return {
    address = address,
    status = status,
    lamports = lamports,
    sol = lamports:format(9),
    staker = state.staker,
    withdrawer = state.withdrawer,
    voteAccount = delegation and delegation.voter,
    delegatedSol = delegation and amount.of(delegation.stake):format(9),
    lockup = (lockup.epoch ~= "0" or lockup.unixTimestamp ~= "0") and lockup or nil,
  }
end

--- Fetches the argument `stakeAccount`, and checks that `signer` is its `authority`.
---@param address string
---@param authority "staker"|"withdrawer"
---@param signer string
---@return table account as `format_account` returns it
function M.fetch_account(address, authority, signer)
  local response, epoch_info =
    rpc.call_batch { M.build_account_request(address, "stakeAccount"), M.EPOCH_REQUEST }
  local value = rpc.null_to_nil(response.value)
  local account = value and M.format_account(address, value, epoch_info.epoch)
  if not account then
    types.raise_invalid("stakeAccount %s is not a stake account on %s", address, solana.cluster())
  elseif account[authority] ~= signer then
    types.raise_invalid(
      "The %s of stakeAccount is %s, not %s",
      authority,
      account[authority],
      signer
    )
  end
  return account --[[@as table]]
end

return M
