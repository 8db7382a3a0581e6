local jupiter = require "jupiter"
local proposing = require "solana.proposing"
local rpc = require "solana.rpc"
local s = require "schema"
local scaling = require "solana.scale"
local types = require "solana.types"

-- Reserves space for the Compute Budget instructions that solua adds, and for a wallet's own.
local MAX_SWAP_BYTES = 1100

local INSTRUCTIONS = rpc.nullable(s.array(types.instruction))
local RESPONSE_SCHEMA = rpc.open_object {
  setupInstructions = INSTRUCTIONS,
  swapInstruction = types.instruction,
  cleanupInstruction = rpc.nullable(types.instruction),
  otherInstructions = INSTRUCTIONS,
  addressesByLookupTableAddress = rpc.nullable(rpc.open_object {}),
}

--- Omits Jupiter's Compute Budget instructions and tip.
local function list_instructions(body)
  local list = rpc.null_to_nil(body.setupInstructions) or {}
  list[#list + 1] = body.swapInstruction
  list[#list + 1] = rpc.null_to_nil(body.cleanupInstruction)
  local others = rpc.null_to_nil(body.otherInstructions) or {}
  return table.move(others, 1, #others, #list + 1, list)
end

local function list_lookup_tables(body)
  local addresses = {}
  for address in pairs(rpc.null_to_nil(body.addressesByLookupTableAddress) or {}) do
    addresses[#addresses + 1] = address
  end
  table.sort(addresses)
  return addresses[1] and addresses
end

local fields = jupiter.create_fields()
fields.minOutput =
  types.decimal:optional():describe "Reject a swap that could return less, as a wallet displays it"

return jupiter.add_permissions(proposing.create_tool {
  description = "Propose a swap through Jupiter from the user's own wallet. It is rejected unless its "
    .. "simulation spends at most amount, receives the minimum output, and loses nothing else.",
  fields = fields,
  build = function(args, ctx, signer)
    local pair = jupiter.fetch_pair(args, ctx)
    local required_output = args.minOutput
      and scaling.read_amount(pair.output, args.minOutput, "minOutput")
    local body = jupiter.request_quote(ctx, "/build", pair, {
      taker = signer,
      slippageBps = args.slippageBps,
      maxBytes = MAX_SWAP_BYTES,
      dynamicSwap = false, -- such a route can need more compute units than its simulation
    })
    jupiter.check_response(body, RESPONSE_SCHEMA)
    local min_output = jupiter.compute_min_output(body, args.slippageBps)
    if min_output <= 0 or required_output and min_output < required_output then
      types.raise_invalid(
        "The minimum output after slippage is %s, which is too low%s",
        scaling.format_amount(pair.output, min_output),
        required_output and " for minOutput" or ""
      )
    end
    local draft = {
      instructions = list_instructions(body),
      lookupTables = list_lookup_tables(body),
      bounds = {
        { asset = body.inputMint, maxDecrease = body.inAmount },
        { asset = body.outputMint, minIncrease = tostring(min_output) },
      },
    }
    return draft, { quote = jupiter.format_quote(pair, body, min_output) }
  end,
})
