--- Omits details from a transaction's report until it is small enough for a model's context.
local instructions = require "solana.instructions"
local json = require "json"
local types = require "solana.types"

local M = {}

local MAX_BYTES = 16384
local ERROR_LOG_LINE_COUNT = 8

--- Removes `object[name]`, and returns whether it was set.
---@param object table
---@param name string
---@return boolean
local function remove_field(object, name)
  local was_set = object[name] ~= nil
  object[name] = nil
  return was_set
end

--- Returns a step that removes the field `name` from each instruction that matches.
---@param name string
---@param is_match fun(instruction: table, is_inner: boolean): any
---@return fun(report: table): boolean
local function create_instruction_step(name, is_match)
  return function(report)
    local has_removed = false
    instructions.walk(report.instructions, function(instruction, _, is_inner)
      has_removed = is_match(instruction, is_inner) and remove_field(instruction, name)
        or has_removed
    end)
    return has_removed
  end
end

--- Keeps the last lines of a failed transaction, which explain the error.
local function remove_logs(report)
  local logs = report.logs or {}
  if report.error and #logs > ERROR_LOG_LINE_COUNT then
    report.logs = table.move(logs, #logs - ERROR_LOG_LINE_COUNT + 1, #logs, 1, {})
    return true
  end
  return not report.error and remove_field(report, "logs")
end

local function remove_event_data(report)
  for _, event in ipairs(report.events or {}) do
    event.data = nil
  end
  return report.events ~= nil
end

local function is_named(instruction)
  return instruction.name
end

local function is_not_native(instruction)
  return not instruction.program
end

local function is_inner_instruction(_, is_inner)
  return is_inner
end

local function is_any()
  return true
end

-- From the least informative detail to the most. Each function returns whether it removed any.
---@type { [1]: string, [2]: fun(report: table): boolean }[]
local STEPS = {
  { "data of named instructions", create_instruction_step("data", is_named) },
  { "logs", remove_logs },
  { "accounts of non-native instructions", create_instruction_step("accounts", is_not_native) },
  { "data of unnamed instructions", create_instruction_step("data", is_any) },
  { "accounts of inner instructions", create_instruction_step("accounts", is_inner_instruction) },
  { "event data", remove_event_data },
  { "accounts", create_instruction_step("accounts", is_any) },
  { "args of inner instructions", create_instruction_step("args", is_inner_instruction) },
  { "args", create_instruction_step("args", is_any) },
}

--- Lists what it removes in `report.omitted`. Names, changes, memos and the error always stay.
---@param report table
---@return table report
function M.apply(report)
  local omitted = {}
  for _, step in ipairs(STEPS) do
    if #json.encode(report) <= MAX_BYTES - 512 then -- the remainder is for `omitted` and the note
      break
    end
    omitted[#omitted + 1] = step[2](report) and step[1] or nil
  end
  if omitted[1] then
    report.omitted = omitted
    types.add_note(report, "For the omitted details, set verbose to true")
  end
  return report
end

return M
