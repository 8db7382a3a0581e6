local proposing = require "solana.proposing"
local solana = require "solana"
local stake = require "solana.stake"
local types = require "solana.types"

return proposing.create_tool {
  description = "Propose deactivating one of the user's stake accounts. From the next epoch, "
    .. "solana.withdraw_stake can return its SOL.",
  fields = { stakeAccount = stake.address },
  build = function(args, _, signer)
    local status = stake.fetch_account(args.stakeAccount, "staker", signer).status
    if status == "inactive" or status == "deactivating" then
      types.raise_invalid("stakeAccount is already %s", status)
    end
    local values = { stake = args.stakeAccount, authority = signer, clockSysvar = true }
    return { instructions = { solana.instruction(solana.STAKE_PROGRAM, "deactivate", values) } }
  end,
}
