-- Lua code that never terminates or exhausts memory, in `run` and at load time.
local socket = require "socket"
local solua = require "spec.support.solua"
local suite_options = require "spec.support.suite_options"

local TIME, MEMORY, RECURSION = "SOLUA_LUA_MS", "SOLUA_LUA_BYTES", "limit on recursion"
local LUA_MS = 50
local SLOW_PATTERN_ARGUMENTS = '("a"):rep(3000), ".-.-.-.-b"'
local SPARSE = "local t = {} for i = 50, 0, -1 do t[1 << i] = true end t[3] = true "
local CHAIN = 'local t = {} for i = 1, 400000 do t[i] = "" end '
  .. "for _ = 1, 1900 do t = setmetatable({}, { __index = t }) end "

-- stylua: ignore
local RUNAWAY_CASES = {
  loop = { TIME, "while true do end" },
  tail_calls = { TIME, "local function f() return f() end f()" },
  pcall_loop = { TIME, "while true do pcall(function() while true do end end) end" },
  xpcall_handler = { TIME, "local function f() while true do end end while true do xpcall(f, f) end" },
  xpcall_of_error = { TIME, "xpcall(error, function() while true do end end)" },
  close_handler = { TIME, "local function f() while true do end end local _ <close> = setmetatable({}, { __close = f }) f()" },
  close_after_error = { TIME, "local _ <close> = setmetatable({}, { __close = function() while true do end end }) error 'x'" },
  tostring_in_print = { TIME, "print(setmetatable({}, { __tostring = function() string.find(" .. SLOW_PATTERN_ARGUMENTS .. ") end }))" },
  find = { TIME, "string.find(" .. SLOW_PATTERN_ARGUMENTS .. ")" },
  find_as_method = { TIME, '("a"):rep(3000):find ".-.-.-.-b"' },
  find_plain = { TIME, 'string.find(("a"):rep(4e6 // 1), ("a"):rep(2e6 // 1) .. "b", 1, true)' },
  find_after_failed_binding = { TIME, 'pcall(require, "nothing") string.find(' .. SLOW_PATTERN_ARGUMENTS .. ")" },
  match = { TIME, "string.match(" .. SLOW_PATTERN_ARGUMENTS .. ")" },
  gmatch = { TIME, "string.gmatch(" .. SLOW_PATTERN_ARGUMENTS .. ")()" },
  gsub = { TIME, "string.gsub(" .. SLOW_PATTERN_ARGUMENTS .. ', "")' },
  trim = { TIME, '("x" .. (" "):rep(200000) .. "x"):match "^%s*(.-)%s*$"' },
  rep_of_nothing = { TIME, '(""):rep(1 << 60)' },
  move = { TIME, "table.move({}, 1, 1 << 60, 2)" },
  insert = { TIME, "table.insert(setmetatable({}, { __len = function() return 1 << 50 end }), 1, nil)" },
  remove = { TIME, SPARSE .. "table.remove(setmetatable(t, { __len = function() return 1 << 50 end }), 1)" },
  sort = { TIME, 'local s, t = ("a"):rep(1 << 21), {} for i = 1, 100000 do t[i] = s end table.sort(t)' },
  concat = { TIME, 'table.concat(setmetatable({}, { __index = function() return "" end }), "", 1, 1 << 60)' },
  compare = { TIME, 'local a, b = ("a"):rep(1 << 22), ("a"):rep(1 << 22) while a <= b do end' },
  bindings = { TIME, 'local json = require "json" while true do json.decode "[1]" end' },
  concat_in_a_binding = { TIME, CHAIN .. 'print(setmetatable({}, { __tostring = function() table.concat(t, "", 1, 400000) end }))' },
  unpack_in_a_binding = { TIME, CHAIN .. "print(setmetatable({}, { __tostring = function() table.unpack(t, 1, 400000) end }))" },
  late_finalizer = { TIME, 'local json = require "json" getmetatable(json.array()).__gc = function() while true do end end while true do json.array() end' },
  weak_chain = { TIME, [=[local weak, keys, json = setmetatable({}, { __mode = "k" }), {}, require "json"
    for i = 1, 60000 do keys[i] = {} end
    for i = 2, #keys do weak[keys[i - 1]] = keys[i] end
    keys = keys[1] while keys do json.array() end]=] },
  rep = { MEMORY, '("x"):rep(1 << 30)' },
  rep_under_pcall = { MEMORY, 'pcall(string.rep, "x", 1 << 30)' },
  pack = { MEMORY .. "|" .. TIME, 'string.pack("c2000000000", "")' },
  doubling = { MEMORY .. "|" .. TIME, 'local s = "x" while true do s = s .. s end' },
  growing = { MEMORY .. "|" .. TIME, "local t = {} while true do pcall(function() t = { t, {}, {} } end) end" },
  recursion = { RECURSION .. "|" .. MEMORY .. "|" .. TIME, "local function f() return 1 + f() end f()" },
  recursion_in_c = { RECURSION, 'local function f() string.gsub("x", ".", f) end f()' },
  recursion_by_index = { RECURSION, "local _ = setmetatable({}, { __index = function(t, k) return t[k + 1] end })[1]" },
  wide_json = { MEMORY .. "|" .. TIME, 'require("json").decode("[" .. ("0,"):rep(2500000) .. "0]")' },
  slow_json = { TIME, 'require("json").decode("[" .. ("1.2345678901234567e-300,"):rep(200000) .. "0]")' },
  long_json = { MEMORY .. "|" .. TIME, 'require("json").decode("[" .. ("1e-9,"):rep(1000000) .. "0]")' },
  slow_pattern = { TIME, 'require("schema").validate({ pattern = "a*a*a*[bc]" }, ("a"):rep(4e6 // 1))' },
  cycle = { "nesting limit", 'local t = {} t.t = t require("json").encode(t)' },
  shared_strings = { MEMORY .. "|" .. TIME, 'local t = { ("x"):rep(1 << 20) } for _ = 1, 40 do t = { t, t } end require("json").encode(t)' },
  shared_tables = { MEMORY .. "|" .. TIME, 'local t = {} for _ = 1, 60 do t = { t, t } end require("json").encode(t)' },
}

