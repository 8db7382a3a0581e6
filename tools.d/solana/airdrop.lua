local accounts = require "solana.accounts"
local output = require "output"
local s = require "schema"
local solana = require "solana"
local status = require "solana.status"
local types = require "solana.types"

return {
  description = "Request SOL from a test cluster's faucet, and wait for it to land. Rejected on mainnet. "
    .. "If the status is submitted, check it with solana.status and do not retry.",
  effect = "write",
  input = s.object { address = types.wallet, sol = types.decimal:describe 'Such as "0.5"' },
  output = output.object { signature = "string", status = "string", lamports = "string" },
  run = function(args, ctx)
    local lamports = types.read_amount(args.sol, 9, "sol")
    if lamports <= 0 then
      ctx.fail "sol must be more than 0"
    end
    accounts.check_wallet(accounts.fetch_header(args, "address"), "address")
    local result = status.wait_for_confirmation(ctx, solana.airdrop(args.address, lamports), 30)
    result.address, result.lamports, result.sol = args.address, lamports, lamports:format(9)
    return result
  end,
}
