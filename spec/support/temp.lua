-- Temporary directories, removed by `remove`, on leaving a <close> scope, or at exit.
--
--   local directory <close> = temp.create_directory { ["demo/echo.lua"] = "return { ... }" }
--   directory:write("demo/other.lua", text)      directory:read "out.txt"      directory.path
local lfs = require "lfs"
local shell = require "spec.support.shell"

local M = {}

local Directory = {}
Directory.__index = Directory

local live = {} -- prevents garbage collection while a spec retains only the path

-- Writes a file, creating its parent directories, and returns its full path.
function Directory:write(name, text)
  for slash in name:gmatch "()/" do
    lfs.mkdir(self.path .. "/" .. name:sub(1, slash))
  end
  local path = self.path .. "/" .. name
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
  return path
end

-- Returns nil if there is no such file.
function Directory:read(name)
  local file <close> = io.open(self.path .. "/" .. name, "rb")
  return file and file:read "a"
end

-- Returns the sorted names of the directory's entries.
function Directory:list_files()
  local names = {}
  for name in lfs.dir(self.path) do
    if name ~= "." and name ~= ".." then
      table.insert(names, name)
    end
  end
  table.sort(names)
  return names
end

function Directory:delete(name)
  shell.run { "rm", "-r", self.path .. "/" .. name }
end

function Directory:remove()
  if live[self] then
    live[self] = nil
    shell.run { "rm", "-rf", self.path }
  end
end
Directory.__close, Directory.__gc = Directory.remove, Directory.remove

function M.create_directory(files)
  local mktemp <close> = assert(io.popen "mktemp -d -t solua-spec.XXXXXX")
  local self = setmetatable({ path = assert(mktemp:read "l") }, Directory)
  live[self] = true
  for name, text in pairs(files or {}) do
    self:write(name, text)
  end
  return self
end

return M
