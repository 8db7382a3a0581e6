--- Formats Lua source. Text from the OpenAPI file reaches it only through `quote`, `quote_prose` and `to_name`.
local document = require "openapi.document"
local json = require "json"
local native = require "openapi.native"

local M = {}

local MAX_INLINE_BYTES, MAX_LINE_BYTES = 72, 100
--- The shortest indentation, value, comma and line break.
local MIN_ITEM_BYTES = 5
local count_bytes = document.create_expansion_counter(32 << 20, "bytes of Lua")
local ESCAPES = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n" }
local KEYWORDS = {}
for word in
  ([[and break do else elseif end false for function goto if in local nil not or repeat return
  then true until while]]):gmatch "%a+"
do
  KEYWORDS[word] = true
end

---@param character string
---@return string?
local function escape_character(character)
  local code_point = utf8.codepoint(character)
  return ESCAPES[character]
    or native.is_unsafe_code_point(code_point) and ("\\u{%X}"):format(code_point)
    or nil
end

--- Returns a string literal for `text`, which is UTF-8.
---@param text string
---@return string
function M.quote(text)
  count_bytes(#text)
  return '"' .. text:gsub('[%c"\\\xC2-\xF4][\x80-\xBF]*', escape_character) .. '"'
end

--- As `quote`, for prose. A long text continues on further lines, after `\z`.
---@param text string with no consecutive spaces
---@param column integer the approximate column at which the literal starts
---@return string
function M.quote_prose(text, column)
  local literal = M.quote(text)
  if column + #literal <= MAX_LINE_BYTES then
    return literal
  end
  return (
    literal:gsub("[^ ]+ *", function(word)
      local is_overflow = column + #word > MAX_LINE_BYTES - 10 and not word:find '^"'
      column = (is_overflow and 6 or column) + #word
      return is_overflow and "\\z\n  " .. word or nil
    end)
  )
end

--- Returns `name = value`, for a table constructor.
---@param name string
---@param value string an expression
---@return string
function M.format_field(name, value)
  count_bytes(#name)
  local is_identifier = name:find "^[%a_][%w_]*$" and not KEYWORDS[name]
  return (is_identifier and name or "[" .. M.quote(name) .. "]") .. " = " .. value
end

--- Returns a table constructor, on one line if it is short and `is_multiline` is not set.
---@param items string[]
---@param is_multiline? boolean
---@return string
function M.format_table(items, is_multiline)
  count_bytes(MIN_ITEM_BYTES * #items)
  local line = table.concat(items, ", ")
  if line == "" then
    return "{}"
  elseif not is_multiline and #line <= MAX_INLINE_BYTES and not line:find("\n", 1, true) then
    return "{ " .. line .. " }"
  end
  return "{\n  " .. table.concat(items, ",\n"):gsub("\n", "\n  ") .. ",\n}"
end

--- Returns an expression for the JSON `value`.
---@param value any
---@return string
function M.format_value(value)
  if type(value) == "string" then
    return M.quote(value)
  elseif type(value) == "boolean" or math.type(value) and value ~= math.mininteger then
    return json.encode(value)
  end
  local text, items = json.encode(value), {}
  if type(value) ~= "table" or text == "[]" then
    -- A literal is exact only if a float preserves its digits.
    local is_short_number = #text <= 15 and math.abs(tonumber(text) or math.huge) < 1e300
    return is_short_number and text or ('require("json").decode %s'):format(M.quote(text))
  end
  for index, item in ipairs(value) do
    items[index] = M.format_value(item)
  end
  for name, member in document.iterate_members(value) do
    items[#items + 1] = M.format_field(name, M.format_value(member))
  end
  return M.format_table(items)
end

--- Returns a constructor with those of the `name, value` pairs whose JSON value is not nil, or nil
--- if there are none.
---@param ... any
---@return string?
function M.format_options(...)
  local items = {}
  for index = 1, select("#", ...), 2 do
    local name, value = select(index, ...)
    items[#items + 1] = value ~= nil and M.format_field(name, M.format_value(value)) or nil
  end
  return items[1] and M.format_table(items)
end

--- Returns `text` with only letters, digits and inner `_` and `-`. The result may be empty.
---@param text string
---@return string
function M.to_name(text)
  return (text:sub(1, 300):gsub("[^%w_-]+", "_"):match "%w.*" or ""):sub(1, 96):match "(.-)[_-]*$"
end

--- Returns `name`, with a numeric suffix if `used` has it in any letter case, and adds it to `used`.
---@param used table<string, integer>
---@param name string
---@return string
function M.reserve_name(used, name)
  local key, candidate = name:lower(), name
  while used[candidate:lower()] do
    used[key] = used[key] + 1
    candidate = name .. "_" .. used[key]
  end
  used[candidate:lower()] = 1
  return candidate
end

local MARKUP_TAGS =
  { p = " ", br = " ", li = " ", ul = " ", a = "", b = "", em = "", code = "", strong = "" }

--- Returns Markdown `text` on one line without link targets, truncated to `max_bytes` at the end
--- of a sentence if possible. Returns nil for blank text, or any other type.
---@param text any
---@param max_bytes integer
---@return string?
function M.summarize(text, max_bytes)
  if type(text) ~= "string" then
    return nil
  end
  text = text:sub(1, 4 * max_bytes)
  text = text:sub(1, (select(2, utf8.len(text)) or 0) - 1)
  text = text:gsub("%[([^][]*)%]%([^()]*%)", "%1"):gsub("</?(%a+)[^<>]*>", MARKUP_TAGS)
  text = text:gsub("%s+", " "):match "^ ?(.-) ?$"
  if #text > max_bytes then
    local head = text:sub(1, utf8.offset(text, 0, max_bytes) - 1)
    text = head:match "^(.*[.!?]) " or (head:match "^(.*) " or head) .. "…"
  end
  return text ~= "" and text or nil
end

return M
