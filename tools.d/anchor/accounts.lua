local anchor = require "anchor"
local output = require "output"
local s = require "schema"
local types = require "anchor.types"

return {
  description = "Find a program's accounts of one type, decoded by its Anchor IDL. Returns total, "
    .. "a page of accounts, and nextOffset if there are more.",
  effect = "read",
  input = s.object {
    programId = types.program_id,
    account = s.string():describe "An account type from anchor.describe",
    where = types.idl_object:describe 'Fields that must equal a value, as {"owner": "...", "fees.rate": 5}',
    limit = s.integer({ min = 1, max = 10000 }):default(20),
    offset = s.integer({ min = 0 }):optional(),
  },
  output = output.object { total = "integer", accounts = "object[]", nextOffset = "integer" },
  run = anchor.relay.accounts,
}
