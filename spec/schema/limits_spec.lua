-- Validation counts its steps, so a superlinear algorithm fails these tests without any timing.
local fixture = require "spec.schema.fixture"

local build_object, coerce = fixture.build_object, fixture.coerce
local get_compile_error, validate = fixture.get_compile_error, fixture.validate

local STEP_LIMIT = "Validation of this value exceeded the step limit$"
local BACKTRACKING_SCHEMA, BACKTRACKING_INPUT =
  '{"pattern":"^(a+)+$"}', '"' .. ("a"):rep(40) .. '!"'

-- Joins `count` copies of `template` with commas, replacing each "@" with the zero-based index.
local function expand_template(count, template)
  local items = {}
  for index = 0, count - 1 do
    items[index + 1] = template:gsub("@", index)
  end
  return table.concat(items, ",")
end

local function build_nested_array(depth)
  return ("["):rep(depth) .. ("]"):rep(depth)
end

-- Builds `length` copies of `template`, in which "NEXT" refers to the next one, and then `last`.
local function build_reference_chain(length, template, last)
  local definitions = {}
  for index = 1, length do
    local definition = template:gsub("NEXT", ('{"$ref":"#/$defs/n%d"}'):format(index))
    definitions[index] = ('"n%d":%s'):format(index - 1, definition)
  end
  return ('{"$defs":{%s,"n%d":%s},"$ref":"#/$defs/n0"}'):format(
    table.concat(definitions, ","),
    length,
    last
  )
end

describe("validation of a large value", function()
  it("finds the one duplicate among 100,001 items", function()
    local items = "[" .. expand_template(100000, '{"b":@,"a":["@"]}')
    assert.same(
      { nil, "[100000]: Expected unique items, but this repeats [5]" },
      { validate('{"uniqueItems":true}', items .. "]", items .. ',{"a":["5"],"b":0.5e1}]') }
    )
  end)

  it("accepts 30,000 required members, and names the one that is missing", function()
    local schema = build_object(
      expand_template(30000, '"n@":{"type":"integer"}'),
      expand_template(30000, '"n@"')
    )
    local members = "{" .. expand_template(29999, '"n@":@')
    assert.same(
      { nil, "n29999 is required" },
      { validate(schema, members .. ',"n29999":29999}', members .. "}") }
    )
  end)

  it("accepts 50,000 items from an enum of 50,000 values", function()
    local values = "[" .. expand_template(25000, '"@",@') .. "]"
    assert.is_nil(validate('{"items":{"enum":' .. values .. "}}", values))
  end)

  it("accepts 20,000 items from a oneOf of 1,000 tagged branches", function()
    local branches = expand_template(1000, build_object '"type":{"const":"t@"}')
    local items = expand_template(1000, '{"type":"t@"}'):rep(20, ",")
    assert.is_nil(validate('{"items":{"oneOf":[' .. branches .. "]}}", "[" .. items .. "]"))
  end)

  it("matches a pattern against 1 MB of base64", function()
    local schema = [[{"pattern":"^(?:[\\w+/-]{4})*(?:[\\w+/-]{2}(?:==)?|[\\w+/-]{3}=?)?$"}]]
    local prefix = '"' .. ("QUJD"):rep(250000)
    assert.is_nil(validate(schema, prefix .. '"'))
    assert.matches("^Expected a string that matches", validate(schema, prefix .. '!"'))
  end)

  it("applies multipleOf to a million digits and to 12-digit exponents", function()
    local schema = '{"type":"integer","multipleOf":3,"minimum":1}'
    assert.is_nil(validate(schema, ("9"):rep(1000000)))
    assert.is_nil(validate(schema, "3e999999999999"))
    assert.is_string(validate(schema, "1e999999999999"))
    assert.is_string(validate(schema, "3e-999999999999"))
  end)
end)

describe("the step limit", function()
  it("rejects a pattern that backtracks, rescans or repeats", function()
    assert.matches(STEP_LIMIT, validate(BACKTRACKING_SCHEMA, BACKTRACKING_INPUT))
    assert.matches(
      STEP_LIMIT,
      validate('{"pattern":"[a-z]*[0-9]"}', '"' .. ("a"):rep(200000) .. '"')
    )
    assert.matches(
      STEP_LIMIT,
      validate('{"pattern":"[a-z]{60000}"}', '"' .. (("a"):rep(59999) .. "!"):rep(3) .. '"')
    )
  end)

  it("rejects combinators that double at each of 60 levels", function()
    assert.matches(
      STEP_LIMIT,
      validate(build_reference_chain(60, '{"anyOf":[NEXT,NEXT]}', '{"minimum":1}'), "0")
    )
    assert.matches(
      STEP_LIMIT,
      coerce(build_reference_chain(60, '{"allOf":[NEXT,NEXT]}', "{}"), "{}")
    )
    local branches = ('{"items":{"$ref":"#"},"minItems":1}'):rep(2, ",")
    assert.matches(STEP_LIMIT, validate('{"anyOf":[' .. branches .. "]}", build_nested_array(61)))
  end)

  for _, template in ipairs {
    '{"not":%s}',
    '{"if":%s,"then":false}',
    '{"anyOf":[%s,true]}',
    '{"oneOf":[true,%s]}',
  } do
    it("is an error, not a mismatch, in " .. template:format(BACKTRACKING_SCHEMA), function()
      assert.matches(STEP_LIMIT, validate(template:format(BACKTRACKING_SCHEMA), BACKTRACKING_INPUT))
    end)
  end

  it("rejects a recursive default", function()
    assert.matches(STEP_LIMIT, coerce('{"properties":{"a":{"$ref":"#","default":{}}}}', "{}"))
  end)
end)

describe("a schema", function()
  it("compiles with references 256 deep, and not 257", function()
    assert.is_nil(validate(build_reference_chain(254, "NEXT", '{"type":"null"}'), "null"))
    assert.matches(
      "depth limit of 256",
      get_compile_error(build_reference_chain(255, "NEXT", "{}"))
    )
  end)

  it("validates with 1,024 nested subschemas, and no more", function()
    local schema = ('{"allOf":['):rep(6) .. '{"items":{"$ref":"#"}}' .. ("]}"):rep(6)
    assert.is_nil(validate(schema, build_nested_array(128)))
    assert.matches(STEP_LIMIT, validate(schema, build_nested_array(129)))
  end)

  it("compiles with 100,000 subschemas, and not 100,001", function()
    local prefix = '{"allOf":[' .. ("true"):rep(99999, ",")
    assert.is_nil(get_compile_error(prefix .. "]}"))
    assert.equal(
      "The schema exceeds the limit of 100000 subschemas",
      get_compile_error(prefix .. ",true]}")
    )
  end)
end)
