--- `solua import openapi`. Generates and loads every file in memory, and only then writes them.
local api = require "openapi.api"
local document = require "openapi.document"
local generate_tool = require "openapi.tool"
local native = require "openapi.native"
local operation_list = require "openapi.operations"
local output = require "openapi.output"
local schemas = require "openapi.schemas"
local spec = require "openapi.spec"

--- As MAX_SOURCE_BYTES in tool/loader/source.h.
local MAX_SOURCE_BYTES = 1 << 20

---@class openapi.Options
---@field path string
---@field group string
---@field base_url string?
---@field tags string[]
---@field operations string[]
---@field directories string[] the tool directories; the files go in the last

---@param format string
---@param ... any
local function print_line(format, ...)
  print(native.escape_line(format:format(...)))
end

---@param count integer
---@param noun string
---@return string
local function format_count(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

--- Returns a function that runs generated source, and appends each module that it requires to `files`.
---@param files table[]
---@param group string
---@param api_source string
---@return fun(text: string): any
local function create_loader(files, group, api_source)
  local loaded = { http = require "http", json = require "json", schema = require "schema" }
  local environment = {}
  local function run_source(text)
    if #text > MAX_SOURCE_BYTES then
      error(("a generated file exceeds the limit of %d bytes"):format(MAX_SOURCE_BYTES), 0)
    end
    return assert(load(text, "=generated", "t", environment))()
  end
  function environment.require(name)
    if not loaded[name] then
      local text = name == group .. ".api" and api_source
        or schemas.get_module_source(name:match "[^.]*$")
      loaded[name] = run_source(text)
      table.insert(files, { path = "_lib/" .. name:gsub("%.", "/") .. ".lua", text = text })
    end
    return loaded[name]
  end
  return run_source
end

--- Prints the environment variables that `operations` need.
---@param operations openapi.Operation[]
local function print_variables(operations)
  local is_printed = {}
  local function print_variable(name, comment)
    if not is_printed[name] then
      is_printed[name] = true
      print_line("  %-28s %s", name, comment)
    end
  end
  local function print_url_setting(name, url)
    local has_server = not url:find "^https://no%-server%.invalid"
    print_variable(name, has_server and "default " .. url or "required: the file names no server")
  end
  print "\nEnvironment variables:"
  for _, operation in ipairs(operations) do
    print_url_setting(operation.url_setting, operation.url)
    for _, scheme in ipairs(operation.schemes) do
      if scheme.token_url then
        print_url_setting(scheme.token_url_setting, scheme.token_url)
      end
      for _, name in ipairs(scheme.variables) do
        print_variable(
          name,
          (scheme.is_required and "required by " or "optional, for ") .. scheme.key
        )
      end
    end
  end
end

---@param options openapi.Options
local function import(options)
  local group, directory = options.group, table.remove(options.directories)
  for _, earlier in ipairs(options.directories) do
    if native.is_directory(earlier .. "/" .. group) then
      document.abort("%s already has the group %s; choose another", earlier, group)
    end
  end
  document.load(options.path)
  local operations, errors = operation_list.list_operations()
  if not operations[1] then
    document.abort "it has no operations"
  end
  local selected = operation_list.select_operations(operations, options)
  local previous_digests = output.read_manifest(directory, group)
  local files, tool_files, cases, imported = {}, {}, {}, {}
  local run_source = create_loader(files, group, api.generate_module(operations, options))
  schemas.initialize(group)

  local function import_operation(operation, path)
    local text, arguments = generate_tool(operation, group)
    local input = run_source(text).input
    table.insert(
      cases,
      spec.generate_case(group .. "." .. operation.name, operation, arguments, input)
    )
    table.insert(tool_files, { path = path, text = text })
    table.insert(imported, operation)
  end
  for _, operation in ipairs(operations) do
    local path = ("%s/%s.lua"):format(group, operation.name)
    -- The tools of an earlier import share the modules and the spec, so they are updated too.
    if
      selected[operation]
      or previous_digests[path] and native.read_file(directory .. "/" .. path, MAX_SOURCE_BYTES)
    then
      local is_imported, reason = document.call_protected(import_operation, operation, path)
      if not is_imported then
        schemas.reset_unfinished()
        reason = tostring(reason):gsub("^[%w.]+:%d+: ", "")
        table.insert(
          errors,
          ("%s (%s %s): %s"):format(operation.name, operation.method, operation.path, reason)
        )
      end
    end
  end
  for _, message in ipairs(errors) do
    print_line("Not imported: %s", message)
  end
  if not imported[1] then
    document.abort "no operation could be imported"
  end

  table.move(tool_files, 1, #tool_files, #files + 1, files)
  table.insert(
    files,
    { path = ("%s/%s_spec.lua"):format(group, group), text = spec.generate_file(group, cases) }
  )
  local written_count, edited_paths = output.write_files(directory, group, files)
  for _, path in ipairs(edited_paths) do
    print_line("Not overwritten, because it was edited: %s", path)
  end
  print_line(
    "Imported %d of %s into %s/%s, and wrote %s",
    #imported,
    format_count(#imported + #errors, "operation"),
    directory,
    group,
    format_count(written_count, "file")
  )
  print_variables(imported)
  print()
  print_line "Check them:  solua check --no-secrets"
  print_line("Test them:   solua test %s/%s", directory, group)
end

--- Returns nil, or an error message.
---@param options openapi.Options
---@return string?
return function(options)
  collectgarbage("incremental", 400) -- most objects live until the end
  local is_imported, failure = pcall(import, options)
  return not is_imported
      and ("%s: %s"):format(options.path, document.to_table(failure).abort_message or failure)
    or nil
end
