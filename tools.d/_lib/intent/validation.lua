--- The checks that apply to an intent for every role and on every route.
local addresses = require "intent.addresses"
local ignored_options = require "intent.ignored_options"
local json = require "json"
local members = require "intent.members"
local semantics = require "intent.semantics"

local M = {}

-- The platform rewrites all of its stored records on each save, so one large record slows every call.
local MAX_INTENT_BYTES = 16384
local MAX_PROTOCOL_BYTES = 128

--- Returns whether `value` is a JSON object.
---@param value any
---@return boolean
function M.is_object(value)
  return type(value) == "table" and value[1] == nil
end

--- Returns whether `action` carries a transaction or instructions that replace its intent.
---@param action {transaction?: any, instructions?: any}
---@return boolean
function M.is_prebuilt(action)
  return (action.transaction or "") ~= ""
    or (type(action.instructions) == "table" and #action.instructions > 0)
end

--- Rejects an oversized `action.intent` or `action.protocol`.
---@param action {protocol?: any, intent?: any}
---@param path? string the name of the intent in error messages
function M.check_size(action, ctx, path)
  local message = "%s is %d bytes, which exceeds the limit of %d"
  local intent_bytes = action.intent and #json.encode(action.intent) or 0
  if intent_bytes > MAX_INTENT_BYTES then
    ctx.fail(message:format(path or "intent", intent_bytes, MAX_INTENT_BYTES))
  elseif type(action.protocol) == "string" and #action.protocol > MAX_PROTOCOL_BYTES then
    ctx.fail(message:format("protocol", #action.protocol, MAX_PROTOCOL_BYTES))
  end
end

-- A new escrow hashes `memo` as its terms, if it has no other terms.
local function reads_memo(action)
  local intent = action.intent
  return members.is_read(action.type, "memo")
    and type(intent.memo) == "string"
    and not (intent.terms or intent.termsHash)
end

--- Rejects an intent that is oversized, ambiguous, or has an option that the platform ignores.
--- `action` may be unvalidated JSON: the gateway rejects an intent that is not an object.
---@param action {type?: any, protocol?: any, intent?: any}
---@param path? string the name of the intent in error messages
function M.check(action, ctx, path)
  path = path or "intent"
  M.check_size(action, ctx, path)
  local intent = action.intent
  if not M.is_object(intent) then
    return
  elseif intent.soluaId ~= nil then
    ctx.fail(path .. ".soluaId is set by solua, to the id of the journal entry: remove it")
  elseif intent.paperOnly ~= nil and type(intent.paperOnly) ~= "boolean" then
    ctx.fail(path .. ".paperOnly must be true or false: any other value moves real funds")
  end
  local exempt = {}
  for name, value in pairs(intent) do
    exempt[name] = type(value) ~= "table" and members.is_read(action.type, name)
  end
  exempt.paperOnly, exempt.memo = true, reads_memo(action)
  ignored_options.check(intent, ctx, path, exempt)
  semantics.check(action, ctx, path)
  if not M.is_prebuilt(action) then
    addresses.check({ type = action.type, intent = intent }, ctx, path)
  end
end

return M
