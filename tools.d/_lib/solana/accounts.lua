--- Formats accounts for tool results, and checks whether one is a wallet or a mint.
local codec = require "codec"
local solana = require "solana"
local types = require "solana.types"

local M = {}

--- The data prefix that identifies a mint or a token account.
M.HEADER_BYTES = 166
--- The data length that covers a typical mint or token account with its extensions.
M.TOKEN_BYTES = 2048

---@param account solana.Account
---@return solana.Mint?
function M.decode_mint(account)
  return account.exists and solana.decode_mint(account.owner, account.data) or nil
end

---@param account solana.Account
---@return solana.TokenAccount?
function M.decode_token_account(account)
  return account.exists and solana.decode_token_account(account.owner, account.data) or nil
end

--- Whether `address` is a constant such as the System program's, a sysvar's or the incinerator's.
--- No keypair or PDA has so long a run of one digit, so nothing can sign for it.
---@param address string
---@return boolean
function M.is_reserved_address(address)
  return address:find(("1"):rep(16), 1, true) ~= nil
end

--- Rejects a mint or a token account, which would otherwise read as an empty wallet.
---@param account solana.Account
---@param name string
function M.check_wallet(account, name)
  local token = M.decode_token_account(account)
  if token then
    types.raise_invalid("%s is a token account, not a wallet; its owner is %s", name, token.owner)
  elseif M.decode_mint(account) then
    types.raise_invalid("%s is a token's mint, not a wallet", name)
  end
end

--- Returns the mint, or nil if `account` does not exist. Rejects any other type of account.
---@param account solana.Account
---@param name string
---@return solana.Mint?
function M.check_mint(account, name)
  local mint, token = M.decode_mint(account), M.decode_token_account(account)
  if token then
    types.raise_invalid("%s is a token account, not a mint; its mint is %s", name, token.mint)
  elseif account.exists and not mint then
    types.raise_invalid(
      "%s is not a token's mint: it belongs to the program %s",
      name,
      account.owner
    )
  end
  return mint
end

--- Fetches the account at `args[name]`, with the first HEADER_BYTES of its data.
---@param args table
---@param name string
---@return solana.Account
function M.fetch_header(args, name)
  solana.key(args[name], name)
  return solana.accounts({ args[name] }, { length = M.HEADER_BYTES })[1]
end

--- Checks that `args.owner` is a wallet, and returns the mint at `args.mint`, if it exists.
---@param args { owner: string, mint: string }
---@param fetch? fun(addresses: string[]): solana.Account[] default `solana.accounts`
---@return solana.Mint?
---@return solana.Account mint_account
function M.fetch_mint_for_owner(args, fetch)
  solana.key(args.owner, "owner")
  solana.key(args.mint, "mint")
  local results = (fetch or solana.accounts) { args.owner, args.mint }
  M.check_wallet(results[1], "owner")
  return M.check_mint(results[2], "mint"), results[2]
end

--- Copies the name, symbol and any warning of `identity` to `result`.
---@param result table
---@param identity solana.TokenIdentity?
---@return table result
function M.add_identity(result, identity)
  for name, value in pairs(identity or {}) do
    result[name] = value
  end
  return result
end

--- The result names the cluster, because the account may exist on another.
---@param address string
---@return table
function M.format_missing_account(address)
  return { address = address, exists = false, cluster = (solana.cluster()) }
end

---@param account solana.Account
---@param offset integer the offset at which `account.data` starts
---@param length integer the number of data bytes to include
---@return table
function M.format_account(account, offset, length)
  if not account.exists then
    return M.format_missing_account(account.address)
  end
  local is_complete, data =
    offset == 0 and #account.data == account.size, account.data:sub(1, length)
  return {
    address = account.address,
    exists = true,
    lamports = account.lamports,
    sol = account.lamports:format(9),
    owner = account.owner,
    ownerName = solana.program_name(account.owner),
    executable = account.executable,
    size = account.size,
    mint = is_complete and M.decode_mint(account) or nil,
    tokenAccount = is_complete and M.decode_token_account(account) or nil,
    data = length > 0 and codec.base64_encode(data) or nil,
    nextOffset = length > 0 and offset + #data < account.size and offset + #data or nil,
  }
end

return M
