--- Reads transactions and instructions in each of the RPC's encodings: base64, json and jsonParsed.
--- A node sends a simulation's inner instructions as jsonParsed, whatever was requested.
local codec = require "codec"
local rpc = require "solana.rpc"
local s = require "schema"
local solana = require "solana"
local types = require "solana.types"

local M = {}

local BYTE = s.integer { min = 0, max = 255 }
local INSTRUCTION = s.any_of {
  rpc.open_object { programIdIndex = BYTE, accounts = s.array(BYTE), data = s.string() },
  rpc.open_object {
    programId = s.string(),
    accounts = s.array(s.string()):optional(),
    data = s.string(),
  },
  rpc.open_object {
    programId = s.string(),
    parsed = s.any_of {
      s.string(),
      rpc.open_object { type = s.string(), info = rpc.open_object({}):optional() },
    },
  },
}
local INNER_GROUP = rpc.open_object { index = BYTE, instructions = s.array(s.any()) }
local PARSED_KEY =
  rpc.open_object { pubkey = s.string(), signer = s.boolean(), writable = s.boolean() }

--- The `transaction` of a getTransaction response.
M.transaction = s.any_of {
  s.array(s.string(), { min = 2, max = 2 }),
  rpc.open_object {
    message = s.any_of {
      rpc.open_object {
        accountKeys = s.array(PARSED_KEY, { min = 1 }),
        instructions = s.array(INSTRUCTION):optional(),
      },
      rpc.open_object {
        header = rpc.open_object {
          numRequiredSignatures = BYTE,
          numReadonlySignedAccounts = BYTE,
          numReadonlyUnsignedAccounts = BYTE,
        },
        accountKeys = s.array(s.string(), { min = 1 }),
        instructions = s.array(INSTRUCTION),
      },
    },
  },
}
M.loaded_addresses =
  rpc.nullable(rpc.open_object { writable = s.array(s.string()), readonly = s.array(s.string()) })

--- An instruction with either `data`, or else the node's own decoding in `parsed`.
---@class solana.NodeInstruction
---@field programId string
---@field accounts solana.AccountMeta[]
---@field data? string In base64
---@field parsed? string|{ type: string, info?: table }
---@field parent? integer Of an inner instruction: the top-level one's index, from 0
---@field stackHeight? integer

---@param keys solana.AccountMeta[]
---@param reference integer|string an index from 0, or an address
---@return table account an item of `keys`, or only a `pubkey` for an unlisted address
local function find_account(keys, reference)
  for index, key in ipairs(keys) do
    if reference == index - 1 or reference == key.pubkey then
      return key
    end
  end
  if type(reference) ~= "string" then
    types.raise_invalid("an instruction has the account index %s, which is not listed", reference)
  end
  return { pubkey = reference }
end

---@param keys solana.AccountMeta[]
---@param encoded table matches INSTRUCTION
---@return solana.NodeInstruction
local function read_instruction(keys, encoded)
  local accounts = {}
  for index, reference in ipairs(encoded.accounts or {}) do
    accounts[index] = find_account(keys, reference)
  end
  local program_id = encoded.programId or find_account(keys, encoded.programIdIndex).pubkey
  solana.key(program_id, "programId")
  return {
    programId = program_id,
    accounts = accounts,
    data = encoded.data and codec.base64_encode(codec.base58_decode(encoded.data, "data")),
    parsed = encoded.parsed,
  }
end

---@param message table in the json or jsonParsed encoding
---@param loaded table
---@return solana.AccountMeta[]
local function read_keys(message, loaded)
  local keys, header = {}, message.header
  for index, key in ipairs(message.accountKeys) do
    if type(key) == "table" then
      keys[index] = { pubkey = key.pubkey, isSigner = key.signer, isWritable = key.writable }
    else
      local is_signer = index <= header.numRequiredSignatures
      local last_writable_index = is_signer
          and header.numRequiredSignatures - header.numReadonlySignedAccounts
        or #message.accountKeys - header.numReadonlyUnsignedAccounts
      keys[index] =
        { pubkey = key, isSigner = is_signer, isWritable = index <= last_writable_index }
    end
  end
  -- jsonParsed lists the loaded addresses among its keys.
  for _, kind in
    ipairs(type(message.accountKeys[1]) == "string" and { "writable", "readonly" } or {})
  do
    for _, address in ipairs(loaded[kind] or {}) do
      keys[#keys + 1] = { pubkey = address, isSigner = false, isWritable = kind == "writable" }
    end
  end
  return keys
end

--- Decodes a getTransaction response. Raises `invalid` if it is malformed.
---@param response table
---@param loaded table its `loadedAddresses`
---@return table transaction a solana.Transaction, with only `version`, `accounts` and `instructions`, unless `bytes` is returned
---@return string? bytes
function M.read_transaction(response, loaded)
  local message = response.transaction.message
  if not message then
    local bytes = codec.base64_decode(response.transaction[1])
    return solana.decode_transaction(bytes, loaded), bytes
  end
  local keys, instructions = read_keys(message, loaded), {}
  for index, encoded in ipairs(message.instructions or {}) do
    instructions[index] = read_instruction(keys, encoded)
  end
  local version = math.type(response.version) and "v" .. response.version or "legacy"
  return { version = version, accounts = keys, instructions = instructions }
end

--- Lists a node's `innerInstructions` in the order of execution, without malformed entries.
---@param transaction solana.Transaction
---@param groups any
---@return solana.NodeInstruction[] instructions
---@return boolean is_complete
function M.read_inner_instructions(transaction, groups)
  local list, is_complete = {}, groups ~= nil and s.validate(s.array(INNER_GROUP), groups)
  for _, group in ipairs(is_complete and groups or {}) do
    for _, encoded in ipairs(group.instructions) do
      local ok, instruction = pcall(read_instruction, transaction.accounts, encoded)
      if ok and s.validate(INSTRUCTION, encoded) and transaction.instructions[group.index + 1] then
        instruction.parent, instruction.stackHeight =
          group.index, math.tointeger(encoded.stackHeight)
        list[#list + 1] = instruction
      else
        is_complete = false
      end
    end
  end
  return list, is_complete
end

return M
