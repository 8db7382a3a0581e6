local json = require "json"
local s = require "schema"
local t = require "solua.test"

describe("an OpenAPI schema", function()
  it("accepts null beside a type, an enum or a reference only if it is nullable", function()
    local reference = s.ref("a"):with { ["$defs"] = { a = s.string() } }
    for _, schema in ipairs { s.string(), s.enum { "a" }, reference } do
      assert.is_false((s.validate(schema, json.null)))
      assert.is_true(s.validate(schema:nullable(), json.null))
      assert.is_false((s.validate(schema:nullable(), 1)))
    end
  end)

  it("passes null to the tool for a nullable optional argument, and drops it otherwise", function()
    t.define(
      "demo.echo",
      [[local s = require "schema"
      return { description = "d", run = function(args) return args end,
        input = s.object { a = s.integer():nullable():optional(), b = s.integer():optional() } }]]
    )
    assert.equal('{"a":null}', t.call("demo.echo", '{"a":null,"b":null}', { raw = true }))
    assert.equal('{"a":7}', t.call("demo.echo", '{"a":"7"}', { raw = true }))
  end)

  it("validates each format at its boundary, except in the 2020-12 dialect", function()
    for _, case in ipairs {
      { "int32", "-2147483648", "2147483648" },
      { "int64", "9223372036854775807", "9223372036854775808" },
      { "float", "3.4e38", "3.5e38" },
      { "double", "1e308", "1e309" },
      { "date", '"2024-02-29"', '"2026-02-29"' },
      { "date-time", '"2026-03-01T10:00:00+02:00"', '"2026-03-01"' },
      { "byte", '"aGk="', '"a b"' },
    } do
      local schema, invalid = { format = case[1] }, json.decode(case[3])
      assert.is_true(s.validate(schema, json.decode(case[2])))
      assert.matches("^Expected .*, received", select(2, s.validate(schema, invalid)))
      schema["$schema"] = "https://json-schema.org/draft/2020-12/schema"
      assert.is_true(s.validate(schema, invalid))
    end
    assert.is_true(s.validate({ format = "int64" }, "a string"))
  end)

  it("validates a recursive schema from s.resolve, and an extended object", function()
    local node = s.open_object { name = s.string(), child = s.ref("node"):optional() }
    local schema = s.resolve(s.object({ id = s.integer() }):extend(node), function()
      return node
    end)
    assert.is_true(s.validate(schema, { id = 1, name = "a", child = { name = "b", other = 1 } }))
    assert.equal(
      "child.name is required",
      select(2, s.validate(schema, { id = 1, name = "a", child = {} }))
    )
    assert.is_false((s.validate(schema, { id = 1, name = "a", other = 1 })))
  end)
end)
