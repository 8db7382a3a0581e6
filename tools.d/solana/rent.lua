local amount = require "amount"
local output = require "output"
local rpc = require "solana.rpc"
local s = require "schema"

return {
  description = "Get the minimum balance for an account of a given size (rent "
    .. "exemption). A wallet has 0 bytes, a mint 82 and a token account 165.",
  effect = "read",
  input = s.object { size = s.integer({ min = 0, max = 10485760 }):describe "Bytes of data" },
  output = output.object { lamports = "string", sol = "string" },
  run = function(args)
    local min_balance =
      amount.of(rpc.call("getMinimumBalanceForRentExemption", { args.size }, rpc.u64))
    return { size = args.size, lamports = min_balance, sol = min_balance:format(9) }
  end,
}
