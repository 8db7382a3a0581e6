--- RPC requests with validated responses, so that a malformed one never reads as empty or zero.
local json = require "json"
local s = require "schema"
local solana = require "solana"

local M = {}

M.CONFIRMED = { commitment = "confirmed" }

--- Sets of JSON-RPC error codes, for `try`.
M.NO_INDEX = { [-32601] = true, [-32010] = true }
M.NO_HISTORY = { [-32011] = true }
M.INVALID_PARAMS = { [-32602] = true }
M.UNKNOWN_CURSOR = { [-32020] = true }

M.u64 = s.integer { min = 0, max = json.decode "18446744073709551615" }
M.block_time = s.integer { min = 0, max = 253402300799 }

--- Returns the schema of an object with at least `fields`.
---@param fields table
---@return table
function M.open_object(fields)
  return s.object(fields, { open = true })
end

--- Returns `schema` for a field that may be null or omitted.
---@param schema table
---@return table
function M.nullable(schema)
  return s.any_of({ schema, { type = "null" } }):optional()
end

--- Returns `value`, or nil if it is a JSON null.
---@generic T
---@param value T
---@return T?
function M.null_to_nil(value)
  if value ~= json.null then
    return value
  end
end

---@param method string
---@param error_message string?
local function raise_malformed_response(method, error_message)
  local message = "The Solana RPC's response to %s is malformed: %s"
  error { kind = "upstream", message = message:format(method, error_message) }
end

--- Calls `decode` on part of a response, and converts an `invalid` error to `upstream`.
---@param method string
---@param decode function
---@param ... any
---@return any, any # the first two results of `decode`
function M.decode_response(method, decode, ...)
  local ok, result, second_result = pcall(decode, ...)
  if ok then
    return result, second_result
  elseif result.kind == "invalid" then
    raise_malformed_response(method, result.message)
  end
  error(result, 0)
end

---@param method string
---@param result any
---@param schema table
---@return any result
local function validate_response(method, result, schema)
  local valid, error_message = s.validate(schema, result == nil and json.null or result)
  if not valid then
    raise_malformed_response(method, error_message)
  end
  return M.null_to_nil(result)
end

---@param method string
---@param params table?
---@param schema table the schema of the result
---@return any result
function M.call(method, params, schema)
  return validate_response(method, solana.rpc(method, params), schema)
end

--- As `pcall`, but catches only a node's error with one of `codes`.
---@param codes table<integer, boolean>
---@param request function
---@param ... any
---@return boolean ok
---@return any ... the results of `request`
function M.try(codes, request, ...)
  local results = table.pack(pcall(request, ...))
  local failure = not results[1] and results[2]
  if failure and not (type(failure.data) == "table" and codes[failure.data.code]) then
    error(failure, 0)
  end
  return table.unpack(results, 1, results.n)
end

--- Sends `requests` in parallel. Each is `{method, params, schema}`.
---@param requests table[]
---@return any ... the results
function M.call_batch(requests)
  local results = solana.all(requests)
  for index, request in ipairs(requests) do
    results[index] = validate_response(request[1], results[index], request[3])
  end
  return table.unpack(results, 1, #requests)
end

return M
