-- A child process, which never outlives the spec's own.
--
--   local child = process.start({ "cat" }, { stdin = true })
--   child:write "one\n"     child:read_line()     child:close_stdin()
--   local result = child:wait()        -- {code, signal, stdout, stderr}
--
-- Options: `env` (the whole environment, plus PATH and the sanitizers' options; false unsets),
-- `inherit_env` (true adds `env` to the spec's environment), `cwd`, and
-- `stdin`: its text, or true to keep it open for `write`.
local loop = require "spec.support.loop"
local shell = require "spec.support.shell"
local temp = require "spec.support.temp"

local M = {}

local Process = {}
Process.__index = Process

local INHERITED = { "PATH", "ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS" }

-- LuaSocket's descriptors are inherited, and a child that kept one would hold a closed port open.
local LAUNCH = [[
files=$1; cd "$2" || exit; shift 2
exec <"$files/stdin"; echo $$; exec >>"$files/stdout" 2>>"$files/stderr"
for fd in /proc/$$/fd/*; do fd=${fd##*/}; ((fd > 2)) && exec {fd}>&-; done
exec env "$@"]]

-- Keeps processes from the collector, which would wait for them as it closed their pipes.
local running = {} -- luacheck: ignore 241

local function build_environment(overrides)
  local env, entries = {}, {}
  for _, name in ipairs(INHERITED) do
    env[name] = os.getenv(name)
  end
  for name, value in pairs(overrides or {}) do
    env[name] = value
  end
  for name, value in pairs(env) do
    entries[#entries + 1] = value and name .. "=" .. value or nil
  end
  return entries
end

function M.start(command, options)
  options = options or {}
  local files = temp.create_directory { stdout = "", stderr = "" }
  local self = { files = files, stdout_offset = 1 }
  if options.stdin == true then
    shell.run { "mkfifo", files.path .. "/stdin" }
    self.stdin = assert(io.open(files.path .. "/stdin", "r+"))
  else
    files:write("stdin", options.stdin or "")
  end
  self.pipe = assert(io.popen(table.concat({
    "exec setpriv --pdeathsig KILL bash -c",
    shell.quote { LAUNCH, "launch", files.path, options.cwd or "." },
    options.inherit_env and "" or "-i",
    shell.quote(build_environment(options.env)),
    shell.quote(command),
  }, " ")))
  self.pid = assert(tonumber(self.pipe:read "l"), "could not start " .. command[1])
  running[self] = true
  return setmetatable(self, Process)
end

-- Runs `command` to completion within `options.timeout_s` (60), and returns its stdout and stderr.
-- Fails unless the exit code is 0.
function M.run(command, options)
  local result = M.start(command, options):wait(options and options.timeout_s or 60)
  assert(result.code == 0, command[1] .. " failed:\n" .. result.stdout .. result.stderr)
  return result.stdout, result.stderr
end

function Process:stdout()
  return self.result and self.result.stdout or self.files:read "stdout"
end

function Process:stderr()
  return self.result and self.result.stderr or self.files:read "stderr"
end

function Process:write(text)
  assert(self.stdin:write(text):flush())
end

function Process:close_stdin()
  if io.type(self.stdin) == "file" then
    self.stdin:close()
  end
end

-- Waits for the next line of stdout.
function Process:read_line(timeout_s)
  local line = loop.wait_until(function()
    return self:stdout():match("^([^\n]*)\n", self.stdout_offset)
  end, timeout_s, "a line on stdout")
  self.stdout_offset = self.stdout_offset + #line + 1
  return line
end

function Process:is_alive()
  if self.result then
    return false
  end
  local stat <close> = assert(io.open("/proc/" .. self.pid .. "/stat"))
  return stat:read("a"):match ".*%) (%a)" ~= "Z"
end

-- Sends a signal, such as "HUP".
function Process:signal(name)
  if not self.result then
    shell.run { "kill", "-s", name, self.pid }
  end
end

function Process:wait(timeout_s)
  if not self.result then
    loop.wait_until(
      function()
        return not self:is_alive()
      end,
      timeout_s,
      function()
        self:signal "KILL"
        return "a process to exit; stderr:\n" .. self:stderr()
      end
    )
    local _, exit_type, number = self.pipe:close()
    local result = { stdout = self:stdout(), stderr = self:stderr() }
    result[exit_type == "exit" and "code" or "signal"] = number
    self.result, running[self] = result, nil
    self:close_stdin()
    self.files:remove()
  end
  return self.result
end

function Process:kill()
  self:signal "KILL"
  return self:wait()
end
Process.__close = Process.kill

function Process:__gc()
  self:signal "KILL"
end

return M
