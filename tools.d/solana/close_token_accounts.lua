local accounts = require "solana.accounts"
local proposing = require "solana.proposing"
local s = require "schema"
local solana = require "solana"
local types = require "solana.types"

local MAX_ACCOUNTS = 200

--- Returns the reason that `signer` cannot close `token`, or nil.
local function find_close_error(token, signer)
  if not token then
    return "is not a token account"
  elseif token.owner ~= signer then
    return "belongs to " .. token.owner
  elseif (token.closeAuthority or signer) ~= signer then
    return "can only be closed by " .. token.closeAuthority
  elseif token.amount > 0 then
    return ("still has %s base units"):format(token.amount)
  elseif (token.extensions or {}).confidentialTransferAccount then
    return "may have a confidential balance"
  end
end

local function fetch_listed(addresses, signer)
  local indexes, tokens = {}, {}
  for index, address in ipairs(addresses) do
    solana.key(address, ("accounts[%d]"):format(index - 1))
    if indexes[address] then
      types.raise_invalid("accounts[%d] repeats accounts[%d]", index - 1, indexes[address] - 1)
    end
    indexes[address] = index
  end
  for index, account in ipairs(solana.accounts(addresses)) do
    tokens[index] = accounts.decode_token_account(account)
    local reason = find_close_error(tokens[index], signer)
    if reason then
      types.raise_invalid("accounts[%d] %s", index - 1, reason)
    end
    tokens[index].address = account.address
  end
  return tokens
end

local function fetch_closable(signer)
  local tokens = {}
  for _, token in ipairs((solana.token_accounts(signer))) do
    tokens[#tokens + 1] = not find_close_error(token, signer) and token or nil
  end
  return tokens
end

--- Withheld transfer fees prevent closing, and anyone may move them to the mint.
local function build_group(token, signer)
  local fees, group = (token.extensions or {}).transferFeeAmount, {}
  if fees and fees.withheldAmount ~= "0" then
    group[1] = solana.instruction(token.programId, "harvestWithheldTokensToMint", {
      mint = token.mint,
      remainingAccounts = { { pubkey = token.address, isWritable = true } },
    })
  end
  local values = { account = token.address, destination = signer, owner = signer }
  group[#group + 1] = solana.instruction(token.programId, "closeAccount", values)
  return group
end

return proposing.create_tool {
  description = "Propose closing the user's empty token accounts, which returns their rent. No tokens "
    .. "are burned. If remaining is above 0, call it again afterwards.",
  fields = {
    accounts = s.array(types.address, { min = 1, max = MAX_ACCOUNTS })
      :optional()
      :describe "Token account addresses. Default: every empty one",
  },
  build = function(args, ctx, signer)
    local tokens = args.accounts and fetch_listed(args.accounts, signer) or fetch_closable(signer)
    if #tokens == 0 then
      ctx.fail(("%s has no empty token account that it can close"):format(signer))
    end
    local groups = {}
    for index = 1, math.min(#tokens, MAX_ACCOUNTS) do
      groups[index] = build_group(tokens[index], signer)
    end
    return { groups = groups, groupName = "accounts" }, {
      accountCount = #groups,
      remaining = #tokens - #groups,
    }
  end,
}
