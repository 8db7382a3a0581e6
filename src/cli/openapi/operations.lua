--- Lists, names and filters the operations of the document.
local document = require "openapi.document"
local source = require "openapi.source"

local to_table = document.to_table

local M = {}

local METHODS = {
  get = true,
  put = true,
  post = true,
  delete = true,
  patch = true,
  options = true,
  head = true,
  trace = true,
}

---@class openapi.Operation
---@field name string its tool's, within the group
---@field method string
---@field path string percent-encoded, apart from each {name}
---@field definition table
---@field path_item table
---@field servers table
---@field security table
---@field url string set by openapi.api, as the next three are
---@field url_setting string
---@field schemes openapi.Scheme[]
---@field auth string?

--- Removes a fragment, which some files use to give one path several operations.
---@param path string
---@return string
local function encode_path(path)
  return ((path:match "[^#]*" .. "{}"):gsub("(.-)(%b{})", function(text, placeholder)
    return text:gsub('[%c "<>\\^`|\x80-\xFF]', function(byte)
      return ("%%%02X"):format(byte:byte())
    end) .. placeholder
  end)):sub(1, -3)
end

--- Returns the first of the `servers` lists that is not empty.
---@param ... table objects that may have one
---@return table
local function find_servers(...)
  for _, owner in ipairs { ... } do
    if to_table(owner.servers)[1] then
      return owner.servers
    end
  end
  return {}
end

--- Returns every operation, and an error message for each path that cannot be read.
---@return openapi.Operation[]
---@return string[]
function M.list_operations()
  local root, operations, errors, used_names = document.root, {}, {}, {}
  for path, item in document.iterate_members(root.paths) do
    local is_resolved, path_item =
      document.call_protected(document.resolve, not path:find "^x%-" and item)
    if not is_resolved or #path > 2000 then
      table.insert(
        errors,
        ("%s: %s"):format(path, is_resolved and "the path is too long" or path_item)
      )
      path_item = {}
    end
    for method, definition in document.iterate_members(path_item) do
      if METHODS[method] and type(definition) == "table" then
        local name = source.to_name(tostring(definition.operationId or ""))
        name = name ~= "" and name or source.to_name(method .. path:gsub("[{}]", ""))
        table.insert(operations, {
          name = source.reserve_name(used_names, (name:gsub("_spec$", "Spec"))),
          method = method:upper(),
          path = encode_path(path),
          definition = definition,
          path_item = path_item,
          servers = find_servers(definition, path_item, root),
          security = to_table(definition.security or root.security),
        })
      end
    end
  end
  return operations, errors
end

--- Returns the set of the `operations` that match a value of `--tag` or `--operation`, or all of
--- them if there is no filter. A value may also be a comma-separated list.
---@param operations openapi.Operation[]
---@param options openapi.Options
---@return table<openapi.Operation, boolean>
function M.select_operations(operations, options)
  local selected, by_tag, by_id = {}, {}, {}
  local function add_to_index(index, key, operation)
    index[key] = index[key] or {}
    table.insert(index[key], operation)
  end
  for _, operation in ipairs(operations) do
    selected[operation] = not options.tags[1] and not options.operations[1]
    add_to_index(by_id, operation.name, operation)
    add_to_index(by_id, tostring(operation.definition.operationId or operation.name), operation)
    for _, tag in ipairs(to_table(operation.definition.tags)) do
      add_to_index(by_tag, tostring(tag), operation)
    end
  end
  local function select_matches(index, values, label)
    for _, value in ipairs(values) do
      for part in (value .. ","):gmatch(index[value] and "(.*)," or "(.-),") do
        for _, operation in
          ipairs(index[part] or document.abort("no operation has the %s %s", label, part))
        do
          selected[operation] = true
        end
      end
    end
  end
  select_matches(by_tag, options.tags, "tag")
  select_matches(by_id, options.operations, "operationId")
  return selected
end

return M
