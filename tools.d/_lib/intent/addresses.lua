--- Rejects the addresses and escrow ids that the platform would misinterpret, or fail on with no reason.
local members = require "intent.members"
local semantics = require "intent.semantics"
local solana = require "solana"

local M = {}

local UUID = ("%x"):rep(8) .. ("%-" .. ("%x"):rep(4)):rep(3) .. "%-" .. ("%x"):rep(12)
local NON_BASE58 = "[^1-9A-HJ-NP-Za-km-z]"

local PAYEES = { "destination", "recipient", "counterparty" }
-- The escrow adapter replaces a malformed value of one of these with its default.
local OPTIONAL_ADDRESSES = { "escrowAccount", "creator", "arbiter", "feeRecipient" }
local ESCROW_IDS = { "escrowNumericId", "escrow_id", "escrowId" }

--- Returns whether `value` is a Solana address, with or without surrounding white space.
---@param value any
---@return boolean
function M.is_address(value)
  return type(value) == "string" and (pcall(solana.key, value:match "^%s*(%S+)%s*$" or ""))
end

--- Returns the member `name` if `action.type` reads it and its value is final: not a template
--- that the platform fills in an autonomy step, and not "".
local function get_literal(action, name)
  local value = action.intent[name]
  local is_template = type(value) == "string" and value:find "{{%w+}}"
  return value ~= "" and not is_template and members.is_read(action.type, name) and value or nil
end

local function check_payee(action, name, ctx, path)
  local value = action.intent[name]
  if type(value) ~= "string" or not members.is_read(action.type, name) then
    return
  elseif value:find(UUID) or value:find "{{walletId}}" or value:find "{{knownWallet%d}}" then
    ctx.fail(path .. " is a wallet id, not an address: use the publicKey that wallet.get returns")
  elseif action.type:find "^transfer_" and value:find(NON_BASE58) then
    ctx.fail(path .. " must be a base58 address")
  elseif
    action.type == "transfer_spl"
    and M.is_address(value)
    and not solana.is_on_curve(value)
  then
    ctx.fail(
      path
        .. " is an off-curve address (a token account or another PDA), and the platform cannot "
        .. "send tokens to one: pass the address of the payee's wallet"
    )
  end
end

local function check_escrow_ids(action, ctx, path)
  local first_name, first_id
  for _, name in ipairs(ESCROW_IDS) do
    local id = semantics.normalize_integer(get_literal(action, name))
    if type(id) == "string" and not id:find "%D" then
      if first_id and id ~= first_id then
        ctx.fail(("%s.%s and %s disagree: pass only one"):format(path, first_name, name))
      end
      first_name, first_id = name, id
    elseif type(id) == "string" and not (first_id or get_literal(action, "escrowAccount")) then
      -- The adapter hashes any other string to a number, which selects an unrelated account.
      local transaction_id = id:match("^" .. UUID .. "%-(" .. UUID .. ")$")
      if M.is_address(id) then
        ctx.fail(("%s.%s is an address, not an id: use %s.escrowAccount"):format(path, name, path))
      elseif transaction_id then
        local message = "%s is a placeholder from tx.escrows: set %s.escrowAccount to "
          .. "buildMetadata.escrowAccount of transaction %s"
        ctx.fail(message:format(name, path, transaction_id))
      end
    end
  end
end

--- Checks the addresses and escrow ids in `action.intent`.
---@param action {type: string, intent: table}
---@param path string the name of the intent in error messages
function M.check(action, ctx, path)
  for _, name in ipairs(PAYEES) do
    check_payee(action, name, ctx, path .. "." .. name)
  end
  for _, name in ipairs(OPTIONAL_ADDRESSES) do
    local value = get_literal(action, name)
    if value and not M.is_address(value) then
      ctx.fail(("%s.%s must be a base58 address of 32 bytes"):format(path, name))
    end
  end
  check_escrow_ids(action, ctx, path)
end

return M
