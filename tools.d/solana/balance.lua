local accounts = require "solana.accounts"
local output = require "output"
local s = require "schema"
local types = require "solana.types"

return {
  description = "Get a wallet's SOL balance from the chain, in lamports and in SOL. For tokens "
    .. "use solana.tokens, and for any other kind of account solana.account.",
  effect = "read",
  input = s.object { address = types.wallet },
  output = output.object { exists = "boolean", lamports = "string", sol = "string" },
  run = function(args)
    local account = accounts.fetch_header(args, "address")
    accounts.check_wallet(account, "address")
    local balance = account.exists and { address = args.address, exists = true }
      or accounts.format_missing_account(args.address)
    balance.lamports, balance.sol = account.lamports, account.lamports:format(9)
    return balance
  end,
}
