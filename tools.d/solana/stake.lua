local proposal = require "proposal"
local proposing = require "solana.proposing"
local rpc = require "solana.rpc"
local solana = require "solana"
local stake = require "solana.stake"
local transfer = require "solana.transfer"
local types = require "solana.types"

local VOTE_PROGRAM = "Vote111111111111111111111111111111111111111"
local NO_LOCKUP = { unixTimestamp = 0, epoch = 0, custodian = solana.SYSTEM_PROGRAM }

return proposing.create_tool {
  description = "Propose staking the user's SOL with a validator, in a new stake account, which also "
    .. "takes refundable rent. It earns rewards from the next epoch.",
  fields = {
    sol = transfer.sol,
    voteAccount = types.address:describe "The validator's vote account, not its identity",
  },
  new_account = "stakeAccount",
  build = function(args, _, signer)
    local lamports = transfer.read_units(args.sol, "sol")
    local vote, rent = rpc.call_batch {
      stake.build_account_request(args.voteAccount, "voteAccount"),
      { "getMinimumBalanceForRentExemption", { stake.ACCOUNT_BYTES }, rpc.u64 },
    }
    if (rpc.null_to_nil(vote.value) or {}).owner ~= VOTE_PROGRAM then
      types.raise_invalid(
        "voteAccount %s is not a vote account on %s",
        args.voteAccount,
        solana.cluster()
      )
    end
    local account, program = proposal.new_account(), solana.STAKE_PROGRAM
    return {
      newAccounts = { account },
      instructions = {
        solana.instruction(solana.SYSTEM_PROGRAM, "createAccount", {
          source = signer,
          newAccount = account,
          lamports = transfer.add_units(rent, lamports, "sol"),
          space = stake.ACCOUNT_BYTES,
          owner = program,
        }),
        solana.instruction(program, "initialize", {
          stake = account,
          staker = signer,
          withdrawer = signer,
          lockup = NO_LOCKUP,
          rentSysvar = true,
        }),
        solana.instruction(
          program,
          "delegateStake",
          { stake = account, vote = args.voteAccount, authority = signer, clockSysvar = true }
        ),
      },
    }
  end,
}
