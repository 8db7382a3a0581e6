--- The intent members that the platform reads for each transaction type. The platform stores
--- every other member and ignores it.
local json = require "json"
local semantics = require "intent.semantics"

local M = {}

local ESCROW_ID = "escrowNumericId escrowId escrow_id"
local ESCROW_REFERENCE = "escrowAccount creator " .. ESCROW_ID
local ESCROW_PAYOUT = ESCROW_REFERENCE .. " recipient counterparty feeRecipient"
local NEW_ESCROW = "recipient counterparty amount lamports amountLamports arbiter feeRecipient "
  .. "feeBasisPoints deadlineUnixSec deadline autoReleaseAt terms termsHash memo "
  .. ESCROW_ID
local METADATA = "mintAddress metadataAddress name symbol uri sellerFeeBasisPoints creators"

-- A type that is absent here reads no member. No staking adapter reads `validator`.
local MEMBERS = {
  transfer_sol = "destination recipient lamports amountLamports",
  transfer_spl = "destination recipient mint tokenMint amount amountRaw",
  swap = "inputMint outputMint amount slippageBps",
  stake = "amount asset",
  unstake = "amount asset",
  lend_supply = "mint amount marketAddress",
  lend_borrow = "mint amount marketAddress",
  create_mint = METADATA,
  mint_token = METADATA,
  create_escrow = NEW_ESCROW,
  create_milestone_escrow = NEW_ESCROW,
  x402_pay = NEW_ESCROW,
  accept_escrow = ESCROW_REFERENCE,
  refund_escrow = ESCROW_REFERENCE,
  dispute_escrow = ESCROW_REFERENCE .. " reason disputeReason",
  release_escrow = ESCROW_PAYOUT,
  release_milestone = ESCROW_PAYOUT .. " milestoneIndex",
  resolve_dispute = ESCROW_PAYOUT .. " winner",
}

local MEMBER_SETS = {}
for intent_type, names in pairs(MEMBERS) do
  MEMBER_SETS[intent_type] = {}
  for name in names:gmatch "%S+" do
    MEMBER_SETS[intent_type][name] = true
  end
end

--- Returns whether the platform reads the member `name` for `intent_type`.
---@param intent_type any
---@param name string
---@return boolean
function M.is_read(intent_type, name)
  return (MEMBER_SETS[intent_type] or {})[name] == true
end

-- `semantics.check` has verified that synonyms are equal, so a repeated value is not ignored.
local function has_read_synonym(action, name)
  for _, synonym in ipairs(semantics.get_synonyms(name)) do
    if action.intent[synonym] ~= nil and M.is_read(action.type, synonym) then
      return true
    end
  end
  return false
end

--- Below operator, rejects the members of `action.intent` that `action.type` does not read, and
--- removes those that are null or "".
---@param action {type: string, intent?: table}
function M.check_closed(action, ctx)
  local intent, unknown = action.intent or {}, {}
  -- A paper trade's whole intent is the stored record.
  if ctx.caller.role == "operator" or (action.type == "paper_trade" and intent.paperOnly) then
    return
  end
  for name, value in pairs(intent) do
    if name ~= "paperOnly" and not M.is_read(action.type, name) then
      if value == "" or value == json.null then
        intent[name] = nil
      elseif not has_read_synonym(action, name) then
        unknown[#unknown + 1] = "intent." .. name
      end
    end
  end
  if #unknown > 0 then
    table.sort(unknown)
    ctx.fail(
      ("Remove %s: %s reads %s"):format(
        table.concat(unknown, ", "),
        action.type,
        MEMBERS[action.type] and "only " .. MEMBERS[action.type]:gsub(" ", ", ") or "no member"
      )
    )
  end
end

return M
