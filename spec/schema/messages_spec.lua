local fixture = require "spec.schema.fixture"

local build_object, coerce = fixture.build_object, fixture.coerce
local get_compile_error, validate = fixture.get_compile_error, fixture.validate

local RULES = build_object(
  ('"rules":{"items":{"anyOf":[%s,%s]}}'):format(
    build_object('"type":{"enum":["limit"]},"max":{"minimum":0}', '"type"'),
    build_object('"type":{"enum":["window"]},"hour":{"maximum":23}', '"type"')
  )
)

describe("validation", function()
  for _, case in ipairs {
    { '{"type":"object"}', '"x"', "Expected object, received string" },
    {
      build_object '"body":{"type":"object"}',
      '{"body":"x"}',
      "body: Expected object, received string",
    },
    {
      '{"type":["integer","string","null"]}',
      "1.5",
      "Expected integer, string or null, received number",
    },
    {
      '{"anyOf":[{"type":"number"},{"type":"string"}]}',
      "true",
      "Expected number or string, received boolean",
    },
    {
      '{"anyOf":[{"type":"null"},{"type":"string","minLength":2}]}',
      '"é"',
      "Expected at least 2 characters, received 1",
    },
    { '{"anyOf":[{"const":"a"},{"const":"b"}]}', '"zzz"', 'Expected "a" or "b", received "zzz"' },
    {
      '{"oneOf":[{"type":"string"},{"maxLength":3}]}',
      '"a"',
      "Expected exactly one oneOf schema to match, but several do",
    },
    { '{"enum":["swap","stake",1]}', '"burn"', 'Expected "swap", "stake" or 1, received "burn"' },
    { '{"enum":["swap","stake"]}', '"sawp"', 'Unknown value "sawp"; did you mean "swap"?' },
    {
      '{"maximum":18446744073709551615}',
      "18446744073709551616",
      "Expected at most 18446744073709551615, received 18446744073709551616",
    },
    { '{"exclusiveMinimum":0}', "0", "Expected more than 0, received 0" },
    { '{"exclusiveMaximum":1}', "1", "Expected less than 1, received 1" },
    { '{"multipleOf":0.01}', "0.015", "Expected a multiple of 0.01, received 0.015" },
    {
      '{"pattern":"^[0-9]+$"}',
      [["12\n"]],
      [[Expected a string that matches ^[0-9]+$, received "12\u000a"]],
    },
    { '{"minItems":1}', "[]", "Expected at least 1 item, received 0" },
    { '{"minItems":2,"maxItems":2}', "[1]", "Expected exactly 2 items, received 1" },
    { '{"maxProperties":1}', '{"a":1,"b":2}', "Expected at most 1 member, received 2" },
    { '{"contains":{"type":"string"}}', "[1]", "Expected at least 1 matching item, received 0" },
    {
      build_object '"a":{"uniqueItems":true}',
      '{"a":[1,2,1.0]}',
      "a[2]: Expected unique items, but this repeats a[0]",
    },
    {
      '{"items":[{"type":"string"}],"additionalItems":false}',
      '["a",1]',
      "[1]: Expected nothing, received number",
    },
    { '{"not":{"type":"string"}}', '"a"', "This value is not allowed" },
    { '{"propertyNames":{"maxLength":1}}', '{"ab":1}', "ab: This name is not allowed" },
    { '{"dependentRequired":{"mint":["amount"]}}', '{"mint":1}', "amount is required" },
    {
      build_object '"limit":{"type":"string"}',
      '{"limt":""}',
      "Unknown member limt; did you mean limit?",
    },
    { build_object '"run":{"const":1,"x-message":"must be one"}', '{"run":2}', "run must be one" },
    {
      RULES,
      '{"rules":[{"type":"limit"},{"type":"window","hour":24}]}',
      "rules[1].hour: Expected at most 23, received 24",
    },
    {
      RULES,
      '{"rules":[{"type":"windw"}]}',
      'rules[0].type: Unknown value "windw"; did you mean "window"?',
    },
    { RULES, '{"rules":[{"type":7}]}', 'rules[0].type: Expected "limit" or "window", received 7' },
    { RULES, '{"rules":[{"max":1}]}', "rules[0].type is required" },
  } do
    local schema, value, message = table.unpack(case)
    it("rejects " .. value .. " with: " .. message, function()
      assert.equal(message, validate(schema, value))
    end)
  end

  it("truncates a long member name in its message, and escapes control characters", function()
    local prefix = [[\u001b[2J\u0000]]
    local value = '{"' .. prefix .. ("é"):rep(5000) .. '":1}'
    assert.equal(
      "Unknown member " .. prefix .. ("é"):rep(29) .. "…",
      validate(build_object "", value)
    )
  end)

  it(
    "reports the error of the tagged branch when branches are references, as in pydantic",
    function()
      local schema = ('{"$defs":{"Cat":%s,"Dog":%s},"oneOf":[{"$ref":"#/$defs/Cat"},{"$ref":"#/$defs/Dog"}]}'):format(
        build_object '"kind":{"const":"cat"}',
        build_object '"kind":{"const":"dog"},"age":{"type":"integer"}'
      )
      assert.equal(
        "age: Expected integer, received string",
        validate(schema, '{"kind":"dog","age":"old"}')
      )
    end
  )
end)

describe("argument validation", function()
  local id = '{"type":"string","x-trim":true}'
  local schema = build_object(
    ('"walletId":%s,"message":%s,"note":{"type":"string"}'):format(id, id),
    '"walletId","message"'
  )

  it("reports the schema's first missing, blank or mistyped id as required", function()
    for _, args in ipairs {
      "{}",
      [[{"message":"","walletId":" \u00a0\n"}]],
      '{"note":1,"walletId":7}',
      '{"walletId":null}',
    } do
      assert.equal("walletId is required", coerce(schema, args))
    end
  end)

  it("reports a typo before a missing argument, and any other unknown argument after", function()
    assert.equal(
      "Unknown argument wallet_id; did you mean walletId?",
      coerce(schema, '{"zzz":1,"wallet_id":"w"}')
    )
    assert.equal("walletId is required", coerce(schema, '{"zzz":1}'))
    assert.equal(
      "Unknown argument zzz",
      coerce(schema, '{"walletId":"w","message":"m","zzz":null}')
    )
  end)
end)

describe("schema compilation", function()
  for _, case in ipairs {
    {
      build_object '"a":{"unevaluatedProperties":false}',
      "properties.a.unevaluatedProperties: This keyword is not supported",
    },
    { '{"$dynamicRef":"#a"}', "$dynamicRef: This keyword is not supported" },
    {
      '{"$schema":"http://json-schema.org/draft-04/schema#"}',
      "$schema: Expected Draft-07 or 2020-12, received http://json-schema.org/draft-04/schema",
    },
    {
      '{"$ref":"https://example.test/a"}',
      "$ref: https://example.test/a is outside this schema, and nothing is fetched; copy it into $defs",
    },
    { '{"$ref":"#/$defs/gone"}', "$ref: There is no schema at #/$defs/gone" },
    {
      '{"$ref":"#a","$defs":{"a":{"$anchor":"a"},"b":{"$anchor":"a"}}}',
      "$defs.b: Another subschema is also named #a",
    },
    { '{"maxlength":3}', "maxlength: Unknown keyword; did you mean maxLength?" },
    {
      '{"anyOf":[{"type":"text"}]}',
      'anyOf[0].type: Expected object, array, string, number, integer, boolean or null, received "text"',
    },
    { '{"anyOf":{}}', "anyOf: Expected a list of one or more schemas" },
    { '{"items":"string"}', "items: Expected a schema, received string" },
    { '{"x-message":""}', 'x-message: Expected a non-empty string, received ""' },
    { '{"required":true}', "required: Expected a list of names" },
    { '{"exclusiveMinimum":true}', "exclusiveMinimum: Expected number, received true" },
    { '{"minLength":-1}', "minLength: Expected an integer of 0 or more, received -1" },
    {
      '{"multipleOf":0}',
      "multipleOf: Expected a number above 0, of 19 digits at most, received 0",
    },
    { '{"pattern":"("}', "pattern: ( is not a regular expression: missing closing parenthesis" },
    {
      '{"pattern":"(*UCP)a"}',
      "pattern: (*UCP)a is not a regular expression: it uses syntax that JavaScript does not have",
    },
  } do
    local schema, message = table.unpack(case)
    it("rejects " .. schema .. " with: " .. message, function()
      assert.equal(message, get_compile_error(schema))
    end)
  end

  it("rejects a reference cycle only if it consumes no input", function()
    local function compile_recursive(template)
      return get_compile_error((template:gsub("SELF", '{"$ref":"#"}')))
    end
    for _, template in ipairs {
      "SELF",
      '{"allOf":[SELF]}',
      '{"anyOf":[{"type":"string"},SELF]}',
      '{"not":SELF}',
      '{"if":{"type":"string"},"else":SELF}',
      '{"dependencies":{"a":SELF}}',
    } do
      assert.matches("form a cycle", compile_recursive(template))
    end
    assert.is_nil(compile_recursive '{"items":SELF,"properties":{"a":SELF},"propertyNames":SELF}')
  end)

  it("accepts an $id that repeats its base URI or is a JSON pointer", function()
    local schema = [[{"$id":"https://example.test/a.json", "items":{"$ref":"#name"},
      "$defs":{"a":{"$id":"a.json#name","type":"string"},"b":{"$id":"#/b"},"c":{"$id":"#/b"}}}]]
    assert.equal("[0]: Expected string, received number", validate(schema, "[1]"))
  end)

  it("accepts annotations of any name", function()
    assert.is_nil(get_compile_error [[{"title":"", "format":"x", "example":1, "discriminator":{},
      "id":"", "nullable":true, "x-other":1, "$comment":""}]])
  end)
end)
