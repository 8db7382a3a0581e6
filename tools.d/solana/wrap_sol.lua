local proposing = require "solana.proposing"
local solana = require "solana"
local transfer = require "solana.transfer"

return proposing.create_tool {
  description = "Propose converting the user's SOL to wrapped SOL, in their associated token account.",
  fields = { sol = transfer.sol },
  build = function(args, ctx, signer)
    local lamports = transfer.read_units(args.sol, "sol")
    local _, holders = transfer.fetch_holders(ctx, transfer.WRAPPED_SOL_MINT, { signer })
    local account = holders[1].address
    local instructions = transfer.build_account_creation(signer, holders[1])
    instructions[#instructions + 1] = solana.instruction(
      solana.SYSTEM_PROGRAM,
      "transfer",
      { source = signer, destination = account, lamports = lamports }
    )
    instructions[#instructions + 1] =
      solana.instruction(solana.TOKEN_PROGRAM, "syncNative", { account = account })
    return { instructions = instructions }, { tokenAccount = account }
  end,
}
