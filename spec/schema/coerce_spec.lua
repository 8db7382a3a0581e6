local fixture = require "spec.schema.fixture"

local assert_json, build_object = fixture.assert_json, fixture.build_object
local coerce, run_mode, validate = fixture.coerce, fixture.run_mode, fixture.validate

local STRING, INTEGER = '{"type":"string"}', '{"type":"integer"}'
local DIGITS, VERBATIM = '{"type":"string","pattern":"^[0-9]+$"}', '"x-verbatim":true'

-- Coerces `value` as the optional argument "a".
local function coerce_value(schema, value)
  return coerce(build_object('"a":' .. schema), '{"a":' .. value .. "}")
end

describe("argument coercion", function()
  it("drops an optional null, unless the schema lists the null type", function()
    local schema = build_object([["a":{"type":"string"}, "any":{},
      "clear":{"type":["string","null"]}, "inner":]] .. build_object('"b":' .. STRING))
    assert_json(
      '{"clear":null,"inner":{}}',
      coerce(schema, '{"a":null,"any":null,"clear":null,"inner":{"b":null}}')
    )
    assert.equal(
      "a: Expected string, received null",
      coerce(build_object('"a":' .. STRING, '"a"'), '{"a":null}')
    )
  end)

  it("parses a string that contains the expected object, array, number or boolean", function()
    local schema = build_object([["l":{"type":"array"}, "f":{"type":"number"},
      "b":{"type":"boolean"}, "e":{"enum":[1,2]}, "o":]] .. build_object('"n":' .. INTEGER))
    assert_json(
      '{"o":{"n":7},"l":[1],"f":-1.5,"b":false,"e":2}',
      coerce(schema, [[{"o":"{\"n\":\"7\"}","l":"[1]","f":"-1.5","b":"false","e":"2"}]])
    )
  end)

  it("parses 2^53 + 1 from a string without rounding it", function()
    assert.is_table(coerce_value('{"const":9007199254740993}', '"9007199254740993"'))
    assert.matches(
      "received 9007199254740992$",
      coerce_value('{"const":9007199254740993}', '"9007199254740992"')
    )
  end)

  it(
    "parses no string that is valid already, or is not strict JSON of the expected type",
    function()
      assert_json('{"a":"7"}', coerce_value('{"type":["string","integer"]}', '"7"'))
      for expected_type, values in pairs {
        integer = { '"0x10"', '"007"' },
        boolean = { '"1"', '"True"' },
        array = { '"a"' },
        object = { '"[]"', '"null"', [["{\"a\":1,\"a\":2}"]] },
      } do
        for _, value in ipairs(values) do
          assert.equal(
            "a: Expected " .. expected_type .. ", received string",
            coerce_value('{"type":"' .. expected_type .. '"}', value)
          )
        end
      end
    end
  )

  it("parses a string nested 63 levels deep, and rejects 64", function()
    local nested = ("["):rep(63) .. ("]"):rep(63)
    assert_json(nested, coerce_value('{"type":"array"}', '"' .. nested .. '"').a)
    assert.equal(
      "a: Expected array, received string",
      coerce_value('{"type":"array"}', '"[' .. nested .. ']"')
    )
  end)

  it("converts an integer to a string only for a numeric pattern", function()
    assert_json('{"a":"18446744073709551615"}', coerce_value(DIGITS, "18446744073709551615"))
    assert_json(
      '{"a":"5"}',
      coerce_value([[{"type":"string","x-also":{"pattern":"^\\d+(\\.\\d+)?$"}}]], "5")
    )
    for _, case in ipairs {
      { STRING, "5" },
      { '{"type":"string","pattern":"^[1-9A-Z]+$"}', "5" },
      { DIGITS, "1.5" },
      { DIGITS, "1e3" },
      { DIGITS, "1.0" },
    } do
      assert.equal("a: Expected string, received number", coerce_value(table.unpack(case)))
    end
  end)

  it('drops an invalid optional "" at any depth, and then applies the default', function()
    local optionals = [["min":{"type":"string","minLength":1}, "choice":{"enum":["a"]},
      "n":{"type":"integer"}, "flag":{"type":"boolean"}, "list":{"type":"array"},
      "trimmed":{"type":"string","x-trim":true}, "digits":]] .. DIGITS
    local blanks = '"min":"","digits":"","choice":"","n":"","flag":"","list":"","trimmed":""'
    local schema = build_object(
      optionals .. ',"limit":{"type":"integer","default":20},"inner":' .. build_object(optionals)
    )
    assert_json(
      '{"inner":{},"limit":20}',
      coerce(schema, ('{%s,"inner":{%s},"limit":""}'):format(blanks, blanks))
    )
  end)

  it('retains a valid "", and rejects an invalid one that is required or verbatim', function()
    local schema, args =
      build_object '"a":{"type":"string"},"any":{},"choice":{"enum":["","a"]}',
      '{"a":"","any":"","choice":""}'
    assert_json(args, coerce(schema, args))
    assert.matches("^a: ", coerce(build_object('"a":' .. DIGITS, '"a"'), '{"a":""}'))
    assert.matches(
      "^a%.b: ",
      coerce_value(build_object('"b":' .. DIGITS, nil, VERBATIM), '{"b":""}')
    )
    assert.matches("^a: ", coerce_value(DIGITS, '" "'))
  end)

  it("drops n8n's fields at the top level, unless the schema declares them", function()
    local fields = '"toolCallId":"call_1","sessionId":"s","chatInput":"pay","action":"sendMessage"}'
    assert_json('{"a":"a"}', coerce(build_object('"a":' .. STRING), '{"a":"a",' .. fields))
    assert_json("{}", coerce(build_object('"a":' .. DIGITS, nil, VERBATIM), '{"a":"",' .. fields))
    assert_json(
      '{"sessionId":"s"}',
      coerce('{"anyOf":[' .. build_object('"sessionId":' .. STRING) .. "]}", "{" .. fields)
    )
    assert_json('{"a":{' .. fields .. "}", coerce_value('{"type":"object"}', "{" .. fields))
    assert.equal("Unknown argument action", coerce(build_object "", '{"action":"delete"}'))
  end)

  it("trims and drops white space only with x-trim and x-blank-absent", function()
    local filter = '{"type":"string","x-trim":true,"x-blank-absent":true}'
    local schema = build_object(('"a":%s,"b":%s,"c":%s'):format(STRING, filter, filter))
    assert_json(
      '{"a":" a ","b":"b"}',
      coerce(schema, [[{"a":" a ","b":"\ufeff b\n","c":"\u2003 "}]])
    )
  end)

  it("applies defaults to missing and null members at any depth", function()
    local inner = build_object('"b":{"default":false}', nil, '"default":{}')
    local schema = build_object([["n":{"default":5}, "list":{"type":"array","default":{}},
      "none":{"type":"string","default":null}, "inner":]] .. inner)
    local first, second = coerce(schema, '{"n":null}', '{"n":0,"inner":{"b":true}}')
    assert_json('{"n":5,"inner":{"b":false},"list":[]}', first)
    assert_json('{"n":0,"inner":{"b":true},"list":[]}', second)
  end)

  it("validates the members of an x-verbatim object without changing them", function()
    local intent = build_object(
      '"n":{"type":"integer"},"any":{},"filled":{"default":1},"raw":' .. DIGITS,
      nil,
      VERBATIM
    )
    assert_json('{"a":{"n":1,"any":null}}', coerce_value(intent, [["{\"n\":1,\"any\":null}"]]))
    assert.equal("a.n: Expected integer, received string", coerce_value(intent, '{"n":"1"}'))
    assert.equal("a.raw: Expected string, received number", coerce_value(intent, '{"raw":1}'))
  end)

  it("follows $ref, and follows a union's branch only if it is unambiguous", function()
    local function build_union(first, second)
      return ('{"anyOf":[%s,%s]}'):format(first, second)
    end
    local union = build_union(
      build_object('"type":{"const":"count"},"n":' .. INTEGER),
      build_object('"type":{"const":"raw"},"n":' .. DIGITS)
    )
    local schema = build_object(
      '"a":{"type":"array","items":{"$ref":"#/$defs/union"}}',
      nil,
      '"$defs":{"union":' .. union .. "}"
    )
    assert_json(
      '{"a":[{"type":"count","n":1},{"type":"raw","n":"1"}]}',
      coerce(schema, '{"a":[{"type":"count","n":"1"},{"type":"raw","n":1}]}')
    )
    local integer_branch, string_branch =
      build_object('"n":' .. INTEGER), build_object('"n":' .. STRING)
    assert_json(
      '{"a":{"n":1}}',
      coerce_value(build_union(integer_branch, '{"type":"null"}'), '{"n":"1"}')
    )
    assert_json(
      '{"a":{"n":"1"}}',
      coerce_value(build_union(integer_branch, string_branch), '{"n":"1"}')
    )
  end)

  it("does not apply in plain validation", function()
    assert.equal(
      "a: Expected integer, received string",
      validate(build_object('"a":' .. INTEGER), '{"a":"1"}')
    )
    assert.is_nil(validate(build_object('"a":{"type":"string","x-trim":true}', '"a"'), '{"a":""}'))
  end)
end)

describe("x-id hints", function()
  local schema = build_object '"walletId":{"x-id":"a UUID"},"mints":{"items":{"x-id":"an address"}}'

  it("name each malformed id by its path", function()
    local valid = '{"walletId":"623a2de8-a69a-4dfb-ae10-0c724d5a345d","mints":["%s"]}'
    local malformed = '{"walletId":"wallet-uuid","mints":["%s","%s"]}'
    assert.is_nil(run_mode("ids", schema, valid:format(("1"):rep(32))))
    assert.equal(
      "walletId is not a UUID, mints[1] is not an address",
      run_mode("ids", schema, malformed:format(("1"):rep(32), ("0"):rep(32)))
    )
  end)

  it("name 5 of 1,000 malformed ids", function()
    local hint = run_mode("ids", schema, '{"mints":[' .. ('"x"'):rep(1000, ",") .. "]}")
    assert.equal(4, select(2, hint:gsub(", ", "")))
  end)
end)
