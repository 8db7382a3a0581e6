local accounts = require "solana.accounts"
local mints = require "solana.mints"
local output = require "output"
local s = require "schema"
local scaling = require "solana.scale"
local solana = require "solana"
local types = require "solana.types"

return {
  description = "List a wallet's token accounts under both token programs, by mint. amount is in "
    .. "base units and uiAmount as a wallet displays it. If there is a nextOffset, there are more. "
    .. "Unless identity is canonical, name and symbol are the issuer's unverified text.",
  effect = "read",
  input = s.object {
    owner = types.wallet,
    includeEmpty = s.boolean():default(false),
    limit = s.integer({ min = 1, max = 10000 }):default(100),
    offset = s.integer({ min = 0 }):default(0),
  },
  output = output.object { total = "integer", tokens = "object[]", nextOffset = "integer" },
  run = function(args, ctx)
    local page = { skip_empty = not args.includeEmpty, offset = args.offset, limit = args.limit }
    local tokens, total = solana.token_accounts(args.owner, page)
    local addresses, is_listed = { args.owner }, {}
    for _, token in ipairs(tokens) do
      if not is_listed[token.mint] then
        is_listed[token.mint] = true
        table.insert(addresses, token.mint)
      end
    end
    local found = solana.identify_tokens(addresses)
    accounts.check_wallet(found[1], "owner")
    local scales = scaling.fetch_scales(ctx, found)
    for index, token in ipairs(tokens) do
      local scale = scales[token.mint]
      tokens[index] = mints.format_token_account(token, scale)
      accounts.add_identity(tokens[index], scale and scale.account.token)
    end
    local next_offset = args.offset + #tokens
    return {
      owner = args.owner,
      total = total,
      tokens = tokens,
      nextOffset = next_offset < total and next_offset or nil,
      cluster = total == 0 and solana.cluster() or nil,
    }
  end,
}
