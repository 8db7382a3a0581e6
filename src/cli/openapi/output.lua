--- Writes the generated files. A manifest has the digest of each, which tells a later import
--- whether the file has been edited.
local codec = require "codec"
local document = require "openapi.document"
local native = require "openapi.native"

local M = {}

local MAX_FILE_BYTES = 64 << 20

---@param group string
---@return string
local function get_manifest_path(group)
  return ("_lib/%s/imported.sha256"):format(group)
end

---@param text string
---@return string
local function compute_digest(text)
  return codec.hex_encode(codec.sha256(text))
end

--- Returns the digests of the last import into `group`, by path within `directory`.
---@param directory string
---@param group string
---@return table<string, string>
function M.read_manifest(directory, group)
  local digests = {}
  local text = native.read_file(directory .. "/" .. get_manifest_path(group), MAX_FILE_BYTES)
  for digest, path in (text or ""):gmatch "(%x+)  (%S+)" do
    digests[path] = digest
  end
  return digests
end

--- Replaces `path` atomically, so that a running server never loads a partial file.
---@param path string
---@param text string
local function write_file(path, text)
  local directory, name = path:match "^(.*)/(.*)$"
  local temporary_path = ("%s/.%s.tmp"):format(directory, name)
  local function check(result, message)
    if not result then
      os.remove(temporary_path)
      document.abort("cannot write %s (%s); set SOLUA_TOOLS to a writable directory", path, message)
    end
    return result
  end
  if not native.is_directory(directory) then
    check(native.create_directories(directory))
  end
  os.remove(temporary_path)
  local file = check(io.open(temporary_path, "wb"))
  check(file:write(text))
  check(file:close())
  check(os.rename(temporary_path, path))
end

--- Writes each of `files` that is missing, or unchanged since the last import. Returns the number
--- written, and the paths of the edited files.
---@param directory string
---@param group string
---@param files { path: string, text: string }[]
---@return integer
---@return string[]
function M.write_files(directory, group, files)
  local digests, written_count, edited_paths = M.read_manifest(directory, group), 0, {}
  for _, file in ipairs(files) do
    local path, digest = directory .. "/" .. file.path, compute_digest(file.text)
    local existing, _, is_missing = native.read_file(path, MAX_FILE_BYTES)
    if existing == file.text then
      digests[file.path] = digest
    elseif is_missing or existing and compute_digest(existing) == digests[file.path] then
      write_file(path, file.text)
      digests[file.path], written_count = digest, written_count + 1
    else
      table.insert(edited_paths, path)
    end
  end
  local paths, lines = {}, {}
  for path in pairs(digests) do
    table.insert(paths, path)
  end
  table.sort(paths)
  for index, path in ipairs(paths) do
    lines[index] = ("%s  %s\n"):format(digests[path], path)
  end
  write_file(directory .. "/" .. get_manifest_path(group), table.concat(lines))
  return written_count, edited_paths
end

return M
