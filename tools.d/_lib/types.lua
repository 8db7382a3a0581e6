--- The schemas that gateway tools share.
---
--- Only the gateway knows which ids exist: the `ids` module queries it. `x-id` lets the runtime name
--- a malformed id when the gateway rejects a request without a reason.
local s = require "schema"

local M = {}

M.name = s.string { min = 1 }
M.label = s.string { min = 1, max = 128 }
M.uuid = M.name:with { ["x-id"] = "a UUID" }
M.address = M.name:with { ["x-id"] = "an address" }

-- Path and query parameters are trimmed.
M.segment = s.string():trim()
M.filter = M.segment:with({ ["x-blank-absent"] = true }):optional()
M.path_id = M.segment:with { ["x-id"] = "a UUID" }
M.wallet_id = M.path_id

M.non_negative_integer = s.integer { min = 0 }
M.positive_integer = s.integer { min = 1 }
M.bps = s.integer { min = 0, max = 10000 }
M.fraction = s.number { min = 0, max = 1 }
M.optional_boolean = s.boolean():optional()

-- The arguments of a paged route that is called from a function.
M.limit = M.non_negative_integer:optional():describe "At most this many items."
M.offset = s.integer():optional():describe "Items to skip; -10 gives the last 10."

--- Returns a string schema whose public form has `description` instead of `pattern`.
---@param pattern string
---@param description string completes "must be ..."
---@return table
local function build_pattern_schema(pattern, description)
  local rule = { pattern = pattern, ["x-message"] = "must be " .. description }
  return s.string():with({ ["x-also"] = rule }):describe(description)
end

M.time = build_pattern_schema(
  [[^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?Z$]],
  "a UTC time, as 2026-03-01T10:00:00Z"
)

-- The gateway skips non-base64 characters, and would then sign unintended bytes.
M.base64 = build_pattern_schema([[^(?:[\w+/-]{4})*(?:[\w+/-]{2}(?:==)?|[\w+/-]{3}=?)?$]], "base64")

M.base_units = s.string({ pattern = "^[0-9]+$" }):describe "Base units (lamports for SOL)"

--- An object that is forwarded unmodified.
M.open_object = s.object({}, { open = true }):with { ["x-verbatim"] = true }

-- stylua: ignore
M.intent_type = s.enum {
  "transfer_sol", "transfer_spl", "swap", "stake", "unstake", "lend_supply", "lend_borrow",
  "create_mint", "mint_token", "query_balance", "query_positions",
  "create_escrow", "accept_escrow", "release_escrow", "refund_escrow", "dispute_escrow",
  "resolve_dispute", "create_milestone_escrow", "release_milestone", "x402_pay",
  "flash_loan_bundle", "cpi_call", "custom_instruction_bundle",
  "treasury_allocate", "treasury_rebalance", "paper_trade",
}

M.idempotency_key = s.string({ min = 8, max = 128 })
  :optional()
  :describe "Unique to this payment. A repeated call returns the first outcome"

return M
