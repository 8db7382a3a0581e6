--- Schemas and parsers for the arguments that Solana tools share. `name` is the argument to report
--- in an error.
local amount = require "amount"
local codec = require "codec"
local json = require "json"
local s = require "schema"
local solana = require "solana"

local M = {}

M.address = s.string():trim():describe "An address, in base58"
M.wallet = M.address:describe "A wallet's address, in base58 (not a gateway walletId)"
M.mint = M.address:describe "The token's mint address"
M.signature = s.string():trim():describe "A transaction's signature, in base58"
M.transaction = s.string({ max = 11000 }):trim():describe "A serialized transaction, in base64"
M.decimal = s.any_of { s.string(), s.number() }

M.instruction = s.object {
  programId = s.string(),
  accounts = s.array(
    s.object { pubkey = s.string(), isSigner = s.boolean(), isWritable = s.boolean() }
  ),
  data = s.string():describe "base64",
}

--- Raises an error of kind `invalid`.
---@param format string
---@param ... any
function M.raise_invalid(format, ...)
  error { kind = "invalid", message = format:format(...) }
end

--- Appends `message` to `result.note`.
---@param result table
---@param message string
function M.add_note(result, message)
  result.note = result.note and result.note .. ". " .. message or message
end

---@param text string?
---@param name string
---@return string? text
function M.check_signature(text, name)
  local ok, bytes = pcall(codec.base58_decode, text)
  if text and not (ok and #bytes == 64) then
    M.raise_invalid("%s must be a signature: 64 bytes in base58", name)
  end
  return text
end

--- Formats `number` with no negative exponent: Python writes 0.00001 as 1e-05.
local function format_without_exponent(number)
  local text = json.encode(number)
  local first, remainder, exponent = text:match "^(%d)%.?(%d*)[eE]%-0*([1-9]%d?)$"
  return first and "0." .. ("0"):rep(tonumber(exponent) - 1) .. first .. remainder or text
end

--- Converts `value`, a decimal string or a number, to base units.
---@param value any
---@param decimals integer
---@param name string
---@return solua.Amount
function M.read_amount(value, decimals, name)
  local text = type(value) == "string" and value or format_without_exponent(value)
  local ok, units = pcall(amount.parse, text, decimals)
  if not ok then
    M.raise_invalid("%s: %s", name, (units --[[@as solua.Failure]]).message)
  end
  return units
end

---@param text string
---@param encoding "utf8"|"base64"|"hex"|"base58"
---@param name string
---@return string bytes
function M.read_bytes(text, encoding, name)
  return encoding == "utf8" and text or codec[encoding .. "_decode"](text, name)
end

--- Encodes a seed of a program-derived address.
---@param seed { type: string, value: any }
---@param name string
---@return string bytes
function M.read_seed(seed, name)
  local bits = tonumber(seed.type:match "^u(%d+)$")
  if not bits then
    if type(seed.value) ~= "string" then
      M.raise_invalid("%s must be a string for the type %s", name, seed.type)
    end
    return seed.type == "pubkey" and solana.key(seed.value, name)
      or M.read_bytes(seed.value, seed.type, name)
  end
  local ok, remainder = pcall(M.read_amount, seed.value, 0, name)
  if not ok then
    M.raise_invalid("%s must be an integer in the range of %s, in plain digits", name, seed.type)
  end
  local bytes = {}
  for index = 1, bits // 8 do
    bytes[index], remainder = (remainder % 256):integer(), remainder // 256
  end
  if remainder > 0 then
    M.raise_invalid("%s is too large for a %s", name, seed.type)
  end
  return string.char(table.unpack(bytes))
end

return M
