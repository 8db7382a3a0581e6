--- The schemas of an `intent`. They are open and coerce nothing. Clients do not support conditional
--- schemas, so `intent.required_fields` and `intent.members` list the members of each type.
local s = require "schema"
local types = require "types"

local text = s.string()
local u64 = s.any_of { types.non_negative_integer, s.string() }
local AMOUNT_MESSAGE = "must be a positive integer in base units, or its digits as a string"
local amount = s.any_of({ s.integer(), s.string() }):with {
  ["x-message"] = AMOUNT_MESSAGE,
  ["x-also"] = { minimum = 1, pattern = "^0*[1-9][0-9]*$", ["x-message"] = AMOUNT_MESSAGE },
}
local price = s.number({ above = 0 }):describe "Operators only"

local MARKET = {
  destination = types.name,
  lamports = amount,
  mint = types.name,
  amount = amount,
  inputMint = types.name,
  outputMint = types.name,
  slippageBps = types.bps,
  pool = text:describe "Operators only",
  oraclePriceUsd = price,
  quotedPriceUsd = price,
  marketAddress = text,
}

local METADATA = {
  mintAddress = types.name,
  metadataAddress = text,
  name = text,
  symbol = text,
  uri = text,
  sellerFeeBasisPoints = types.bps,
  creators = s.array(s.object {
    address = types.name,
    verified = types.optional_boolean,
    share = s.integer({ min = 0, max = 100 }):optional(),
  }),
}

local ESCROW = {
  recipient = types.name,
  amount = amount,
  escrowNumericId = u64,
  escrowAccount = text,
  creator = text,
  arbiter = text,
  feeRecipient = text,
  feeBasisPoints = s.integer { min = 0, max = 1000 },
  deadlineUnixSec = u64,
  autoReleaseAt = u64,
  terms = text,
  milestoneIndex = u64,
  reason = text,
  winner = s.any_of { s.enum { "creator", "recipient" }, s.integer { min = 0, max = 1 } },
}

-- Validated, but omitted from the public schema: policy does not read all of them.
local ALIASES = {
  amountLamports = amount,
  amountRaw = amount,
  counterparty = types.name,
  tokenMint = types.name,
  asset = text,
  validator = text,
  escrowId = u64,
  escrow_id = u64,
  deadline = u64,
  disputeReason = text,
  -- The escrow adapter ignores a malformed hash.
  termsHash = s.any_of({
    s.string { pattern = "^(0[xX])?[0-9a-fA-F]{64}$" },
    s.array(s.integer { min = 0, max = 255 }, { min = 32, max = 32 }),
  }):with { ["x-message"] = "must be 64 hex digits or an array of 32 bytes" },
}

local function build_open_object(...)
  local fields = {}
  for _, group in ipairs { ... } do
    for name, schema in pairs(group) do
      fields[name] = schema:optional()
    end
  end
  return s.object(fields, { open = true })
end

local function build_intent_schema(...)
  local hidden = { ["x-verbatim"] = true, ["x-also"] = build_open_object(ALIASES) }
  return build_open_object(...):with(hidden):optional()
end

local M = {}

--- Returns the schema of an intent of any type.
---@param extra? table<string, table> additional members
---@return table
function M.build_schema(extra)
  return build_intent_schema(MARKET, METADATA, ESCROW, extra or {})
end

--- Returns the schema of an escrow intent that lists only the members in `names`.
---@param names string[]
---@return table
function M.build_escrow_schema(names)
  local fields = {}
  for _, name in ipairs(names) do
    fields[name] = ESCROW[name]
  end
  return build_intent_schema(fields)
end

M.GUIDE = "By type (protocol): transfer_sol (system-program): destination, lamports. "
  .. "transfer_spl (spl-token): destination, mint, amount. "
  .. "swap (jupiter, orca, raydium): inputMint, outputMint, amount, optional slippageBps. "
  .. "stake, unstake (marinade): amount. lend_supply, lend_borrow (solend): mint, amount. "
  .. "create_mint, mint_token (metaplex; metadata only): mintAddress. "
  .. "create_escrow, create_milestone_escrow, x402_pay (escrow): recipient, amount. "
  .. "Other escrow types: escrowAccount, or escrowNumericId and creator; "
  .. "resolve_dispute also winner. query_*: none. Amounts are in base units. "
  .. "Pass only the members of the type: there is no memo or dry run."

return M
