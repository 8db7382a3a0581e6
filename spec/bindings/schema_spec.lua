local s = require "schema"
local t = require "solua.test"

local function get_validation_error(schema, value)
  return (select(2, s.validate(schema, value)))
end

describe("the schema builder", function()
  it("creates closed objects, whose fields are required unless optional", function()
    local schema = s.object { walletId = s.string(), a = s.any(), note = s.string():optional() }
    assert.is_true(s.validate(schema, { walletId = "w", a = false }))
    assert.equal("walletId is required", get_validation_error(schema, {}))
    assert.equal(
      "Unknown member other",
      get_validation_error(schema, { walletId = "w", a = 1, other = 1 })
    )
    assert.is_true(s.validate(s.object({}, { open = true }), { other = 1 }))
  end)

  it("accepts a type without options, called or not", function()
    local bare = s.object { a = s.boolean, b = s.number:optional(), c = s.any:describe "C" }
    local called = s.object { a = s.boolean(), b = s.number():optional(), c = s.any():describe "C" }
    assert.same(called, bare)
  end)

  it("accepts a value at each bound, and rejects one beyond it", function()
    for _, case in ipairs {
      { s.string { min = 2 }, "éé", "é" },
      { s.string { max = 1 }, "é", "éé" },
      { s.string { pattern = "^\\d$" }, "1", "a" },
      { s.integer { min = math.maxinteger }, math.maxinteger, math.maxinteger - 1 },
      { s.number { above = 0 }, 1e-300, 0 },
      { s.number { max = 0.1 }, 0.1, 0.10000000000000002 },
      { s.array(s.boolean(), { max = 1 }), { true }, { true, true } },
      { s.map(s.integer()), { a = 1 }, { a = 1.5 } },
      { s.any_of { s.enum { 1, 2 }, s.string() }, 2, 3 },
    } do
      assert.is_true(s.validate(case[1], case[2]))
      assert.is_false((s.validate(case[1], case[3])))
    end
  end)

  it("reports the error of the variant that the tag selects", function()
    local rule = s.tagged("type", { limit = { max = s.integer() }, pause = {} })
    assert.is_true(s.validate(rule, { type = "pause" }))
    assert.equal("max is required", get_validation_error(rule, { type = "limit" }))
  end)

  it("does not modify a node when a method is called", function()
    local text = s.string()
    text:optional():describe("Some."):trim()
    assert.equal("a is required", get_validation_error(s.object { a = text }, {}))
    assert.is_nil(text.description)
  end)

  it("raises on an unknown option, and on an invalid schema", function()
    assert.error_matches(function()
      s.string { minimum = 1 }
    end, "minimum")
    assert.error_matches(function()
      s.validate({ type = "text" }, 1)
    end, 'received "text"')
  end)
end)

describe("a tool's schemas", function()
  local ECHO = [[
local s = require "schema"
return {
  description = "Echoes.",
  input = s.object { name = s.string():trim(), count = s.integer():default(1) },
  output = s.object { name = s.string(), count = s.integer { max = 9 } },
  run = function(args) return args end,
}]]

  before_each(function()
    t.define("demo.echo", ECHO)
  end)

  it("coerce its arguments", function()
    assert.same({ name = "a", count = 1 }, t.call("demo.echo", '{"name":" a ","count":null}'))
    assert.same({ name = "a", count = 2 }, t.call("demo.echo", { name = "a", count = "2" }))
  end)

  it("report bad input as invalid, and bad output as a tool error", function()
    local _, input_failure = t.call("demo.echo", { name = " " })
    assert.same({ "invalid", "name is required" }, { input_failure.kind, input_failure.message })
    local _, output_failure = t.call("demo.echo", { name = "a", count = 10 })
    assert.equal("tool_error", output_failure.kind)
    assert.matches("count: Expected at most 9, received 10", output_failure.message)
  end)
end)
