--- Input schemas and error handling shared by the web3mcp tools.
local s = require "schema"

local M = {}

M.program_id = s.string():describe "The program's address"

--- Builds the input schema of web3mcp.read or web3mcp.prepare.
---@param signer_description string
---@param idempotency_key? table the schema of that argument, if the tool has it
---@return table
function M.build_input_schema(signer_description, idempotency_key)
  return s.object {
    programId = M.program_id,
    tool = s.string():describe "A name from web3mcp.discover",
    args = s.object({}, { open = true })
      :with({ ["x-verbatim"] = true })
      :optional()
      :describe 'As the tool\'s inputSchema says. A u64 is a string, as "1000"',
    signer = s.string({ min = 1 }):optional():describe(signer_description),
    fingerprint = s.string({ min = 1 })
      :optional()
      :describe "From web3mcp.discover; refuses a changed program",
    idempotencyKey = idempotency_key,
  }
end

--- Calls `action(...)`. If the program has an IDL but no config, appends a hint to the error.
---@generic T
---@param action fun(...): T
---@return T
function M.call_with_idl_hint(action, ...)
  local ok, result = pcall(action, ...)
  if ok then
    return result
  end
  local failure = result --[[@as solua.Failure]]
  if type(failure) == "table" and type(failure.data) == "table" and failure.data.hasIdl then
    failure.message = failure.message .. ". It has an Anchor IDL, so use anchor.describe"
  end
  error(failure, 0)
end

return M
