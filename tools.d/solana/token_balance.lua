local accounts = require "solana.accounts"
local amount = require "amount"
local json = require "json"
local mints = require "solana.mints"
local output = require "output"
local rpc = require "solana.rpc"
local s = require "schema"
local scaling = require "solana.scale"
local solana = require "solana"
local types = require "solana.types"

local NO_INDEX_NOTE =
  "The node has no account index, so only the associated token account is counted"

local function fetch_associated_account(args, program_id)
  local address = solana.token_address(args.owner, args.mint, program_id)
  local token = accounts.decode_token_account(solana.accounts({ address })[1])
  if token and token.owner == args.owner then
    token.address = address
    return token
  end
end

return {
  description = "Get a wallet's balance of one token, over all its token accounts (the first "
    .. "20 are listed). amount is in base units and uiAmount as a wallet displays it.",
  effect = "read",
  input = s.object { owner = types.wallet, mint = types.mint },
  output = output.object {
    amount = "string",
    decimals = "integer",
    uiAmount = "string",
    accounts = "object[]",
  },
  run = function(args, ctx)
    local mint, mint_account = accounts.fetch_mint_for_owner(args, solana.identify_tokens)
    if not mint then
      return { owner = args.owner, mint = args.mint, mintExists = false, cluster = solana.cluster() }
    end
    local scale = scaling.fetch_scales(ctx, { mint_account })[args.mint]
    local total, listed = amount.of(0), json.array()
    local has_index, tokens =
      rpc.try(rpc.NO_INDEX, solana.token_accounts, args.owner, { mint = args.mint })
    tokens = has_index and tokens or { fetch_associated_account(args, mint.programId) }
    for index, token in ipairs(tokens) do
      total = total + token.amount
      listed[index] = index <= 20 and mints.format_token_account(token, scale) or nil
    end
    local balance = {
      owner = args.owner,
      mint = args.mint,
      amount = total,
      decimals = mint.decimals,
      accountCount = #tokens,
      accounts = listed,
    }
    scaling.add_ui_amount(balance, scale)
    if not has_index then
      types.add_note(balance, NO_INDEX_NOTE)
    end
    return accounts.add_identity(balance, mint_account.token)
  end,
}
