local accounts = require "solana.accounts"
local output = require "output"
local s = require "schema"
local solana = require "solana"
local types = require "solana.types"

return {
  description = "Derive the address of a wallet's associated token account for a mint. The "
    .. "account need not exist yet. For its balance, use solana.token_balance.",
  effect = "read",
  input = s.object {
    owner = types.wallet,
    mint = types.mint,
    programId = types.address
      :optional()
      :describe "The token program, if the mint does not exist yet",
  },
  output = output.object { address = "string", programId = "string" },
  run = function(args, ctx)
    local program = args.programId
    if not program then
      local mint = accounts.fetch_mint_for_owner(args)
      if not mint then
        return ctx.fail(("mint is not on %s; check it, or give programId"):format(solana.cluster()))
      end
      program = mint.programId
    end
    return { address = solana.token_address(args.owner, args.mint, program), programId = program }
  end,
}
