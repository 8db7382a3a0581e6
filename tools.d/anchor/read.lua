local anchor = require "anchor"
local output = require "output"
local s = require "schema"
local types = require "anchor.types"

return {
  description = "Read an account and decode it by its program's Anchor IDL. Integers of 64 bits or "
    .. "more are strings. A missing account returns exists: false.",
  effect = "read",
  input = s.object {
    address = s.string():trim():describe "The account's address",
    programId = types.program_id:optional():describe "Rejects an account with another owner",
    account = s.string({ min = 1 }):optional():describe "Rejects an account of another type",
  },
  output = output.object { exists = "boolean", address = "string" },
  run = anchor.relay.read,
}
