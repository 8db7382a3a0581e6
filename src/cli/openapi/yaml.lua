--- Decodes YAML to the values that json.decode returns, with the core schema of YAML 1.2.
local json = require "json"
local native = require "openapi.native"

local MAX_DEPTH = 200
--- The size that aliases may add to a document. A value counts as its bytes, plus VALUE_BYTES.
local MAX_ALIAS_BYTES, VALUE_BYTES = 64 << 20, 16
--- As TABLE_KIND_OBJECT in sandbox/value.h.
local OBJECT_KIND = 2

---@type table<string, any>
local CONSTANTS = { [""] = json.null, ["~"] = json.null }
for word, value in pairs { null = json.null, ["true"] = true, ["false"] = false } do
  CONSTANTS[word], CONSTANTS[word:upper()] = value, value
  CONSTANTS[word:gsub("^.", string.upper)] = value
end

--- Returns the number that `text` denotes, with all its digits, or nil. JSON has no form for .inf
--- and .nan, so they stay strings.
---@param text string
---@return any
local function parse_number(text)
  if #text > 400 then
    return nil
  elseif text:find "^0x%x+$" then
    return #text <= 17 and tonumber(text) or nil
  elseif text:find "^0o[0-7]+$" then
    return #text <= 23 and tonumber(text:sub(3), 8) or nil
  end
  local sign, whole, point, fraction, exponent = text:match "^([-+]?)(%d*)(%.?)(%d*)(.*)"
  if whole .. fraction == "" or not (exponent == "" or exponent:find "^[eE][-+]?%d+$") then
    return nil
  end
  whole = whole:match "^0*(%d.*)" or "0"
  fraction = point ~= "" and fraction == "" and "0" or fraction
  return json.decode(sign:gsub("+", "") .. whole .. point .. fraction .. exponent)
end

---@param text string a plain scalar
---@return any
local function resolve_scalar(text)
  local constant = CONSTANTS[text]
  if constant ~= nil then
    return constant
  end
  return text:find "^[-+.%d]" and parse_number(text) or text
end

---@param object table
---@param key string
---@param value any
local function set_member(object, key, value)
  if object[key] == nil then
    table.insert(getmetatable(object), key)
  end
  object[key] = value
end

--- Applies a `<<` key: adds the members of `source`, a mapping or a list of them, that `object` lacks.
---@param object table
---@param source table
local function merge_members(object, source)
  for _, mapping in ipairs(source[1] and source or { source }) do
    for _, key in ipairs(type(mapping) == "table" and getmetatable(mapping) or {}) do
      if object[key] == nil then
        set_member(object, key, mapping[key])
      end
    end
  end
end

--- Returns the value of the only document in `text`. An alias shares the table of its anchor.
---@param text string
---@return any
local function decode_yaml(text)
  -- libyaml rejects DEL and C1 controls, and breaks lines at U+0085, U+2028 and U+2029. YAML 1.2
  -- allows all of them in quotes, and published descriptions have them.
  for _, pattern in ipairs { "\xC2[\x80-\x9F]", "\xE2\x80[\xA8\xA9]", "\x7F" } do
    text = text:find(pattern:sub(1, 1), 1, true) and text:gsub(pattern, " ") or text
  end
  local read_event = native.parse_yaml_events(text)
  local anchors, size, alias_size = {}, 0, 0
  local read_value

  ---@return any # It never returns
  local function raise_at(line, message, ...)
    error(("line %d: " .. message):format(line, ...), 0)
  end

  local function read_sequence(depth)
    local list = json.array()
    while true do
      local value = read_value(depth, read_event())
      if value == nil then
        return list
      end
      list[#list + 1] = value
    end
  end

  local function read_mapping(depth)
    local object = setmetatable({}, { [0] = OBJECT_KIND })
    while true do
      local kind, line, anchor, key = read_event()
      key = read_value(depth, kind, line, anchor, key, false)
      if key == nil then
        return object
      elseif type(key) == "table" then
        raise_at(line, "a key must be a scalar")
      end
      local value = read_value(depth, read_event())
      if key == "<<" and type(value) == "table" then
        merge_members(object, value)
      else
        set_member(object, tostring(key), value)
      end
    end
  end

  local function read_alias(line, name)
    local anchor = anchors[name] or raise_at(line, "the alias *%s has no anchor", name)
    if not anchor.size then
      raise_at(line, "the alias *%s is inside its own anchor, which forms a cycle", name)
    end
    size, alias_size = size + anchor.size, alias_size + anchor.size
    if alias_size > MAX_ALIAS_BYTES then
      raise_at(line, "aliases expand to more than the limit of %d bytes", MAX_ALIAS_BYTES)
    end
    return anchor.value
  end

  --- Returns the value that starts with the given event, or nil at the end of a container.
  function read_value(depth, kind, line, anchor_name, scalar, is_plain)
    if kind == "end" or not kind then
      return nil
    elseif kind == "error" then
      raise_at(line, "invalid YAML: %s", scalar)
    elseif kind == "alias" then
      return read_alias(line, anchor_name)
    elseif depth > MAX_DEPTH then
      raise_at(line, "nesting exceeds the limit of %d levels", MAX_DEPTH)
    end
    local anchor, initial_size, value = anchor_name and {}, size, scalar
    if anchor then
      anchors[anchor_name] = anchor
    end
    size = size + VALUE_BYTES + (scalar and #scalar or 0)
    if kind ~= "scalar" then
      value = (kind == "mapping" and read_mapping or read_sequence)(depth + 1)
    elseif is_plain then
      value = resolve_scalar(scalar)
    end
    if anchor then
      anchor.value, anchor.size = value, size - initial_size
    end
    return value
  end

  local document = read_value(0, read_event())
  if read_value(0, read_event()) ~= nil then
    error("it contains more than one YAML document", 0)
  end
  return document
end

return decode_yaml
