local t = require "solua.test"

local function define_tool(name, effect, body, fields)
  t.define(
    name,
    ([[return { description = "d", effect = %q, input = {}, %s
    run = function(args, ctx) %s end }]]):format(effect, fields or "", body)
  )
end

describe("ctx", function()
  it("fails as invalid with ctx.fail, and as forbidden with ctx.forbid", function()
    define_tool("demo.end", "read", 'ctx[args.how] "100%s no"')
    assert.same(
      { kind = "invalid", message = "100%s no" },
      select(2, t.call("demo.end", { how = "fail" }))
    )
    assert.same(
      { kind = "forbidden", message = "100%s no" },
      select(2, t.call("demo.end", { how = "forbid" }))
    )
  end)

  it("has the trace id, and each setting with the type of its default", function()
    define_tool(
      "demo.show",
      "read",
      "return { ctx.trace_id, ctx.settings }",
      'settings = { SPEC_A = 1, SPEC_B = "b", SPEC_C = false },'
    )
    assert.same({ "trace-spec", { SPEC_A = 1, SPEC_B = "b", SPEC_C = false } }, t.call "demo.show")
  end)

  it("reports the time until the tool's timeout, and does not sleep past it", function()
    define_tool(
      "demo.nap",
      "read",
      "ctx.sleep(args.seconds) return ctx.remaining()",
      "timeout = 60,"
    )
    assert.near(35, t.call("demo.nap", { seconds = 20 }), 5)
    assert.equal("timeout", select(2, t.call("demo.nap", { seconds = 61 })).kind)
    assert.matches("must not be negative", select(2, t.call("demo.nap", { seconds = -1 })).message)
  end)
end)

describe("ctx.call", function()
  before_each(function()
    define_tool("demo.outer", "read", "return ctx.call(args.tool, args.args)")
  end)

  it("propagates an inner error unchanged, whether uncaught or raised again", function()
    define_tool("demo.again", "read", "error(select(2, pcall(ctx.call, args.tool, args.args)))")
    t.gateway("GET /wallets/w", t.refusal(404, "Gone", { data = { why = 1 } }))
    local expected = { kind = "upstream", message = "Gone", status = 404, data = { why = 1 } }
    for _, name in ipairs { "demo.outer", "demo.again" } do
      assert.same(
        expected,
        select(2, t.call(name, { tool = "wallet.get", args = { walletId = "w" } }))
      )
    end
  end)

  it("checks the inner tool's arguments", function()
    assert.equal(
      "walletId is required",
      select(2, t.call("demo.outer", { tool = "wallet.get" })).message
    )
  end)

  it("uses the caller's role, even if the tool modifies ctx.caller", function()
    define_tool("demo.admin", "admin", "return ctx.caller.role")
    define_tool("demo.forge", "read", 'ctx.caller.role = "operator" return ctx.call "demo.admin"')
    assert.equal("forbidden", select(2, t.call("demo.forge", {}, { role = "agent" })).kind)
    assert.equal("operator", t.call "demo.forge")
  end)

  it("rejects a write by a read-only caller through a read tool", function()
    define_tool("demo.write", "write", "return 1")
    local _, failure = t.call("demo.outer", { tool = "demo.write" }, { read_only = true })
    assert.matches("read%-only", failure.message)
  end)

  it("allows a depth of 8 tools, and rejects 9", function()
    define_tool(
      "demo.down",
      "read",
      'return args.left == 1 or ctx.call("demo.down", { left = args.left - 1 })'
    )
    assert.is_true(t.call("demo.down", { left = 8 }))
    local _, failure = t.call("demo.down", { left = 9 })
    assert.same(
      { kind = "limit", message = "ctx.call exceeded its depth limit of 8 tools" },
      failure
    )
  end)

  it("fails as limit when each nested tool recurses 180 levels through C", function()
    define_tool(
      "demo.deep",
      "read",
      [[
      local function recurse(left)
        if left == 0 then return ctx.call "demo.deep" end
        string.gsub("x", ".", function() recurse(left - 1) end)
      end
      recurse(180)]]
    )
    assert.equal("limit", select(2, t.call "demo.deep").kind)
  end)

  it("caps an inner timeout of 1000 s at the outer deadline", function()
    define_tool("demo.long", "read", "return ctx.remaining()", "timeout = 1000,")
    assert.is_true(t.call("demo.outer", { tool = "demo.long" }) <= 90)
  end)
end)
