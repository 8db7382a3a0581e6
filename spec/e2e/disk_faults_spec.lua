-- When the disk or the log's reader fails, only the operations that depend on it fail.
local helpers = require "spec.support.helpers"
local json = require "spec.support.json"
local lfs = require "lfs"
local loop = require "spec.support.loop"
local process = require "spec.support.process"
local shell = require "spec.support.shell"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"

local API_KEY = "the-gateway-key-0123456789"
local OPERATOR = { ["x-api-key"] = API_KEY }
local TOOLS = {
  ["demo/plain.lua"] = helpers.create_tool("write", "return 1"),
  ["demo/noisy.lua"] = helpers.create_tool(
    "write",
    'for _ = 1, 50 do require("log").info(("x"):rep(4000)) end return 1'
  ),
  ["demo/set.lua"] = helpers.create_tool(
    "write",
    'require("store").set(args.key, args.value) return 1'
  ),
  ["demo/get.lua"] = helpers.create_tool("read", 'return require("store").get(args.key)'),
}

local function build_options(state, wrapper)
  return { env = { API_KEY = API_KEY }, tools = TOOLS, state = state, wrapper = wrapper }
end

local function assert_succeeds(server, tool, args)
  local response = server:call(tool, args, OPERATOR)
  assert.equal(200, response.status, response.body)
  return response.json.data
end

describe("an unwritable log", function()
  -- Starts a server under a shell `redirection`. Its port is fixed, as its log cannot be read.
  local function serve_with_redirection(redirection)
    local port = helpers.find_free_port()
    local wrapper = { "/bin/sh", "-c", 'exec "$@" ' .. redirection, "sh" }
    local server = solua.start({ "serve", "--port", port }, build_options(nil, wrapper))
    server.port = port
    loop.wait_until(function()
      return pcall(server.get, server, "/health")
    end)
    return server
  end

  -- Returns a server that logs to a FIFO, the FIFO's only read end, and its path.
  local function serve_with_fifo()
    local path = temp.create_directory().path .. "/log"
    shell.run { "mkfifo", path }
    local reader = assert(io.open(path, "r+"))
    return serve_with_redirection("2>" .. shell.quote { path }), reader, path
  end

  local function has_dropped_lines(server)
    return helpers.get_metrics(server, OPERATOR).log_lines_dropped_total > 0
  end

  it("on a closed pipe drops lines and fails no call", function()
    local server <close>, reader = serve_with_fifo()
    reader:close()
    loop.wait_until(function()
      assert_succeeds(server, "demo.plain")
      return has_dropped_lines(server)
    end)
  end)

  it("with a stalled reader blocks no call, and later reports the dropped lines", function()
    local server <close>, reader, path = serve_with_fifo()
    loop.wait_until(function()
      for _ = 1, 20 do
        assert_succeeds(server, "demo.noisy")
      end
      return has_dropped_lines(server)
    end)
    local cat <close> = process.start { "cat", path }
    loop.wait_until(function()
      return cat:stdout():find("log lines were dropped", 1, true)
    end)
    reader:close()
    server:stop()
    for line in cat:wait().stdout:gmatch "[^\n]+" do
      assert.is_table(json.decode(line), line)
    end
  end)

  for _, redirection in ipairs { "2>/dev/full", "<&- >&- 2>&-" } do
    it("under " .. redirection .. " fails neither start-up nor a call", function()
      local server <close> = serve_with_redirection(redirection)
      assert.equal('{"data":1}', server:call("demo.set", { key = "a", value = 1 }, OPERATOR).body)
      loop.wait_until(function()
        return has_dropped_lines(server)
      end)
      assert.matches("^/dev/", lfs.symlinkattributes("/proc/" .. server.pid .. "/fd/2", "target"))
    end)
  end
end)

describe("a failing store", function()
  local function assert_store_fails(server, args, pattern)
    local response = server:call("demo.set", args, OPERATOR)
    assert.is_true(response.status >= 500, response.status)
    assert.matches(pattern, response.json.error)
    assert.equal(1, assert_succeeds(server, "demo.plain"))
  end

  -- Returns a state directory that contains one value.
  local function create_populated_state()
    local state = temp.create_directory()
    local server <close> = solua.serve(build_options(state))
    assert_succeeds(server, "demo.set", { key = "stored", value = "original" })
    return state
  end

  it("on a full disk retains the old value, and recovers once space is available", function()
    local server <close> = solua.serve(build_options(create_populated_state()))
    local args = { key = "stored", value = ("x"):rep(300000) }
    shell.run { "prlimit", "--pid=" .. server.pid, "--fsize=65536:" }
    assert_store_fails(server, args, "[Ss]tore")
    assert.equal("original", assert_succeeds(server, "demo.get", { key = "stored" }))
    shell.run { "prlimit", "--pid=" .. server.pid, "--fsize=unlimited:" }
    assert_succeeds(server, "demo.set", args)
  end)

  it("in a read-only directory fails a call and doctor, and creates no file", function()
    local state <close> = temp.create_directory()
    shell.run { "chmod", "555", state.path }
    -- Root ignores permissions unless it drops CAP_DAC_OVERRIDE.
    local is_root = lfs.attributes(state.path, "uid") == 0
    local options = build_options(state, is_root and { "setpriv", "--bounding-set=-dac_override" })
    local server <close> = solua.serve(options)
    assert_store_fails(server, { key = "a", value = 1 }, "SOLUA_STATE")
    assert.matches("FAIL +store ", solua.run({ "doctor" }, options).stdout)
    assert.same({}, state:list_files())
  end)

  it("with a corrupt file fails a call and doctor, and does not modify the file", function()
    local state <close> = create_populated_state()
    local names = state:list_files()
    local size = #state:read(names[1])
    local corrupt_bytes = ("corrupt"):rep(size):sub(1, size)
    for index, name in ipairs(names) do
      state:write(name, index == 1 and corrupt_bytes or "")
    end
    local server <close> = solua.serve(build_options(state))
    assert_store_fails(server, { key = "a", value = 1 }, "corrupt")
    assert.matches(
      "FAIL +store [^\n]*corrupt",
      solua.run({ "doctor" }, build_options(state)).stdout
    )
    server:stop()
    assert.is_true(state:read(names[1]) == corrupt_bytes)
  end)
end)
