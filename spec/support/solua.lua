-- Runs the real binary, $SOLUA_BUILD/solua (build/solua), isolated from the host's settings.
--
--   local server <close> = solua.serve { tools = { ["demo/echo.lua"] = source } }
--   server.gateway:on("GET /api/v1/wallets", upstream.ok(json.array()))
--   local response = server:call("wallet.list", { limit = 1 })    -- {status, json, body, headers}
--
--   local result = solua.run({ "call", "wallet.list" }, { gateway = server.gateway })
--   result.code      result.stdout      result.stderr
--
-- Options, for `serve`, `run` and `start` alike:
--   env       more variables; false unsets one
--   flags     more arguments for the command line
--   binary    the executable, in place of $SOLUA_BUILD/solua
--   wrapper   a command that executes the binary, such as { "prlimit", "--nofile=64" }
--   tools     files for a directory of extra tools, by name; or a temp.create_directory
--   state     a temp.create_directory for SOLUA_STATE, to share one; otherwise a new one
--   gateway   the upstream behind API_BASE_URL; otherwise a new one
--   rpc       the upstream behind SOLANA_RPC_URL; otherwise a new one
--   cwd, stdin   as in spec.support.process
local client = require "spec.support.client"
local lfs = require "lfs"
local loop = require "spec.support.loop"
local process = require "spec.support.process"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local M = {}

local build = os.getenv "SOLUA_BUILD" or "build"
M.build_directory = build:find "^/" and build or lfs.currentdir() .. "/" .. build
M.binary = M.build_directory .. "/solua"

-- A running solua: {process, pid, gateway, rpc, state, tools}, and from `serve`, {port, url}.
local Solua = {}
Solua.__index = Solua

-- Starts a command and does not wait for it.
function M.start(arguments, options)
  options = options or {}
  local self = setmetatable({ owned = {} }, Solua)
  local function track(resource)
    table.insert(self.owned, resource)
    return resource
  end
  self.gateway = options.gateway or track(upstream.start())
  self.rpc = options.rpc or track(upstream.start())
  self.state = options.state or track(temp.create_directory())
  self.tools = options.tools
    and (options.tools.path and options.tools or track(temp.create_directory(options.tools)))

  local env = {
    API_BASE_URL = self.gateway.url,
    SOLANA_RPC_URL = self.rpc.url,
    SOLUA_STATE = self.state.path,
    SOLUA_TOOLS = self.tools and self.tools.path,
    HOME = self.state.path,
    PORT = "0",
    SOLUA_GATEWAY_RATE = "0", -- or a mock gateway would also receive GET /health
  }
  for name, value in pairs(options.env or {}) do
    env[name] = value
  end
  assert(env.API_BASE_URL and env.SOLANA_RPC_URL, "a spec never uses the default upstreams")

  local command = { table.unpack(options.wrapper or {}) }
  table.insert(command, options.binary or M.binary)
  table.move(arguments, 1, #arguments, #command + 1, command)
  table.move(options.flags or {}, 1, #(options.flags or {}), #command + 1, command)
  self.process = process.start(command, { env = env, cwd = options.cwd, stdin = options.stdin })
  self.pid = self.process.pid
  return self
end

-- Waits for exit, fails on a sanitizer's report, and returns {code, signal, stdout, stderr}.
function Solua:wait(timeout_s)
  local result = self.process:wait(timeout_s)
  while #self.owned > 0 do
    local _ <close> = table.remove(self.owned)
  end
  local report = result.stderr:find "%aSanitizer" or result.stderr:find "%d: runtime error: "
  assert(not report, result.stderr)
  return result
end

-- Runs a command to completion.
function M.run(arguments, options)
  return M.start(arguments, options):wait()
end

-- Starts `solua serve` and waits until it listens.
function M.serve(options)
  local self = M.start({ "serve" }, options)
  self.port = tonumber(loop.wait_until(function()
    assert(self.process:is_alive(), "solua did not start:\n" .. self:log())
    return self:log():match "listening on http://[%d.]+:(%d+)%D"
  end, nil, "solua to listen"))
  self.url = "http://127.0.0.1:" .. self.port
  return self
end

function Solua:log()
  return self.process:stderr()
end

function Solua:signal(name)
  self.process:signal(name)
end

-- Sends SIGTERM, and fails unless the exit code is 0.
function Solua:stop()
  if not self.process.result then
    self:signal "TERM"
    local result = self:wait()
    assert(result.code == 0, "solua did not stop cleanly:\n" .. result.stderr)
  end
end
Solua.__close = Solua.stop

function Solua:kill()
  self:signal "KILL"
  return self:wait()
end

-- Requests and responses are those of spec.support.client.
function Solua:request(request)
  return client.request(self.port, request)
end

function Solua:get(path, headers)
  return self:request { path = path, headers = headers }
end

function Solua:post(path, body, headers)
  return self:request { method = "POST", path = path, body = body or "", headers = headers }
end

-- Starts a tool call over REST; `:await()` returns its response.
function Solua:start_call(tool, args, headers)
  local body = { tool = tool, args = args }
  return client.start(self.port, { path = "/mcp/call", body = body, headers = headers })
end

function Solua:call(tool, args, headers)
  local response = self:start_call(tool, args, headers):await()
  return response or error("solua closed without a response:\n" .. self:log(), 2)
end

return M
