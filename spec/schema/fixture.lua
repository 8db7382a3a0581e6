-- A client for spec/drivers/schema.c. Schemas and values are JSON text, which preserves key order
-- and every digit of a number.
local assert = require "luassert"
local driver = require "spec.support.driver"
local json = require "spec.support.json"

local M = {}

-- Each request is { schema, value... }. Each response is a list with one result per value, or
-- {compileError, isUnsupported}.
function M.send_requests(mode, requests)
  local lines = {}
  for index, request in ipairs(requests) do
    local line = mode .. "\t" .. table.concat(request, "\t")
    -- A plain search is much faster than gsub on a line of several megabytes.
    lines[index] = line:find("\n", 1, true) and line:gsub("\n", " ") or line
  end
  local responses = driver.send_requests("schema", lines)
  for index, line in ipairs(responses) do
    responses[index] = assert(json.decode(line))
  end
  return responses
end

-- Returns the result of `mode` for each value, with nil for null.
function M.run_mode(mode, schema, ...)
  local results = M.send_requests(mode, { { schema, ... } })[1]
  assert.is_nil(results.compileError)
  for index = 1, select("#", ...) do
    assert.is_not_nil(results[index])
    results[index] = results[index] ~= json.null and results[index] or nil
  end
  return table.unpack(results, 1, select("#", ...))
end

-- Returns the error message for each value, or nil where the value is valid.
function M.validate(schema, ...)
  return M.run_mode("validate", schema, ...)
end

-- Returns the coerced arguments, or the error message.
function M.coerce(schema, ...)
  return M.run_mode("arguments", schema, ...)
end

function M.get_compile_error(schema)
  return M.send_requests("validate", { { schema } })[1].compileError
end

-- Compares the decoded value `actual` with JSON text. Unlike assert.same, distinguishes [] from {}.
function M.assert_json(expected, actual)
  assert.equal(json.encode(assert(json.decode(expected))), json.encode(actual))
end

-- Builds the schema of an object that has only `properties`. All three parameters are JSON text
-- without the enclosing brackets.
function M.build_object(properties, required, keywords)
  local template =
    '{"type":"object","properties":{%s},"required":[%s],"additionalProperties":false%s}'
  return template:format(properties, required or "", keywords and "," .. keywords or "")
end

return M
