local proposing = require "solana.proposing"
local solana = require "solana"
local stake = require "solana.stake"
local transfer = require "solana.transfer"
local types = require "solana.types"

local REMEDIES = {
  activating = "call solana.unstake first",
  active = "call solana.unstake first",
  deactivating = "wait for the next epoch",
}

return proposing.create_tool {
  description = "Propose withdrawing SOL that is not staked from a stake account to the user's wallet.",
  fields = {
    stakeAccount = stake.address,
    sol = transfer.sol:optional():describe "In SOL. Default: all, which closes the account",
  },
  build = function(args, _, signer)
    local account = stake.fetch_account(args.stakeAccount, "withdrawer", signer)
    local lamports = args.sol and transfer.read_units(args.sol, "sol") or account.lamports
    if lamports > account.lamports then
      types.raise_invalid("sol exceeds the %s SOL in stakeAccount", account.sol)
    elseif lamports == account.lamports and REMEDIES[account.status] then
      types.raise_invalid("stakeAccount is %s; %s", account.status, REMEDIES[account.status])
    end
    local instruction = solana.instruction(solana.STAKE_PROGRAM, "withdraw", {
      stake = args.stakeAccount,
      destination = signer,
      authority = signer,
      lamports = lamports,
      clockSysvar = true,
    })
    return { instructions = { instruction } }
  end,
}
