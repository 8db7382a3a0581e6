--- The input schemas and handler of the tools that build escrow instructions.
local addresses = require "intent.addresses"
local gateway = require "gateway"
local intents = require "intent.schema"
local members = require "intent.members"
local s = require "schema"
local types = require "types"
local validation = require "intent.validation"

local M = {}

local function build_input_schema(fields, names)
  fields.walletAddress = types.address:describe "The signer"
  fields.protocol = types.name:optional()
  fields.intent = intents.build_escrow_schema(names)
  return s.object(fields)
end

--- Returns the input schema of a tool that creates an escrow.
---@param names string[] the members of the intent that it reads
---@return table
function M.build_creation_schema(names)
  return build_input_schema({}, names)
end

--- Returns the input schema of a tool that acts on the escrow `escrowId`.
---@param names string[] the members that it reads, in addition to those that identify the escrow
---@return table
function M.build_action_schema(names)
  local id = types.segment:describe "The escrow's id or address"
  return build_input_schema({ escrowId = id }, { "creator", "escrowAccount", table.unpack(names) })
end

--- Moves an address in `args.escrowId` to `intent.escrowAccount`: the platform would hash it to
--- the id of another account.
local function resolve_address(args, ctx)
  if addresses.is_address(args.escrowId) then
    args.intent = args.intent or {}
    if (args.intent.escrowAccount or args.escrowId) ~= args.escrowId then
      local message =
        "escrowId and intent.escrowAccount disagree (%s and %s): pass only one address"
      ctx.fail(message:format(args.escrowId, tostring(args.intent.escrowAccount)))
    end
    args.intent.escrowAccount = args.escrowId
  end
end

--- Returns a `run` that checks the intent as one of `intent_type`, and posts to `path`.
---@param path string
---@param intent_type string
---@return function
function M.create_handler(path, intent_type)
  return function(args, ctx)
    resolve_address(args, ctx)
    -- The route adds the id in its path to the intent.
    local intent = { escrowId = args.escrowId }
    for name, value in pairs(args.intent or {}) do
      if name == "escrowId" and args.escrowId and tostring(value) ~= args.escrowId then
        local message = "escrowId and intent.escrowId disagree (%s and %s): pass only one"
        ctx.fail(message:format(args.escrowId, tostring(value)))
      end
      intent[name] = value
    end
    local action = { type = intent_type, intent = intent }
    validation.check(action, ctx)
    members.check_closed(action, ctx)
    return (gateway.post(path, args))
  end
end

return M
