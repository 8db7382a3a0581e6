local accounts = require "solana.accounts"
local output = require "output"
local s = require "schema"
local solana = require "solana"
local types = require "solana.types"

return {
  description = "Get any account: its SOL, owner, size and data (base64; nextOffset is the "
    .. "next page's offset). A mint or token account is decoded too. A missing one has exists: false. "
    .. "For a program's own fields, use anchor.read.",
  effect = "read",
  input = s.object {
    address = types.address,
    offset = s.integer({ min = 0, max = 10485760 }):default(0),
    length = s.integer({ min = 0, max = 32768 }):default(1024):describe "Bytes of data to return",
  },
  output = output.object {
    exists = "boolean",
    lamports = "string",
    owner = "string",
    size = "integer",
    data = "string",
    nextOffset = "integer",
  },
  run = function(args)
    solana.key(args.address, "address")
    local slice = { offset = args.offset, length = math.max(args.length, accounts.TOKEN_BYTES) }
    return accounts.format_account(
      solana.accounts({ args.address }, slice)[1],
      args.offset,
      args.length
    )
  end,
}
