local output = require "output"
local s = require "schema"
local status = require "solana.status"
local types = require "solana.types"

return {
  description = "Get a transaction's status: processed, confirmed, finalized, failed or "
    .. "not_found. For what it did, use solana.transaction.",
  effect = "read",
  input = s.object { signature = types.signature },
  output = output.object { status = "string", slot = "integer", error = "string" },
  run = function(args)
    types.check_signature(args.signature, "signature")
    return status.fetch(args.signature)
  end,
}
