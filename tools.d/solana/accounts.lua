local accounts = require "solana.accounts"
local output = require "output"
local s = require "schema"
local solana = require "solana"
local types = require "solana.types"

return {
  description = "Get up to 1000 accounts in one call, in the order given, each as solana.account "
    .. "returns it. Data is omitted unless length is set.",
  effect = "read",
  input = s.object {
    addresses = s.array(types.address, { min = 1, max = 1000 }),
    length = s.integer({ min = 0, max = 4096 }):default(0):describe "Bytes of data per account",
  },
  output = output.object { accounts = "object[]" },
  run = function(args)
    local slice = { length = math.max(args.length, accounts.TOKEN_BYTES) }
    local found = solana.accounts(args.addresses, slice)
    for index, account in ipairs(found) do
      found[index] = accounts.format_account(account, 0, args.length)
    end
    return { accounts = found }
  end,
}
