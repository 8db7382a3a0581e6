--- The required intent fields of each transaction type. The gateway checks them only after it has
--- stored a failed transaction and charged the agent's budget, and on devnet not at all.
local M = {}

-- Each field is a list of the names that the gateway accepts for it, the preferred name first.
local DESTINATION = { "destination", "recipient" }
local AMOUNT = { "amount" }
local REFERENCE = { "escrowAccount", "escrowNumericId", "escrow_id", "escrowId" }

local STAKING = { AMOUNT }
local LENDING = { { "mint" }, AMOUNT }
local METADATA = { { "mintAddress" }, protocol = "metaplex" }
local NEW_ESCROW = { { "recipient", "counterparty" }, { "amount", "lamports", "amountLamports" } }
local EXISTING_ESCROW = { REFERENCE }

local REQUIRED_FIELDS = {
  transfer_sol = { DESTINATION, { "lamports", "amountLamports" } },
  transfer_spl = { DESTINATION, { "mint", "tokenMint" }, { "amount", "amountRaw" } },
  swap = { { "inputMint" }, { "outputMint" }, AMOUNT },
  stake = STAKING,
  unstake = STAKING,
  lend_supply = LENDING,
  lend_borrow = LENDING,
  create_mint = METADATA,
  mint_token = METADATA,
  create_escrow = NEW_ESCROW,
  create_milestone_escrow = NEW_ESCROW,
  x402_pay = NEW_ESCROW,
  accept_escrow = EXISTING_ESCROW,
  refund_escrow = EXISTING_ESCROW,
  release_escrow = EXISTING_ESCROW,
  release_milestone = EXISTING_ESCROW,
  dispute_escrow = EXISTING_ESCROW,
  resolve_dispute = { REFERENCE, { "winner" } },
}

local function has_any_member(intent, names)
  for _, name in ipairs(names) do
    if (intent[name] or "") ~= "" then
      return true
    end
  end
  return false
end

--- Rejects a call without `args.intent` if `args.type` has required fields.
---@param args {type: string, intent?: table}
function M.check_present(args, ctx)
  local fields = REQUIRED_FIELDS[args.type]
  if fields and not args.intent then
    local names = {}
    for index, field in ipairs(fields) do
      names[index] = field[1]
    end
    ctx.fail(("intent is required for %s, with %s"):format(args.type, table.concat(names, ", ")))
  end
end

--- Rejects a call whose `args.intent` lacks a field that `args.type` requires.
---@param args {type: string, protocol: string, intent?: table}
function M.check(args, ctx)
  M.check_present(args, ctx)
  local fields = REQUIRED_FIELDS[args.type]
  if not fields or (fields.protocol and fields.protocol ~= args.protocol) then
    return
  end
  for _, names in ipairs(fields) do
    if not has_any_member(args.intent, names) then
      local alternative = names == REFERENCE and " (or intent.escrowNumericId)" or ""
      ctx.fail(("intent.%s%s is required for %s"):format(names[1], alternative, args.type))
    end
  end
end

--- Whether a transaction of `intent_type` funds a new escrow.
---@param intent_type string
---@return boolean
function M.creates_escrow(intent_type)
  return REQUIRED_FIELDS[intent_type] == NEW_ESCROW
end

--- Whether a transaction of `intent_type` creates or acts on an escrow.
---@param intent_type? string
---@return boolean
function M.is_escrow(intent_type)
  return REQUIRED_FIELDS[intent_type] == NEW_ESCROW
    or (REQUIRED_FIELDS[intent_type] or {})[1] == REFERENCE
end

return M
