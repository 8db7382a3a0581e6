local codec = require "codec"
local output = require "output"
local report = require "solana.report"
local s = require "schema"
local solana = require "solana"
local types = require "solana.types"

return {
  description = "Decode a legacy, v0 or v1 transaction without running it: its fee payer, "
    .. "instructions, and whether each signature is valid, invalid or missing. For what it would "
    .. "do to balances, use solana.simulate.",
  effect = "read",
  input = s.object { transaction = types.transaction },
  output = output.object { feePayer = "string", instructions = "object[]", signers = "object[]" },
  run = function(args)
    local bytes = codec.base64_decode(args.transaction, "transaction")
    local transaction = solana.resolve_transaction(bytes)
    local result = report.format_transaction(transaction)
    result.blockhash, result.lookups = transaction.blockhash, transaction.lookups
    result.signers = report.verify_signers(transaction)
    return result
  end,
}
