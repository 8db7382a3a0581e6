-- A client for spec/drivers/store.c, and the tools and assertions that the store specs share.
-- A failure is {error, details = {kind}}, as in a REST response.
local assert = require "luassert"
local driver = require "spec.support.driver"
local json = require "spec.support.json"
local lfs = require "lfs"
local mime = require "mime"
local process = require "spec.support.process"
local shell = require "spec.support.shell"
local temp = require "spec.support.temp"

local M = {}

M.TOOLS = {
  ["notes/add.lua"] = [[
    local store = require "store"
    return {
      description = "Increments a counter, unless it has reached the cap.",
      input = { type = "object" },
      run = function(args, ctx)
        return store.update(args.key, function(count)
          if count and count == args.cap then ctx.fail "the cap is reached" end
          return (count or 0) + 1
        end)
      end,
    }]],
  ["notes/get.lua"] = [[
    local store = require "store"
    return {
      description = "Returns a counter.",
      effect = "read",
      input = { type = "object" },
      run = function(args) return store.get(args.key) or 0 end,
    }]],
  ["notes/plain.lua"] = [[
    return { description = "Uses no store.", effect = "read", run = function() return "ok" end }]],
}

function M.assert_succeeded(result)
  if result == "conflict" or result.error then
    error("expected success, received " .. json.encode(result), 2)
  end
  return result
end

function M.assert_failed(result, kind, pattern)
  assert.equal(kind, result.details and result.details.kind, json.encode(result):sub(1, 300))
  assert.matches(pattern, result.error)
end

-- Calls `tool`, asserts status 200 and returns the result's data.
function M.get_data(server, tool, args, headers)
  local response = server:call(tool, args, headers)
  assert.equal(200, response.status, response.body)
  return response.json.data
end

function M.list_directory(path)
  local names = {}
  for name in lfs.dir(path) do
    names[#names + 1] = name ~= "." and name ~= ".." and name or nil
  end
  return names
end

local Store = {}
Store.__index = Store

local open_stores = {}

-- Sends a request without waiting for its response. `options` is {namespace, version, ttl_ms,
-- timeout_ms}.
function Store:send(operation, key, value, options)
  local request = { operation = operation, namespace = "spec", key = key }
  request.value = value and json.raw('"' .. (mime.b64(value) or "") .. '"')
  for name, option in pairs(options or {}) do
    request[name] = option
  end
  self.process:write(json.encode(request) .. "\n")
  return self
end

-- Blocks until the next response. The event loop does not run meanwhile.
function Store:receive()
  local line = self.output:read "l" or error("the driver exited:\n" .. self.process:stderr())
  local result = json.decode(line)
  for _, entry in ipairs(result[1] and result or { result }) do
    if entry.value then
      entry.value = mime.unb64(entry.value) or ""
    end
  end
  return result
end

function Store:get(key, options)
  return self:send("get", key, nil, options):receive()
end

function Store:get_value(key, options)
  return M.assert_succeeded(self:get(key, options)).value
end

function Store:put(key, value, options)
  return self:send("put", key, value, options):receive()
end

function Store:delete(key, options)
  return self:send("delete", key, nil, options):receive()
end

function Store:list(prefix)
  return self:send("list", prefix):receive()
end

function Store:list_keys(prefix)
  local keys = {}
  for index, entry in ipairs(M.assert_succeeded(self:list(prefix))) do
    keys[index] = entry.key
  end
  return keys
end

function Store:check()
  return self:send("check"):receive()
end

function Store:kill()
  open_stores[self] = nil
  self.process:kill()
  self.output:close()
end

-- Ends the driver and asserts that it exits with status 0.
function Store:close()
  open_stores[self] = nil
  self.process:close_stdin()
  local result = self.process:wait()
  self.output:close()
  assert.equal(0, result.code, result.stderr)
end

-- Starts a driver with the environment `env`. `wrapper` is a command that executes the driver.
-- `name` selects another driver with the same line protocol.
function M.open_store(env, wrapper, name)
  -- A FIFO lets `receive` block instead of polling a file that grows to tens of megabytes.
  local directory <close> = temp.create_directory()
  local fifo = directory.path .. "/output"
  shell.run { "mkfifo", fifo }
  local command = { "sh", "-c", 'exec "$@" >"$0"', fifo, table.unpack(wrapper or {}) }
  table.insert(command, driver.get_path(name or "store"))
  local self =
    setmetatable({ process = process.start(command, { env = env, stdin = true }) }, Store)
  self.output = assert(io.open(fifo))
  open_stores[self] = true
  return self
end

-- Closes every open driver. Pass it to `after_each`.
function M.close_stores()
  for store in pairs(open_stores) do
    store.process:close_stdin()
  end
  for store in pairs(open_stores) do
    store:close()
  end
end

return M
