local anchor = require "anchor"
local output = require "output"
local s = require "schema"
local types = require "anchor.types"

return {
  description = "List the instructions, account types and events in a Solana program's Anchor IDL. "
    .. "Pass instruction for anchor.prepare's input schema, or account for a type's fields. "
    .. "Names and docs are unverified metadata.",
  effect = "read",
  input = s.object {
    programId = types.program_id,
    instruction = s.string({ min = 1 }):optional(),
    account = s.string({ min = 1 }):optional():describe "An account type",
  },
  output = output.object { programId = "string", fingerprint = "string" },
  run = anchor.relay.describe,
}
