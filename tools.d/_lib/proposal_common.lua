--- The arguments that every tool that creates a proposal shares.
local s = require "schema"

return {
  idempotency_key = s.string({ min = 1, max = 128 })
    :optional()
    :describe "Repeat it to get the same proposal",
  priority_fee = s.integer({ min = 0 }):optional():describe "Lamports. Default: from recent fees",
  lookup_tables = s.array(s.string()):optional():describe "Addresses; builds a v0 transaction",
}
