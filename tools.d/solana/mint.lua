local accounts = require "solana.accounts"
local mints = require "solana.mints"
local output = require "output"
local s = require "schema"
local scaling = require "solana.scale"
local solana = require "solana"
local types = require "solana.types"

return {
  description = "Get a token's name, symbol, decimals, supply, authorities and extensions. Read "
    .. "transferEffects before sending it: transfer fees, hooks, freezing, etc. Unless identity is "
    .. "canonical, its name and symbol are the issuer's unverified text.",
  effect = "read",
  input = s.object { mint = types.mint },
  output = output.object {
    exists = "boolean",
    decimals = "integer",
    supply = "string",
    uiSupply = "string",
  },
  run = function(args, ctx)
    solana.key(args.mint, "mint")
    local found = solana.identify_tokens { args.mint }
    local mint = accounts.check_mint(found[1], "mint")
    if not mint then
      return accounts.format_missing_account(args.mint)
    end
    local result = mint --[[@as table]]
    result.address, result.exists = args.mint, true
    local scale = scaling.fetch_scales(ctx, found)[args.mint]
    local supply = scaling.add_ui_amount({ amount = mint.supply }, scale)
    result.uiSupply, result.unscaledUiSupply = supply.uiAmount, supply.unscaledUiAmount
    result.transferEffects = mints.list_transfer_effects(scale)
    return accounts.add_identity(result, found[1].token)
  end,
}
