--- Formats a transaction's instructions, logs and errors for tool results.
local accounts = require "solana.accounts"
local amount = require "amount"
local anchor = require "anchor"
local authorities = require "solana.authorities"
local changes = require "solana.changes"
local codec = require "codec"
local encoding = require "solana.encoding"
local instructions = require "solana.instructions"
local json = require "json"
local rpc = require "solana.rpc"
local s = require "schema"
local solana = require "solana"
local types = require "solana.types"

local M = {}

M.logs = rpc.nullable(s.array(s.string()))
M.verbose = s.boolean():optional():describe "Omit no logs, accounts or data, however large"

local LOG_TRUNCATED = "Log truncated"
local NOTES = {
  balances = "The node did not report all balances, so what is not listed is unknown",
  truncated = "The node truncated the logs, so events may be missing, and an error may come from "
    .. "an inner program",
  no_logs = "The node returned no logs, so events may be missing",
  no_inner = "The node did not return all instructions, so changes of authority may be missing",
  no_tokens = "Token metadata could not be fetched, so names and symbols may be missing",
  extra_bytes = "extraBytes counts bytes left unread after the last known field, so the decoded "
    .. "values may be incomplete or wrong",
}

--- A program's own lines start with "Program", so only the runtime can write the marker.
---@param logs string[]?
---@return boolean
local function is_log_truncated(logs)
  for _, line in ipairs(logs or {}) do
    if line == LOG_TRUNCATED then
      return true
    end
  end
  return false
end

--- The execution result of a landed or simulated transaction.
---@class solana.Run
---@field bytes? string The transaction
---@field meta table Has `err`, and perhaps `fee` and the balances
---@field logs? string[]
---@field units? integer

--- Lists the top-level and then the inner instructions, as `anchor.names` takes them.
---@param transaction solana.Transaction
---@param inner solana.NodeInstruction[]
---@return solana.NodeInstruction[]
local function list_instructions(transaction, inner)
  local list = table.move(transaction.instructions, 1, #transaction.instructions, 1, {})
  return table.move(inner, 1, #inner, #list + 1, list)
end

---@param transaction solana.Transaction
---@param list solana.NodeInstruction[] from `list_instructions`
---@param names anchor.Names
---@return table
local function format_summary(transaction, list, names)
  local top_level, memos, has_extra_bytes = json.array(), {}, false
  for index, instruction in ipairs(list) do
    local formatted = instructions.format(instruction, names.instructions[index])
    local parent = instruction.parent and top_level[instruction.parent + 1]
    if parent then
      parent.innerInstructions = parent.innerInstructions or {}
    end
    table.insert(parent and parent.innerInstructions or top_level, formatted)
  end
  instructions.walk(top_level, function(instruction)
    memos[#memos + 1] = instruction.program == "Memo" and (instruction.args or {}).text or nil
    has_extra_bytes = has_extra_bytes or instruction.extraBytes ~= nil
  end)
  for _, event in ipairs(names.events) do
    has_extra_bytes = has_extra_bytes or event.extraBytes ~= nil
  end
  return {
    version = transaction.version,
    feePayer = transaction.accounts[1].pubkey,
    config = transaction.config,
    instructions = top_level,
    memos = memos[1] and memos,
    events = names.events[1] and names.events,
    idlNotice = names.notice,
    note = has_extra_bytes and NOTES.extra_bytes or nil,
  }
end

--- Formats `transaction` without an execution result.
---@param transaction solana.Transaction
---@return table
function M.format_transaction(transaction)
  local list = list_instructions(transaction, {})
  return format_summary(transaction, list, anchor.names { instructions = list })
end

--- Returns whether each signer's signature is "valid", "invalid" or "missing".
---@param transaction solana.Transaction
---@return table[]
function M.verify_signers(transaction)
  local signers = {}
  for index, signature in ipairs(transaction.signatures) do
    local address, status = transaction.accounts[index].pubkey, "missing"
    if signature then
      local bytes, key = codec.base58_decode(signature), solana.key(address)
      status = codec.ed25519_verify(bytes, transaction.message, key) and "valid" or "invalid"
    end
    signers[index] = { address = address, signature = signature or nil, status = status }
  end
  return signers
end

--- Formats `transaction` with its execution result `run`.
---@param transaction solana.Transaction
---@param run solana.Run
---@return table
function M.format_execution(transaction, run)
  local meta, logs = run.meta, rpc.null_to_nil(run.logs)
  local err, fee = rpc.null_to_nil(meta.err), rpc.null_to_nil(meta.fee)
  local failure = err and solana.explain_error(err, logs, run.bytes)
  local is_truncated = is_log_truncated(logs)
  local inner, is_inner_complete =
    encoding.read_inner_instructions(transaction, meta.innerInstructions)
  local list = list_instructions(transaction, inner)
  local token_changes, mints = changes.diff_token_balances(transaction.accounts, meta), json.array()
  for index, change in ipairs(token_changes or {}) do
    mints[index] = change.mint
  end
  -- A failure reverts every event, and only complete logs identify the failed program.
  local names = anchor.names {
    instructions = list,
    inner = not err and inner or nil,
    mints = mints,
    logs = not err and logs or nil,
    error = logs and not is_truncated and failure or nil,
  }
  local report = format_summary(transaction, list, names)
  report.logs, report.error = logs, failure
  if names.error then
    report.error.name, report.error.claim = names.error.name, names.error.message
  end
  report.fee = fee and { lamports = amount.of(fee), sol = amount.of(fee):format(9) }
  report.computeUnits = rpc.null_to_nil(run.units)
  report.solChanges = changes.diff_sol_balances(transaction.accounts, meta)
  report.tokenChanges = token_changes
  for _, change in ipairs(token_changes or {}) do
    accounts.add_identity(change, names.tokens[change.mint])
  end
  report.authorityChanges = not err and authorities.list_changes(report.instructions) or nil
  if mints[1] and not names.areTokensComplete then
    types.add_note(report, NOTES.no_tokens)
  end
  if not (err or is_inner_complete) then
    types.add_note(report, NOTES.no_inner)
  end
  if not (err or report.solChanges and report.tokenChanges) then
    types.add_note(report, NOTES.balances)
  end
  if is_truncated then
    report.logsTruncated = true
    types.add_note(report, NOTES.truncated)
  elseif not (logs or err) then
    types.add_note(report, NOTES.no_logs)
  end
  return report
end

return M
