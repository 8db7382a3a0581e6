--- Formats instructions for tool results, with their names and arguments where those are known.
local amount = require "amount"
local codec = require "codec"
local json = require "json"
local solana = require "solana"

local M = {}

-- The prefix of the instruction with which Anchor's `emit_cpi!` records an event.
local EVENT_TAG = "\xe4\x45\xa5\x2e\x51\xcb\x9a\x1d"

--- Converts a node's jsonParsed form, whose `info` has both the arguments and the accounts.
---@param parsed string|{ type: string, info?: table }
---@return table
local function convert_parsed(parsed)
  if type(parsed) == "string" then
    return { name = "memo", args = { text = parsed } }
  end
  local args = parsed.info or {}
  if type(args.tokenAmount) == "table" then
    args.amount, args.decimals = args.tokenAmount.amount, args.tokenAmount.decimals
    args.tokenAmount = nil
  end
  local has_lamports, lamports = pcall(amount.of, args.lamports)
  if has_lamports then
    args.lamports, args.sol = lamports, lamports:format(9)
  end
  return { name = parsed.type, args = args }
end

---@param instruction solana.NodeInstruction
---@return table? decoded nil unless it is a native instruction or an Anchor event
local function decode_without_idl(instruction)
  if not instruction.data then
    return convert_parsed(instruction.parsed)
  end
  local data = codec.base64_decode(instruction.data)
  return solana.decode_instruction(instruction.programId, data, instruction.accounts)
    or instruction.parent and data:sub(1, #EVENT_TAG) == EVENT_TAG and { name = "emitEvent" }
    or nil
end

--- An inner instruction's accounts have no flags, because the transaction's do not apply to it.
---@param instruction solana.NodeInstruction
---@param idl_instruction anchor.NamedInstruction|false the names from the program's IDL
---@return table
function M.format(instruction, idl_instruction)
  local native = decode_without_idl(instruction)
  local named = native or idl_instruction or {}
  local accounts = json.array()
  for index, account in ipairs(instruction.accounts) do
    accounts[index] = { pubkey = account.pubkey, name = named.accounts and named.accounts[index] }
    if not instruction.parent then
      accounts[index].isSigner, accounts[index].isWritable = account.isSigner, account.isWritable
    end
  end
  return {
    programId = instruction.programId,
    program = solana.program_name(instruction.programId),
    idl = not native and named.program or nil,
    name = named.name,
    args = named.args,
    extraBytes = named.extraBytes,
    absentFields = named.absentFields,
    accounts = instruction.data and accounts,
    data = instruction.data,
    stackHeight = instruction.stackHeight,
  }
end

--- Calls `visit` for each formatted instruction, inner ones too, in the order of execution.
---@param instructions table[]
---@param visit fun(instruction: table, top_level_index: integer, is_inner: boolean) the index is from 0
function M.walk(instructions, visit)
  for index, instruction in ipairs(instructions) do
    visit(instruction, index - 1, false)
    for _, inner in ipairs(instruction.innerInstructions or {}) do
      visit(inner, index - 1, true)
    end
  end
end

return M
