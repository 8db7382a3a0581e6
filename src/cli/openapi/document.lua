--- Reads the OpenAPI file, and resolves references in it. One process imports one document.
local decode_yaml = require "openapi.yaml"
local json = require "json"
local native = require "openapi.native"

local M = {}

local MAX_FILE_BYTES = 64 << 20
local EMPTY = {}

--- Raises an error that ends the import. Any other error skips only the current operation.
---@param message string a format
---@param ... any
---@return any # It never returns
function M.abort(message, ...)
  error({ abort_message = message:format(...) }, 0)
end

--- As `pcall`, for a function with one result, but propagates the error of `abort`.
---@param callback function
---@param ... any
---@return boolean
---@return any
function M.call_protected(callback, ...)
  local ok, result = pcall(callback, ...)
  if not ok and M.to_table(result).abort_message then
    error(result, 0)
  end
  return ok, result
end

--- Returns a function that adds to a total, and aborts once the total exceeds `limit`. References
--- let a small file expand to any size.
---@param limit integer
---@param unit string
---@return fun(count: integer)
function M.create_expansion_counter(limit, unit)
  local total = 0
  return function(count)
    total = total + count
    if total > limit then
      M.abort("it expands to more than the limit of %d %s", limit, unit)
    end
  end
end

--- Returns `value` if it is a table, and otherwise an empty one, which must not be modified.
---@param value any
---@return table
function M.to_table(value)
  return type(value) == "table" and value or EMPTY
end

---@param value any
---@return string?
function M.to_string(value)
  return type(value) == "string" and value or nil
end

--- Iterates over the members of a decoded object in the file's order, and over nothing otherwise.
---@param object any
---@return fun(): string?, any
function M.iterate_members(object)
  local keys, index = type(object) == "table" and getmetatable(object) or EMPTY, 0
  return function()
    index = index + 1
    return keys[index], keys[index] and object[keys[index]]
  end
end

---@param reference string
---@return any
local function find_target(reference)
  if not reference:find "^#" then
    M.abort(
      "the $ref %s is remote, and nothing is fetched; bundle the API into one file",
      reference
    )
  end
  local pointer = reference:gsub("%%(%x%x)", function(hex)
    return string.char(tonumber(hex, 16))
  end)
  local target = pointer:find "^#/" and M.root or nil
  for token in pointer:gmatch "/([^/]*)" do
    local container = M.to_table(target)
    token = token:gsub("~1", "/"):gsub("~0", "~")
    target = container[container[1] ~= nil and token:find "^%d+$" and tonumber(token) + 1 or token]
  end
  return target
end

local is_chain_acyclic = {}

--- Aborts if the chain of references from `reference` has a remote one or a cycle.
---@param reference string?
local function check_chain(reference)
  local chain = {}
  while reference and not is_chain_acyclic[reference] do
    if chain[reference] then
      M.abort("the $ref %s forms a cycle", reference)
    end
    chain[reference] = true
    reference = M.to_string(M.to_table(find_target(reference))["$ref"])
  end
  for member in pairs(chain) do
    is_chain_acyclic[member] = true
  end
end

local targets = {}

--- Returns the value that `reference` names.
---@param reference string
---@return any
function M.get_target(reference)
  if targets[reference] == nil then
    check_chain(reference) -- check_references skips those in extensions
    targets[reference] = find_target(reference)
  end
  if targets[reference] == nil then
    error(("the $ref %s names nothing"):format(reference), 0)
  end
  return targets[reference]
end

--- Follows the chain of references from `value`, and returns its end as a table.
---@param value any
---@return table
function M.resolve(value)
  while M.to_string(M.to_table(value)["$ref"]) do
    value = M.get_target(value["$ref"])
  end
  return M.to_table(value)
end

--- Checks each reference in `value`, apart from those in examples and extensions.
---@param value table
---@param has_names boolean whether its keys are names that the author chose
local function check_references(value, has_names)
  if type(value["$ref"]) == "string" and not is_chain_acyclic[value["$ref"]] then
    check_chain(value["$ref"])
  end
  for key, member in next, value do
    if type(member) == "table" then
      local is_data = key == "example" or key == "examples" or tostring(key):find "^x%-"
      if has_names or not is_data then
        check_references(member, not has_names and (key == "properties" or key == "schemas"))
      end
    end
  end
end

---@param text string
---@param path string
---@return any
local function decode(text, path)
  if text:find "^\x1f\x8b" or text:find "^PK\3\4" or text:find "^\x28\xb5\x2f\xfd" then
    error("it is compressed; decompress it first", 0)
  end
  text = text:find "^\xef\xbb\xbf" and text:sub(4) or text
  if not text:find "^%s*{" then
    return decode_yaml(text)
  end
  local is_json, value = pcall(json.decode, text)
  if is_json then
    return value
  end
  -- YAML is a superset of JSON that allows duplicate keys, and may start with a flow mapping.
  local is_yaml, yaml_value = pcall(decode_yaml, text)
  if is_yaml then
    return yaml_value
  end
  error(tostring(path:find "%.ya?ml$" and yaml_value or value), 0)
end

--- Reads the file `path` into `M.root`.
---@param path string
function M.load(path)
  local text, read_error = native.read_file(path, MAX_FILE_BYTES)
  if not text then
    M.abort("cannot read it: %s", read_error)
  end
  local is_decoded, root = pcall(decode, text, path)
  if not is_decoded then
    M.abort("%s", root)
  end
  M.root = M.to_table(root)
  if M.root.swagger then
    M.abort "it is Swagger 2.0; convert it to OpenAPI 3 first"
  elseif not (tostring(M.root.openapi) .. "."):find "^3%.[01]%." then
    M.abort("its openapi member must be 3.0 or 3.1, but is %s", M.root.openapi or "missing")
  end
  check_references(M.root, false)
end

return M
