local amount = require "amount"
local json = require "json"
local store = require "store"
local t = require "solua.test"

local function define_tool(name, body, fields)
  t.define(
    name,
    ([[
    local gateway, store = require "gateway", require "store"
    return { description = "A spec's.", %s run = function(args, ctx) %s end }]]):format(
      fields or "",
      body
    )
  )
end

local function assert_raises(expected, action, ...)
  local ok, raised = pcall(action, ...)
  assert.is_false(ok)
  assert.matches(expected, tostring(raised), 1, true)
end

local function increment(count)
  return (count or 0) + 1
end

describe("store", function()
  for _, ordinal in ipairs { "one", "the next" } do
    it("is empty for " .. ordinal .. " case", function()
      assert.is_nil(store.get "k")
      store.set("k", 1)
    end)
  end

  it("round-trips each JSON value exactly", function()
    local text = '{"z":18446744073709551615,"a":[],"o":{},"n":null,"s":"a\\u0000b","f":0.10}'
    store.set("k", json.decode(text))
    assert.equal(text, json.encode(store.get "k"))
    store.set("k", false)
    assert.is_false(store.get "k")
    store.set("k", amount.of "18446744073709551615")
    assert.equal("18446744073709551615", store.get "k")
    store.delete "k"
    assert.is_nil(store.get "k")
  end)

  it("shares keys within a group, and not between groups", function()
    define_tool("pay.put", 'store.set("k", "mine")')
    define_tool("pay.get", 'return store.get "k"')
    define_tool("payroll.get", 'return store.get "k" or "none"')
    t.call "pay.put"
    assert.equal("mine", t.call "pay.get")
    assert.equal("none", t.call "payroll.get")
  end)

  it("returns a value with a ttl of 60 s after 59.5 s, and not after 60 s", function()
    define_tool("demo.put", 'store.set("k", true, { ttl = 60 })')
    define_tool("demo.get", 'return store.get "k" or false')
    t.call("demo.put", {}, { now = 1000 })
    assert.is_true(t.call("demo.get", {}, { now = 1059.5 }))
    assert.is_false(t.call("demo.get", {}, { now = 1060 }))
  end)

  it("rejects an invalid key, value or option, and stores nothing", function()
    assert_raises("string expected", store.get, 1)
    assert_raises("not empty", store.set, "", 1)
    assert_raises("UTF-8", store.set, "\xff", 1)
    assert_raises("NUL", store.set, "k\0tail", 1)
    assert_raises("512 bytes, not 513", store.set, ("k"):rep(513), 1)
    assert_raises("1048576 bytes, not 1048577", store.set, "k", ("v"):rep((1 << 20) - 1))
    assert_raises("use store.delete", store.set, "k", nil)
    assert_raises("function", store.set, "k", { print })
    assert_raises("did you mean ttl", store.set, "k", 1, { tll = 1 })
    for _, ttl in ipairs { 0, -1, 0 / 0, math.huge, "60" } do
      assert_raises("ttl must be", store.set, "k", 1, { ttl = ttl })
    end
    assert.is_nil(store.get "k")
    store.set(("k"):rep(512), ("v"):rep((1 << 20) - 2))
  end)

  it("never stores a secret", function()
    define_tool("demo.keep", 'store.set("k", { ctx.secrets.TOKEN })', 'secrets = { "TOKEN" },')
    local _, failure = t.call("demo.keep", {}, { secrets = { TOKEN = "hunter2" } })
    assert.matches("secret", failure.message)
  end)

  it("fails as upstream, not outcome_unknown, after an acknowledged store write", function()
    define_tool("demo.pay", 'store.set("tried", true) return gateway.post("/pay", {})')
    t.gateway("POST /pay", t.refusal(403, "Denied"))
    local _, failure = t.call "demo.pay"
    assert.equal("upstream", failure.kind)
  end)

  describe("update", function()
    it("passes the old value, and stores and returns the new one", function()
      assert.equal(1, store.update("k", increment))
      assert.equal(2, store.update("k", increment))
      assert.equal(2, store.get "k")
    end)

    it(
      "deletes the key when its function returns nil, and raises when it returns no value",
      function()
        store.set("k", 1)
        assert_raises("must return the new value", store.update, "k", function() end)
        assert.equal(1, store.get "k")
        assert.is_nil(store.update("k", function()
          return nil
        end))
        assert.is_nil(store.get "k")
      end
    )

    for name, statement in pairs {
      gateway = 'gateway.post("/pay", {})',
      ["ctx.call"] = 'ctx.call "wallet.list"',
      ["ctx.sleep"] = "ctx.sleep(0)",
      ["store.set"] = 'store.set("other", 1)',
      ["store.update"] = 'store.update("other", function() return 1 end)',
    } do
      it("rejects " .. name .. " in its function", function()
        define_tool("demo.io", ('store.update("k", function() %s return 1 end)'):format(statement))
        local _, failure = t.call "demo.io"
        assert.matches("store.update's function", failure.message, 1, true)
        assert.same({}, t.sent())
      end)
    end

    it("propagates its function's error, changes nothing, and allows I/O again", function()
      define_tool(
        "demo.cap",
        [[local _, failure = pcall(store.update, "k", function() ctx.forbid "over the cap" end)
          return { failure.kind, failure.message, store.get "k" or "none" }]]
      )
      assert.same({ "forbidden", "over the cap", "none" }, t.call "demo.cap")
    end)
  end)
end)
