--- Lists the changes of authority that a transaction's native instructions make.
local instructions = require "solana.instructions"
local json = require "json"

local M = {}

-- By program and instruction, the authority that changes; true if its `authorityType` names it.
-- The jsonParsed encoding has its own names for the two `update` instructions.
local TOKEN_RULES = {
  setAuthority = true,
  approve = "delegate",
  approveChecked = "delegate",
  revoke = "delegate",
  updateTokenMetadataUpdateAuthority = "metadataUpdate",
  updateTokenMetadataAuthority = "metadataUpdate",
  updateTokenGroupUpdateAuthority = "groupUpdate",
  updateTokenGroupAuthority = "groupUpdate",
}
local RULES = {
  Token = TOKEN_RULES,
  ["Token-2022"] = TOKEN_RULES,
  System = { assign = "ownerProgram", assignWithSeed = "ownerProgram", authorizeNonce = "nonce" },
  Stake = {
    authorize = true,
    authorizeChecked = true,
    authorizeWithSeed = true,
    authorizeCheckedWithSeed = true,
    setLockup = "lockup",
    setLockupChecked = "lockup",
  },
  ["Upgradeable Loader"] = { setAuthority = "upgrade", setAuthorityChecked = "upgrade" },
  ["Address Lookup Table"] = { freezeLookupTable = "lookupTable" },
}

-- The names of the changed account in the jsonParsed encoding, which has no list of accounts.
local TARGET_FIELDS = {
  "stakeAccount",
  "nonceAccount",
  "lookupTableAccount",
  "account",
  "source",
  "metadata",
  "group",
  "mint",
}

--- Returns the arguments and the named accounts of `instruction`, and the account that it changes.
---@param instruction table
---@return table fields
---@return string? target
local function collect_fields(instruction)
  local fields, target = {}, nil
  for _, account in ipairs(instruction.accounts or {}) do
    target, fields[account.name or ""] = target or account.pubkey, account.pubkey
  end
  for name, value in pairs(instruction.args or {}) do
    fields[name] = value
  end
  for _, name in ipairs(TARGET_FIELDS) do
    target = target or fields[name]
  end
  return fields, target
end

---@param instruction table
---@param rule string|true
---@return table
local function format_change(instruction, rule)
  local fields, target = collect_fields(instruction)
  local change = { account = target, authority = rule, allowance = fields.amount }
  if rule == true then
    change.authority = tostring(fields.authorityType):gsub("^%u", string.lower)
  end
  if rule == "lockup" then
    -- In jsonParsed, `custodian` is the signer, and `lockup` has the new values.
    local values = type(fields.lockup) == "table" and fields.lockup or fields
    change.lockup = {}
    for _, name in ipairs { "unixTimestamp", "epoch", "custodian" } do
      change.lockup[name] = values[name] ~= json.null and values[name] or nil
    end
  else
    change.newAuthority = fields.newAuthority
      or fields.newAuthorized
      or fields.delegate
      or rule == "ownerProgram" and fields.owner
      or json.null
  end
  return change
end

--- Returns the instructions of a token `batch`. Each takes the next `accountCount` of its accounts.
---@param batch table
---@return table[]
local function expand_batch(batch)
  local items, offset = {}, 0
  for index, item in ipairs(batch.args.instructions or {}) do
    local accounts, account_count = {}, item.accountCount or 0
    for position = 1, account_count do
      local account = batch.accounts[offset + position]
      accounts[position] = account
        and { pubkey = account.pubkey, name = (item.accounts or {})[position] }
    end
    offset = offset + account_count
    items[index] =
      { name = item.name or item.type, args = item.args or item.info, accounts = accounts }
  end
  return items
end

--- Returns each change as `{account, authority, newAuthority, instruction}`, or nil if there is none.
---@param formatted table[] the formatted top-level instructions
---@return table[]?
function M.list_changes(formatted)
  local changes = {}
  instructions.walk(formatted, function(instruction, index)
    local rules = RULES[instruction.program] or {}
    local is_batch = rules == TOKEN_RULES and instruction.name == "batch"
    for _, item in ipairs(is_batch and expand_batch(instruction) or { instruction }) do
      if rules[item.name] then
        changes[#changes + 1] = format_change(item, rules[item.name])
        changes[#changes].instruction = index
      end
    end
  end)
  return changes[1] and changes
end

return M
