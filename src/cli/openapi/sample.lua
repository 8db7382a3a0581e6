--- Builds sample arguments for the generated spec. They may be invalid, so the caller validates them.
local document = require "openapi.document"
local json = require "json"
local models = require "openapi.model"
local schemas = require "openapi.schemas"

local MAX_VALUE_COUNT, MAX_REPETITIONS = 500, 200
local STRINGS_BY_FORMAT =
  { date = "2026-03-01", ["date-time"] = "2026-03-01T10:00:00Z", byte = "AA==" }
local CLASS_SAMPLES = { d = "1", w = "a", s = " ", S = "a", D = "a", W = "-", b = "" }

--- Returns a string that a simple regular expression matches: the first alternative of each group,
--- with the fewest repetitions above 0.
---@param pattern string
---@return string
local function sample_pattern(pattern)
  local text, index = "", 1
  while index <= #pattern and #text < 1000 and pattern:sub(index, index) ~= "|" do
    local token = pattern:match("^%b[]", index)
      or pattern:match("^%b()", index)
      or pattern:match("^\\?" .. utf8.charpattern, index)
    local atom = token:match "^%[%^" and "a" or token:match "^%[(\\?.)" or token
    if token:find "^%(." then
      atom = token:find "^%(%?[=!<]" and "" or sample_pattern((token:sub(2, -2):gsub("^%?:", "")))
    elseif atom:find "^\\" then
      atom = CLASS_SAMPLES[atom:sub(2)] or atom:sub(2)
    elseif token == "^" or token == "$" or token == "." then
      atom = token == "." and "a" or ""
    end
    index = index + #token
    local quantifier = pattern:match("^{%d+,?%d*}%??", index) or pattern:match("^[*+?]*", index)
    local count = tonumber(quantifier:match "%d+") or 1
    text, index =
      text .. atom:rep(math.min(math.max(count, 1), MAX_REPETITIONS)), index + #quantifier
  end
  return text
end

---@param value any
---@return number?
local function to_number(value)
  return math.type(value) and value or nil
end

---@param count any
---@return integer
local function get_length(count)
  return math.min(math.max(math.type(count) == "integer" and count or 1, 1), MAX_REPETITIONS)
end

---@param fields { name: string, argument: string?, schema: any, is_required: boolean?, example: any }[]
---@param uses_examples boolean whether to prefer the examples in the document
---@return table
local function build_sample(fields, uses_examples)
  local value_count = 0
  local build_value

  local function build_object(members, is_nonempty)
    local object = setmetatable({}, { [0] = 2 }) -- ordered, as a decoded object is
    for index, field in ipairs(members or {}) do
      if field.is_required or index == 1 and is_nonempty then
        local name = field.argument or field.name
        table.insert(getmetatable(object), name)
        object[name] = uses_examples and field.example or build_value(field.schema)
      end
    end
    return object
  end

  function build_value(schema)
    value_count = value_count + 1
    local model = models.get_model(value_count < MAX_VALUE_COUNT and schema)
    local type_name, values = models.get_types(model)[1], schemas.get_enum_values(model)
    if values then
      return values[1]
    elseif uses_examples and model.example ~= nil then
      return model.example
    elseif model.unions[1] and not model.names[1] then
      local union = model.unions[1]
      return build_value(models.get_model(union[1]).is_null and union[2] or union[1])
    elseif type_name == "object" then
      return build_object(models.get_fields(model), value_count < 10)
    elseif type_name == "array" then
      local list = json.array()
      for index = 1, get_length(model.minItems) do
        list[index] = build_value(model.items)
      end
      return list
    elseif type_name == "integer" or type_name == "number" then
      local minimum = to_number(model.minimum) or to_number(model.exclusiveMinimum) or 0
      local lowest = model.exclusiveMinimum and minimum + 1 or math.max(minimum, 1)
      return math.min(lowest, to_number(model.maximum) or lowest)
    elseif type_name == "boolean" then
      return true
    end
    local pattern = document.to_string(model.pattern)
    return STRINGS_BY_FORMAT[model.format]
      or pattern and #pattern < 1000 and sample_pattern(pattern)
      or ("x"):rep(get_length(model.minLength))
  end

  return build_object(fields)
end

return build_sample
