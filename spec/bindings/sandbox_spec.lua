local t = require "solua.test"

--- Runs `body` as a tool's `run`.
local function run_tool(body, args)
  t.define(
    "demo.run",
    ([[return { description = "d", input = {}, run = function(args, ctx)
    %s end }]]):format(body)
  )
  return t.call("demo.run", args)
end

local function get_error(body)
  return select(2, run_tool(body))
end

describe("the sandbox", function()
  it("has these globals and no others", function()
    local names =
      run_tool "local names = {} for name in pairs(_G) do names[#names + 1] = name end table.sort(names) return names"
    assert.equal(
      "_G _VERSION assert error getmetatable ipairs math next pairs pcall print rawequal rawget "
        .. "rawlen rawset require select setmetatable string table tonumber tostring type utf8 xpcall",
      table.concat(names, " ")
    )
    assert.same({}, run_tool 'return { string.dump, ("").dump }')
  end)

  it("rejects require of a standard library, a file or a spec's module", function()
    local names = {
      "io",
      "os",
      "debug",
      "package",
      "coroutine",
      "_G",
      "lfs",
      "solua.test",
      "../wallet/get",
      "/etc/passwd",
    }
    for _, name in ipairs(names) do
      assert.matches(
        "there is no module",
        select(2, run_tool("return require(args.name)", { name = name })).message
      )
    end
  end)

  it("rejects __gc, and never runs a finalizer that is added later", function()
    assert.matches("cannot use __gc", get_error("setmetatable({}, { __gc = print })").message)
    assert.matches("cannot use __gc", get_error("setmetatable({}, { __gc = false })").message)
    assert.is_false(run_tool [[
      local ran, late = false, {}
      setmetatable({}, late)
      late.__gc = function() ran = true end
      for _ = 1, 100000 do local _ = {} end
      return ran]])
  end)

  it("never runs a finalizer that is added to a built-in metatable", function()
    assert.is_false(run_tool [[
      local json, ran = require "json", false
      local function note() ran = true end
      getmetatable(json.array()).__gc = note
      getmetatable(select(2, pcall(ctx.fail, "x"))).__gc = note
      for _ = 1, 20000 do json.array() pcall(ctx.fail, "x") end
      return ran]])
  end)

  it("accepts a weak table, and retains its entries until the call ends", function()
    assert.same(
      { 100, "kv" },
      run_tool [[
      local cache = setmetatable({}, { __mode = "kv" })
      for i = 1, 100 do cache[i] = {} end
      for _ = 1, 100000 do local _ = {} end
      return { #cache, getmetatable(cache).__mode }]]
    )
  end)

  it(
    "hides the metatables of amounts and exact numbers, so that no finalizer can be added",
    function()
      assert.same(
        { "amount", "exact number" },
        run_tool [[
      return { getmetatable(require("amount").of(1)), getmetatable(require("json").decode "1e999") }]]
      )
    end
  )

  it("allows no I/O while a file loads", function()
    for _, line in ipairs {
      'require("gateway").get "/wallets"',
      'require("http").request { url = "https://example.com" }',
      'require("http").all {}',
      'require("store").get "key"',
    } do
      local _, load_error = pcall(t.define, "demo.eager", "\n" .. line)
      assert.matches("demo/eager.lua:2: [%w_ ]+ cannot be used while the file loads", load_error)
    end
  end)

  it("rejects a result that is not JSON, with the value's path", function()
    for body, expected in pairs {
      ["return { a = { print } }"] = "a[1] is a function",
      ["return { n = 0 / 0 }"] = "n is not a finite number",
      ['return { text = "\\xff" }'] = "text is not UTF-8",
      ["return { 1, nil, 3, x = 1 }"] = "holes or named keys",
      ["return { [true] = 1 }"] = "a key that is not a string",
      ["local t = {} t[1] = t return t"] = "is it cyclic?",
    } do
      assert.matches(expected, get_error(body).message, 1, true)
    end
  end)

  it("returns one line of the error, for a raised value of any type", function()
    for body, expected in pairs {
      ['error "one\\ntwo"'] = "demo.run failed: demo/run.lua:2: one",
      ["error()"] = "demo.run failed: it raised a nil as an error",
      ['error { message = "mine", kind = "ok" }'] = "demo.run failed: mine",
      ['error(("x"):rep(1 << 20), 0)'] = "demo.run failed: " .. ("x"):rep(500),
    } do
      assert.same({ kind = "tool_error", message = expected }, get_error(body))
    end
  end)

  it("preserves an error while __close handlers call bindings", function()
    local failure = get_error [[
      local json = require "json"
      local _ <close> = setmetatable({}, { __close = function()
        pcall(ctx.forbid, "another")
        json.decode(json.encode { ("y"):rep(500) })
      end })
      ctx.fail "the first"]]
    assert.same({ kind = "invalid", message = "the first" }, failure)
  end)
end)

describe("a call", function()
  -- Returns a dump of all reachable state, overwrites that state, and exits as `args.ending`
  -- selects.
  local MUTATING_TOOL = [[
    local json, s, types = require "json", require "schema", require "types"
    local count, kept = 0, { list = {} }
    local function describe(value, seen)
      if type(value) ~= "table" or seen[value] then
        return type(value) == "function" and "function" or type(value) == "table" and "seen" or tostring(value)
      end
      seen[value] = true
      local keys, parts = {}, {}
      for key in next, value do keys[#keys + 1] = key end
      table.sort(keys, function(a, b) return tostring(a) < tostring(b) end)
      for index, key in ipairs(keys) do parts[index] = key .. "=" .. describe(rawget(value, key), seen) end
      return "{" .. table.concat(parts, ",") .. "|" .. describe(getmetatable(value), seen) .. "}"
    end
    return { description = "d", input = {}, settings = { LEVEL = 1 }, run = function(args, ctx)
      local late = require(("intent.%s"):format "required_fields")
      local roots = { _G, ctx, json, s, types, late, kept, getmetatable "", getmetatable(json.array()) }
      local report = describe({ roots, count }, {}):gsub("[\128-\255]", "?")
      local ending, fail, next, rawset, rep = args.ending, ctx.fail, next, rawset, string.rep
      count = count + 1
      for i = 1, args.garbage or 0 do kept.list[i] = { i .. "", rep("z", i % 3000) } end
      ctx.settings.LEVEL, ctx.caller.role = 2, "vandal"
      for _, part in next, roots do
        for key in next, part do rawset(part, key, "ruined") end
        rawset(part, "left", "behind")
      end
      if ending == "error" then fail "on purpose" end
      if ending == "memory" then rep("x", 1 << 30) end
      if ending == "recursion" then local function f() return 1 + f() end f() end
      return report
    end }]]

  it("sees no state from an earlier call, however that call ended", function()
    t.define("demo.vandal", MUTATING_TOOL)
    local first = assert(t.call "demo.vandal")
    assert.matches("LEVEL=1", first)
    for _, garbage_count in ipairs { 0, 100, 5000 } do
      for outcome, kind in pairs {
        result = false,
        error = "invalid",
        memory = "limit",
        recursion = "limit",
      } do
        local _, failure = t.call("demo.vandal", { ending = outcome, garbage = garbage_count })
        assert.equal(kind, failure and failure.kind or false)
        assert.equal(first, t.call "demo.vandal")
      end
    end
  end)

  it("starts from a clean state when the loaded state exceeds the heap's region", function()
    t.define(
      "demo.large",
      [[local big, count = ("x"):rep(1 << 21), 0
      return { description = "d", run = function() count = count + 1 return count + #big end }]]
    )
    assert.equal(1 + (1 << 21), t.call "demo.large")
    assert.equal(1 + (1 << 21), t.call "demo.large")
  end)

  it("shares nothing with the same tool further up the stack", function()
    assert.same(
      { 1, 1, 1 },
      run_tool(
        [[
      depth = (depth or 0) + 1
      local below = args.left > 0 and ctx.call("demo.run", { left = args.left - 1 }) or {}
      return { depth, table.unpack(below) }]],
        { left = 2 }
      )
    )
  end)

  it("has its own caller and secrets, not those of the previous call", function()
    t.define(
      "demo.who",
      [[return { description = "d", hosts = { "https://a.example" }, secrets = { "KEY" },
      run = function(_, ctx)
        require("http").request { url = "https://a.example/", bearer = ctx.secrets.KEY }
        return ctx.caller
      end }]]
    )
    t.http("GET https://a.example/", {})
    t.call(
      "demo.who",
      {},
      { role = "agent", caller = "a", agent = "x", secrets = { KEY = "first-key" } }
    )
    assert.same(
      { name = "b", role = "operator", grant = {} },
      t.call("demo.who", {}, { caller = "b" })
    )
    assert.equal("Bearer stand-in-for-KEY", t.sent()[2].headers.authorization)
  end)

  it("gets a new random sequence, even after a call that set the seed", function()
    local first = run_tool "local number = math.random(0) math.randomseed(1) return number"
    local second, third = t.call "demo.run", t.call "demo.run"
    assert.is_true(first ~= second and second ~= third)
  end)
end)
