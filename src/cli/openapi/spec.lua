--- Generates the spec of an imported group, with one case for each tool.
local build_sample = require "openapi.sample"
local s = require "schema"
local source = require "openapi.source"

local M = {}

local TEMPLATE = [[
local t = require "solua.test"

--- Calls `tool`, and checks the method and the end of the path of its last request.
local function assert_sends(tool, args, method, path)
  t.http("*", { json = { access_token = "stand-in-token" } })
  local _, failure = t.call(tool, args)
  assert.is_nil(failure)
  local request = table.remove(t.sent())
  assert.equal(method, request.method)
  assert.matches(path:gsub("%%p", "%%%%%%0"):gsub("%%%%{.-%%%%}", "[^/]+") .. "$", request.path)
end

describe("%s", function()
%send)
]]

--- Returns the case for `operation`, which is pending if no sample is valid.
---@param tool_name string
---@param operation openapi.Operation
---@param arguments openapi.Argument[]
---@param input table? the tool's schema
---@return string
function M.generate_case(tool_name, operation, arguments, input)
  local path = operation.path:match "[^?]*"
  local title = source.quote(("%s sends %s %s"):format(operation.name, operation.method, path))
  for _, uses_examples in ipairs { false, true } do
    local sample = build_sample(arguments, uses_examples)
    if not input or s.validate(input, sample) then
      return ('  it(%s, function()\n    assert_sends("%s", %s, "%s", %s)\n  end)\n'):format(
        title,
        tool_name,
        source.format_value(sample):gsub("\n", "\n    "),
        operation.method,
        source.quote(path)
      )
    end
  end
  return ("  pending(%s) -- needs sample arguments\n"):format(title)
end

---@param group string
---@param cases string[]
---@return string
function M.generate_file(group, cases)
  return TEMPLATE:format(group, table.concat(cases, "\n"))
end

return M
