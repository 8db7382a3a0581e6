local json = require "json"
local t = require "solua.test"

local function round_trip(tool, text)
  return assert(t.call(tool, '{"v":' .. text .. "}", { raw = true }))
end

local function generate_number()
  local digits = tostring(math.random(1, 9))
  for _ = 1, math.random(0, 22) do
    digits = digits .. math.random(0, 9)
  end
  local point = math.random(#digits)
  local forms = {
    digits,
    digits:sub(1, point) .. "." .. digits:sub(point),
    "0." .. ("0"):rep(math.random(0, 8)) .. digits,
    digits:sub(1, point) .. "e" .. ({ "", "+", "-" })[math.random(3)] .. math.random(0, 400),
  }
  return (math.random(2) == 1 and "-" or "") .. forms[math.random(#forms)]
end

local function generate_json(depth)
  local kind = math.random(depth > 0 and 6 or 3)
  if kind < 3 then
    return generate_number()
  elseif kind == 3 then
    return ({ "null", "true", "false", '""', '"a\\u0000é\\n"', '"1"' })[math.random(6)]
  end
  local parts = {}
  for index = 1, math.random(0, 4) do
    local name = kind == 4 and "" or ('"%s%d":'):format(string.char(math.random(97, 99)), index)
    parts[index] = name .. generate_json(depth - 1)
  end
  return (kind == 4 and "[%s]" or "{%s}"):format(table.concat(parts, ","))
end

describe("an exact number", function()
  -- Returns the JSON of `expression`, in a tool that receives the JSON number `text` as `x`.
  local function evaluate(expression, text)
    t.define(
      "demo.evaluate",
      ([[local s, json, amount = require "schema", require "json", require "amount"
      return { description = "d", input = s.object { x = s.number() }, run = function(args, ctx)
        local x = args.x
        return { %s }
      end }]]):format(expression)
    )
    local result, failure = t.call("demo.evaluate", '{"x":' .. text .. "}", { raw = true })
    return result or error(failure.message, 0)
  end

  -- stylua: ignore
  for _, expression in ipairs {
    "x + 1, 1 - x, x * 3, 3 / x, x // 1, x % 1, x ^ 2, -x, x * x, '2' * x",
    "x < 2, x <= 1.5, x >= 1.5, x > 1.5, 0 < x, x <= 1e-5, x < x, x < math.huge, x > -math.huge",
    "x == 1.5, type(x), math.type(x), ({ [1.5] = true })[x] or false, tostring(x), x .. ''",
    "x < 0 / 0, x >= 0 / 0, tonumber(x), tonumber(x) == 1.5, json.equal(x, 1.5)",
    "math.floor(x), math.ceil(x), math.abs(x), math.max(x, 1) + 0, math.fmod(7, x), (math.modf(x))",
    "('%d%% %5.2f %s %g'):format(1, x, 'a', x)",
  } do
    it("returns the results of the equal float for " .. expression, function()
      -- stylua: ignore
      for exact, float in pairs {
        ["1.50"] = "1.5", ["15E-1"] = "1.5", ["1e-05"] = "0.00001", ["1e2"] = "100.0", ["-2.500"] = "-2.5",
      } do
        assert.equal(evaluate(expression, float), evaluate(expression, exact))
      end
    end)
  end

  it("is a float for 1.50, whose table retains that notation until the value changes", function()
    assert.equal('[{"x":1.50},1.5,true]', evaluate("args, x, x == 1.5", "1.50"))
    assert.equal('[{"x":3.0}]', evaluate("rawset(args, 'x', x * 2)", "1.50"))
    assert.equal('["float"]', evaluate("math.type(x)", "1.4285714285714287e-05"))
  end)

  local DIGITS = "1.50000000000000000001"

  it("retains 21 digits in JSON and in strings, and rounds them only in arithmetic", function()
    assert.equal(
      ('[3.0,%s,%s,"%s","%s 1.5",true]'):format(DIGITS, DIGITS, DIGITS, DIGITS),
      evaluate("x * 2, x, math.max(x, 1), x .. '', ('%s %.1f'):format(x, x), x > 1.5", DIGITS)
    )
  end)

  it("equals another exact number of the same value", function()
    local expression = ("x == json.decode '%s0', x == json.decode '%s1'"):format(DIGITS, DIGITS)
    assert.equal("[true,false]", evaluate(expression, DIGITS))
  end)

  it("compares integers beyond 2^63 without rounding", function()
    assert.equal(
      "[true,true,false]",
      evaluate(
        "x > math.maxinteger, x < json.decode '9223372036854775809', x <= math.maxinteger",
        "9223372036854775808"
      )
    )
  end)

  it("is accepted by ctx.sleep, ctx.progress and a store ttl", function()
    local calls = "ctx.sleep(x) ctx.progress(x, x) require('store').set('k', 1, { ttl = x })"
    assert.equal("[1]", evaluate(("(function() %s return 1 end)()"):format(calls), DIGITS))
  end)

  it("stays exact in amounts, which reject the result of float arithmetic", function()
    -- stylua: ignore
    for text, units in pairs {
      ["1.50"] = "1500000000", ["0.000000010"] = "10", ["1e-09"] = "1", ["2e2"] = "200000000000", ["0.00"] = "0",
      ["1234567.123456780"] = "1234567123456780", ["9007199254.740993001"] = "9007199254740993001",
    } do
      assert.equal(('["%s"]'):format(units), evaluate("amount.parse(x, 9)", text))
    end
    assert.error_matches(function()
      evaluate("amount.parse(x + 0.2, 9)", "0.10")
    end, "0.30000000000000004")
    assert.equal('["10000000000000000000"]', evaluate("amount.of(x)", "10000000000000000000"))
    assert.equal(
      '["18446744073709551614",false]',
      evaluate("x - amount.of(1), x < amount.of(1)", "18446744073709551615")
    )
    assert.error_matches(function()
      evaluate("amount.of(x * 2)", "1.50")
    end, "a float cannot be an amount")
  end)

  it("rejects arithmetic on 2^64-1 and 1e999, and comparison with a string", function()
    for _, text in ipairs { "18446744073709551615", "1e999" } do
      assert.error_matches(function()
        evaluate("x * 1", text)
      end, text .. " is too large for arithmetic")
    end
    assert.error_matches(function()
      evaluate("x < '2'", DIGITS)
    end, "compare an exact number with a string")
  end)
end)

describe("a JSON value in Lua", function()
  before_each(function()
    t.define(
      "demo.echo",
      'return { description = "d", input = {}, run = function(args) return args end }'
    )
    t.define(
      "demo.relay",
      [[return { description = "d", input = {}, run = function(args, ctx)
      local json = require "json"
      return ctx.call("demo.echo", json.decode(json.encode(args)))
    end }]]
    )
  end)

  it("round-trips unchanged", function()
    -- stylua: ignore
    for _, text in ipairs {
      "0", "-0", "-0.0", "1.0", "1.50", "0.1", "1e2", "1E+2", "1e999", "1e-999", "0.30000000000000004",
      "5000000000000001", "9007199254740993", "9223372036854775807", "9223372036854775808",
      "-9223372036854775808", "-9223372036854775809", "18446744073709551615", "1.7976931348623157e+308",
      "[]", "{}", "[[],{}]", "[null,1,null]", '{"z":1,"a":null,"m":{}}', '{"1":1,"2":2}', '{"":""}',
      '"a\\u0000b"', '{"a\\u0000":1,"a":2}', '"😀"', '[{"a":1,"b":2},{"b":1,"a":2}]',
    } do
      assert.equal('{"v":' .. text .. "}", round_trip("demo.relay", text))
    end
  end)

  it("round-trips unchanged for random documents", function()
    math.randomseed(tonumber(os.getenv "SOLUA_SEED") or 1)
    for _ = 1, 2000 do
      local text = "[" .. generate_json(4) .. "]"
      assert.equal('{"v":' .. text .. "}", round_trip("demo.relay", text))
    end
  end)

  it("is an integer, a float or an exact number, whichever preserves it", function()
    assert.equal("integer", math.type(json.decode "9223372036854775807"))
    assert.equal("float", math.type(json.decode "0.25"))
    local exact = json.decode "18446744073709551615"
    assert.equal("n=18446744073709551615", "n=" .. exact)
    assert.error_matches(function()
      return exact + 1
    end, "exact number")
  end)

  it("preserves its key order when modified, with new keys last", function()
    local value = json.decode '{"z":1,"m":2,"a":3}'
    value.m, value.c, value.b = nil, 4, 5
    assert.equal('{"z":1,"a":3,"b":5,"c":4}', json.encode(value))
  end)

  it("is an object for {}, and nil for a top-level null", function()
    assert.equal("[{},[],null]", json.encode { {}, json.array(), json.null })
    assert.is_nil(json.decode "null")
  end)
end)
