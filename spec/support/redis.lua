-- A real redis-server on a free loopback port, with the settings that the manual requires.
--
--   local server <close> = redis.start { appendonly = "no" }    -- server.url is for SOLUA_STORE
--   server:run_command "FLUSHALL"      server:kill()      server:start()
local loop = require "spec.support.loop"
local process = require "spec.support.process"
local socket = require "socket"
local temp = require "spec.support.temp"

local M = {}

local Redis = {}
Redis.__index = Redis

local function find_free_port()
  local listener = assert(socket.bind("127.0.0.1", 0))
  local _, port = listener:getsockname()
  listener:close()
  return tonumber(port)
end

-- Starts the server again, on the same port and data directory.
function Redis:start()
  self.process = process.start(self.command)
  loop.wait_until(function()
    local log = self.process:stdout() .. self.process:stderr()
    assert(self.process:is_alive(), "redis-server did not start:\n" .. log)
    return log:find "Ready to accept"
  end, nil, "redis-server to listen")
end

function Redis:signal(name)
  self.process:signal(name)
end

function Redis:kill()
  self.process:kill()
end

function Redis:__close()
  self:kill()
  self.directory:remove()
end

-- Runs one command with redis-cli and returns its trimmed output.
function Redis:run_command(...)
  local command = { "redis-cli", "-h", "127.0.0.1", "-p", self.port, ... }
  local result = process.start(command, { env = { REDISCLI_AUTH = self.password } }):wait()
  assert(result.code == 0, result.stderr)
  return result.stdout:match "^%s*(.-)%s*$"
end

-- `settings` maps a redis.conf directive to its argument, or to a list of arguments.
function M.start(settings)
  settings = settings or {}
  local self = setmetatable({ port = find_free_port(), password = settings.requirepass }, Redis)
  self.directory, self.url = temp.create_directory(), "redis://127.0.0.1:" .. self.port
  local directives = { port = self.port, bind = "127.0.0.1", dir = self.directory.path }
  directives.save, directives.appendonly, directives.appendfsync = "", "yes", "always"
  for name, value in pairs(settings) do
    directives[name] = value
  end
  self.command = { "redis-server" }
  for name, value in pairs(directives) do
    local arguments = type(value) == "table" and value or { value }
    table.insert(self.command, "--" .. name)
    table.move(arguments, 1, #arguments, #self.command + 1, self.command)
  end
  self:start()
  return self
end

return M
