-- JSON for specs. `null` is json.null, and decoded tables remember whether they were [] or {}.
-- A bare {} encodes as an object; json.array() is the empty array. Numbers pass through Lua's, so
-- a spec about digits sends json.raw "18446744073709551615" and reads the response's text.
local dkjson = require "dkjson"

local M = { null = dkjson.null }

local ARRAY = { __jsontype = "array" }

function M.array(items)
  return setmetatable(items or {}, ARRAY)
end

-- A value that encodes as exactly `text`.
function M.raw(text)
  return setmetatable({}, {
    __tojson = function()
      return text
    end,
  })
end

-- Returns nil for text that is not JSON.
function M.decode(text)
  local value, position = dkjson.decode(text, 1, M.null, { __jsontype = "object" }, ARRAY)
  if value ~= nil and not text:find("%S", position) then
    return value
  end
end

local function is_array(value)
  return getmetatable(value) == ARRAY or value[1] ~= nil
end

-- Keys are sorted, so equal values have equal texts; unlike assert.same, that tells [] from {}.
function M.encode(value)
  if math.type(value) == "integer" then
    return ("%d"):format(value)
  elseif type(value) ~= "table" or (getmetatable(value) or {}).__tojson then
    return dkjson.encode(value)
  end
  local parts = {}
  if is_array(value) then
    for index, item in ipairs(value) do
      parts[index] = M.encode(item)
    end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  for key, member in pairs(value) do
    parts[#parts + 1] = dkjson.quotestring(key) .. ":" .. M.encode(member)
  end
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "}"
end

return M
