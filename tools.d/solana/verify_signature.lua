local codec = require "codec"
local output = require "output"
local s = require "schema"
local solana = require "solana"
local types = require "solana.types"

return {
  description = "Check that a wallet signed a message (Ed25519). For a transaction's signatures, "
    .. "use solana.decode_transaction.",
  effect = "read",
  input = s.object {
    address = types.wallet,
    message = s.string(),
    encoding = s.enum({ "utf8", "base64", "hex" })
      :default("utf8")
      :describe "The message's encoding",
    signature = s.string():trim():describe "In base58 or base64",
  },
  output = output.object { valid = "boolean" },
  run = function(args, ctx)
    local key = solana.key(args.address, "address")
    local message = types.read_bytes(args.message, args.encoding, "message")
    local encoding = args.signature:sub(-2) == "==" and "base64" or "base58"
    local signature = types.read_bytes(args.signature, encoding, "signature")
    if #signature ~= 64 then
      ctx.fail "signature must be 64 bytes, in base58 or base64"
    end
    return { valid = codec.ed25519_verify(signature, message, key) }
  end,
}