local function create_tool(body)
  return ('return { description = "d", effect = "read", run = function(args, ctx) %s end }'):format(
    body
  )
end

local function assert_names_limit(limits, message)
  for limit in limits:gmatch "[^|]+" do
    if message:find(limit, 1, true) then
      return
    end
  end
  error(("expected %s in: %s"):format(limits, message), 2)
end

-- Returns the CPU time of process `pid`, which does not depend on system load.
local function get_cpu_seconds(pid)
  local stat <close> = assert(io.open("/proc/" .. pid .. "/stat"))
  local user, system = stat:read("a"):match(".*%) %S+" .. (" %S+"):rep(10) .. " (%d+) (%d+)")
  return (user + system) / 100
end

local env = { SOLUA_LUA_MS = tostring(LUA_MS), SOLUA_LUA_BYTES = tostring(16 << 20) }

describe("runaway Lua code", function()
  local server

  lazy_setup(function()
    local tools = { ["ok/echo.lua"] = create_tool "return 'alive'" }
    for name, case in pairs(RUNAWAY_CASES) do
      tools["escape/" .. name .. ".lua"] = create_tool(case[2])
    end
    server = solua.serve { tools = tools, env = env }
  end)

  lazy_teardown(function()
    server:stop()
  end)

  for name, case in pairs(RUNAWAY_CASES) do
    it("in the case " .. name .. " stops within 0.2 s, and names its limit", function()
      local initial_cpu_seconds = get_cpu_seconds(server.pid)
      local response = server:call("escape." .. name).json
      assert.equal("limit", response.details.kind)
      assert_names_limit(case[1], response.error)
      local cpu_seconds = get_cpu_seconds(server.pid) - initial_cpu_seconds
      -- Sanitizers slow C code several times, so CPU time is asserted only on the release build.
      assert(
        suite_options.has_sanitizer or cpu_seconds <= LUA_MS / 1000 + 0.2,
        ("it used %.2f s"):format(cpu_seconds)
      )
      assert.equal("alive", server:call("ok.echo").json.data)
    end)
  end

  it("is stopped by the same limits at load time", function()
    local tools = {}
    for name, case in pairs(RUNAWAY_CASES) do
      tools["escape/" .. name .. ".lua"] = ("do %s end %s"):format(case[2], create_tool "")
    end
    local report = solua.run({ "check" }, { tools = tools, env = env })
    assert.equal(1, report.code)
    for name, case in pairs(RUNAWAY_CASES) do
      assert_names_limit(case[1], report.stdout:match("/" .. name .. "%.lua:[^\n]*") or name)
    end
  end)
end)

describe("an infinite loop", function()
  it("blocks no other call, and stops at its deadline", function()
    local server <close> = solua.serve {
      env = { SOLUA_LUA_MS = "600000" },
      tools = {
        ["ok/echo.lua"] = create_tool "return 'alive'",
        ["spin/held.lua"] = create_tool 'require("gateway").get "/started" while true do end',
        ["spin/timed.lua"] = create_tool("while true do pcall(ctx.sleep, 9) end"):gsub(
          "{",
          "{ timeout = 0.1,",
          1
        ),
      },
    }
    server.gateway:on("*", { body = { data = {} } })
    local blocked_call = server:start_call "spin.held"
    server.gateway:await()
    assert.equal("alive", server:call("ok.echo").json.data)

    local start_time = socket.gettime()
    local response = server:call("spin.timed").json
    assert.equal("timeout", response.details.kind)
    assert.matches("SOLUA_TIMEOUT", response.error)
    assert.is_true(socket.gettime() - start_time >= 0.09)
    server:kill()
    assert.is_nil(blocked_call:await())
  end)

  it("shares its CPU limit with the tools that it calls", function()
    local tools = {
      ["spin/inner.lua"] = create_tool "for _ = 1, 100000 do end",
      ["spin/outer.lua"] = create_tool 'while true do pcall(ctx.call, "spin.inner") end',
      ["spin/nested.lua"] = create_tool 'while true do pcall(ctx.call, "spin.nested") end',
    }
    for _, name in ipairs { "spin.outer", "spin.nested" } do
      assert.matches(TIME, solua.run({ "call", name }, { tools = tools, env = env }).stderr)
    end
  end)

  it("in a module runs once, not once for each tool that requires it", function()
    local tools = { ["_lib/spin.lua"] = "while true do end" }
    for index = 1, 12 do
      tools[("user/n%d.lua"):format(index)] = 'require "spin"\n' .. create_tool ""
    end
    local report = solua.run({ "check" }, { tools = tools, env = env }).stdout
    assert.equal(12, select(2, report:gsub("/n%d+%.lua:1: _lib/spin%.lua", "")))
    assert.is_true(select(2, report:gsub(TIME, "")) <= 4)
  end)
end)
