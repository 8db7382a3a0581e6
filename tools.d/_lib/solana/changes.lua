--- Formats the differences between the pre- and post-balance lists that a node reports.
local accounts = require "solana.accounts"
local json = require "json"
local rpc = require "solana.rpc"
local s = require "schema"
local solana = require "solana"

local M = {}

M.sol_balances = s.array(rpc.u64)
M.token_balances = s.array(rpc.open_object {
  accountIndex = s.integer { min = 0, max = 255 },
  mint = s.string(),
  uiTokenAmount = rpc.open_object {
    amount = s.string { pattern = "^[0-9]{1,20}$" },
    decimals = s.integer { min = 0, max = 255 },
  },
})

local function raise_balance_mismatch()
  error {
    kind = "upstream",
    message = "The Solana RPC's balances do not match the transaction's accounts",
  }
end

--- Returns nil if `meta` has no SOL balances.
---@param keys solana.AccountMeta[]
---@param meta table
---@return table[]?
function M.diff_sol_balances(keys, meta)
  local before, after = rpc.null_to_nil(meta.preBalances), rpc.null_to_nil(meta.postBalances)
  if not (before and after) or #before + #after == 0 then
    return nil
  elseif #before ~= #keys or #after ~= #keys then
    raise_balance_mismatch()
  end
  local changes = json.array()
  for index, account in ipairs(keys) do
    local lamports, sol = solana.format_change(before[index], after[index], 9)
    changes[#changes + 1] = lamports
      and { address = account.pubkey, lamports = lamports, sol = sol }
  end
  return changes
end

--- Returns nil if `meta` has no token balances. An account whose owner changed is listed once for
--- each owner.
---@param keys solana.AccountMeta[]
---@param meta table
---@return table[]?
function M.diff_token_balances(keys, meta)
  local sides = { rpc.null_to_nil(meta.preTokenBalances), rpc.null_to_nil(meta.postTokenBalances) }
  if not (sides[1] and sides[2]) then
    return nil
  end
  local entries_by_key, entries = {}, {}
  for side, balances in ipairs(sides) do
    for _, balance in ipairs(balances) do
      local key = ("%d %s %s"):format(balance.accountIndex, balance.mint, balance.owner)
      if not entries_by_key[key] then
        entries_by_key[key] = { 0, 0, balance = balance }
        entries[#entries + 1] = entries_by_key[key]
      end
      entries_by_key[key][side] = balance.uiTokenAmount.amount
    end
  end
  local changes = json.array()
  for _, entry in ipairs(entries) do
    local balance = entry.balance
    local units, decimal = solana.format_change(entry[1], entry[2], balance.uiTokenAmount.decimals)
    changes[#changes + 1] = units
      and {
        address = (keys[balance.accountIndex + 1] or raise_balance_mismatch()).pubkey,
        owner = rpc.null_to_nil(balance.owner),
        mint = balance.mint,
        amount = units,
        uiAmount = decimal,
      }
  end
  return changes
end

--- Converts one side of `states` to the balance lists that a node reports.
---@param states table<integer, solana.AccountChange>
---@param key_count integer
---@param side "before"|"after"
---@return table sol_balances
---@return table? token_balances nil if a mint does not exist
local function build_balance_lists(states, key_count, side)
  local sol_balances, token_balances, is_complete = {}, {}, true
  for index = 1, key_count do
    local state = states[index]
    local token = state and accounts.decode_token_account(state[side])
    sol_balances[index] = state and state[side].lamports or 0
    if token then
      -- `state.mint` is another mint if the account was closed and recreated.
      local is_same_mint = state.mint.address == token.mint
      local mint =
        accounts.decode_mint(is_same_mint and state.mint or solana.accounts({ token.mint })[1])
      is_complete = is_complete and mint ~= nil
      token_balances[#token_balances + 1] = {
        accountIndex = index - 1,
        mint = token.mint,
        owner = token.owner,
        uiTokenAmount = { amount = token.amount, decimals = mint and mint.decimals },
      }
    end
  end
  return sol_balances, is_complete and token_balances or nil
end

--- Adds balance lists to a successful simulation from an older node, which reports none.
---@param run table The `value` of a simulateTransaction response
---@param key_count integer The number of accounts in the transaction
---@param bytes string The serialized transaction
---@return boolean is_added
function M.add_missing_balances(run, key_count, bytes)
  if rpc.null_to_nil(run.err) or rpc.null_to_nil(run.preBalances) then
    return false
  end
  local ok, states = pcall(solana.simulate_accounts, bytes)
  -- If the node cannot return the accounts either, the report states that the changes are unknown.
  if
    not ok and (states --[[@as solua.Failure]]).kind ~= "upstream"
  then
    error(states, 0)
  elseif not (ok and states) then
    return false
  end
  run.preBalances, run.preTokenBalances = build_balance_lists(states, key_count, "before")
  run.postBalances, run.postTokenBalances = build_balance_lists(states, key_count, "after")
  return true
end

return M
