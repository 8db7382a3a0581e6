--- Checks that the caller, the policy engine and the builder interpret an intent identically.
local json = require "json"
local required_fields = require "intent.required_fields"

local M = {}

local AMOUNTS = { "amountLamports", "lamports", "amount", "amountRaw" }
local SYNONYMS = {
  AMOUNTS,
  { "destination", "recipient", "counterparty" },
  { "mint", "tokenMint" },
  { "deadlineUnixSec", "deadline" },
  { "reason", "disputeReason" },
}

local MAX_U64 = "18446744073709551615"
local MAX_SAFE_INTEGER = "9007199254740991"
-- The gateway reads a transfer's amount as a double, even from a string.
local MAX_AMOUNTS = { transfer_sol = MAX_SAFE_INTEGER, transfer_spl = MAX_SAFE_INTEGER }

--- Returns "1000" for 1000, 1e3 and "01000". Returns any other `value` unchanged.
---@param value any
---@return any
function M.normalize_integer(value)
  if type(value) == "string" then
    return not value:find "%D" and value:match "[1-9]%d*" or value
  end
  local number = type(value) == "userdata" and tonumber(json.encode(value)) or value
  local integer = math.type(number) and math.tointeger(number)
  return integer and ("%d"):format(integer) or value
end

local function check_synonyms(intent, names, ctx, path)
  local previous_name, previous_value
  for _, name in ipairs(names) do
    local value = intent[name]
    if value ~= nil then
      value = M.normalize_integer(value)
      if previous_name and not json.equal(value, previous_value) then
        ctx.fail(
          ("%s.%s and %s.%s disagree: pass only one"):format(path, previous_name, path, name)
        )
      end
      previous_name, previous_value = name, value
    end
  end
  return previous_name, previous_value
end

--- Returns the names that have the same meaning as the member `name`, which is among them.
---@param name string
---@return string[]
function M.get_synonyms(name)
  for _, names in ipairs(SYNONYMS) do
    for _, synonym in ipairs(names) do
      if synonym == name then
        return names
      end
    end
  end
  return { name }
end

--- Rejects synonyms that disagree (policy reads one, the builder another), and an amount that the
--- gateway would round.
---@param action {type?: string, intent?: table}
---@param path? string the name of the intent in error messages
function M.check(action, ctx, path)
  local intent = action.intent
  if not intent then
    return
  end
  path = path or "intent"
  for _, names in ipairs(SYNONYMS) do
    local name, value = check_synonyms(intent, names, ctx, path)
    if names == AMOUNTS and type(value) == "string" and not value:find "%D" then
      local max_amount = MAX_AMOUNTS[action.type] or MAX_U64
      if #value > #max_amount or (#value == #max_amount and value > max_amount) then
        ctx.fail(
          ("%s.%s exceeds %s, the gateway's maximum exact amount"):format(path, name, max_amount)
        )
      end
    end
  end
end

--- Rejects `intent.paperOnly`, which POST /transactions ignores while it moves funds.
---@param intent? table
function M.reject_paper_only(intent, ctx)
  if intent and intent.paperOnly ~= nil and intent.paperOnly ~= false then
    ctx.fail(
      "intent.paperOnly is ignored here and real funds would move: "
        .. "use strategy.paper_execute, or agent.execute"
    )
  end
end

--- Repeats an escrow's id, payee and amount under the only names that the platform's escrow list
--- reads: `escrowId`, `counterparty` and `amount`.
local function add_index_members(intent)
  intent.escrowId = intent.escrowId
    or M.normalize_integer(intent.escrowNumericId or intent.escrow_id)
  intent.counterparty = intent.counterparty or intent.recipient
  intent.amount = intent.amount or intent.lamports or intent.amountLamports
end

--- Adds to the intent of an escrow transaction the members that tx.escrows shows.
---@param action {type?: string, intent?: table}
function M.add_escrow_index_members(action)
  if action.intent and required_fields.is_escrow(action.type) then
    add_index_members(action.intent)
  end
end

--- Returns a copy of `intent` that is equal for all of its spellings. It has one name for each group
--- of synonyms, amounts as digits, and no `soluaId`.
---@param intent? table
---@return table
function M.get_canonical_intent(intent)
  local copy = {}
  for name, value in pairs(intent or {}) do
    local names = M.get_synonyms(name)
    local is_escrow_id = name == "escrowId" or name == "escrowNumericId" or name == "escrow_id"
    if is_escrow_id or #names > 1 then
      name, value = is_escrow_id and "escrowId" or names[1], M.normalize_integer(value)
    end
    copy[name] = value
  end
  copy.soluaId = nil
  return copy
end

--- Whether intents `a` and `b` are spellings of the same intent.
---@param a? table
---@param b? table
---@return boolean
function M.is_equivalent(a, b)
  return json.equal(M.get_canonical_intent(a), M.get_canonical_intent(b))
end

return M
