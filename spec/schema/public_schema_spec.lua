-- Schemas as REST and MCP list them.
local fixture = require "spec.schema.fixture"

local assert_json, build_object, run_mode =
  fixture.assert_json, fixture.build_object, fixture.run_mode

describe("a public schema", function()
  it("omits solua's keywords, but not property names or values that equal them", function()
    local keywords = [["x-trim":true, "x-also":{}, "x-message":"m", "x-id":"a UUID",
      "x-verbatim":true, "x-blank-absent":true]]
    local template = [[{%s "x-other":1, "properties":{"x-trim":{"anyOf":[{%s}]} },
      "items":[{%s}], "const":{%s} }]]
    local schema = template:format(keywords .. ",", keywords, keywords, keywords)
    assert_json(template:format("", "", "", keywords), run_mode("list", schema, "null"))
  end)

  it("has [] for Lua's empty table wherever an array is expected", function()
    local template = [[{"type":"array", "properties":{}, "items":{}, "required":EMPTY,
      "enum":EMPTY, "default":EMPTY, "examples":EMPTY, "dependentRequired":{"a":EMPTY} }]]
    assert_json(
      template:gsub("EMPTY", "[]"),
      run_mode("list", template:gsub("EMPTY", "{}"), "null")
    )
  end)
end)

describe("a portable schema", function()
  for _, case in ipairs {
    {
      '{"type":"number","exclusiveMinimum":0,"description":"Price"}',
      [[{"type":"number","minimum":0,"description":"Price\nJSON Schema: {\"exclusiveMinimum\":0}"}]],
    },
    {
      '{"type":"string","minLength":1,"nullable":true,"description":"Who"}',
      '{"description":"Who","anyOf":[{"type":"string","minLength":1},{"type":"null"}]}',
    },
    { '{"const":"a"}', '{"type":"string","enum":["a"]}' },
    {
      '{"type":"integer","enum":[1,2]}',
      [[{"type":"integer","description":"JSON Schema: {\"enum\":[1,2]}"}]],
    },
    {
      '{"type":["string","null"],"minLength":1}',
      '{"anyOf":[{"type":"string","minLength":1},{"type":"null"}]}',
    },
    {
      '{"oneOf":[{"type":"string"},{"type":"boolean"}]}',
      '{"anyOf":[{"type":"string"},{"type":"boolean"}]}',
    },
    {
      '{"type":"object","properties":{},"anyOf":[' .. build_object '"b":{"type":"string"}' .. "]}",
      '{"anyOf":[{"type":"object","properties":{"b":{"type":"string"}},"required":[]}]}',
    },
    {
      '{"allOf":[{"$ref":"#/$defs/name"}],"description":"Who"}',
      '{"type":"string","maxLength":9,"description":"Who"}',
    },
    {
      '{"type":"array","items":{"type":"string"},"uniqueItems":true}',
      [[{"type":"array","items":{"type":"string"},"description":"JSON Schema: {\"uniqueItems\":true}"}]],
    },
    {
      '{"type":"string","format":"uuid","$comment":"c"}',
      [[{"type":"string","description":"JSON Schema: {\"format\":\"uuid\"}"}]],
    },
  } do
    local property, expected = table.unpack(case)
    it("lists " .. property .. " as " .. expected, function()
      local schema =
        build_object('"a":' .. property, nil, '"$defs":{"name":{"type":"string","maxLength":9}}')
      assert_json(
        '{"type":"object","properties":{"a":' .. expected .. '},"required":[]}',
        run_mode("portable", schema, "null")
      )
    end)
  end

  it("is unchanged if it is 2020-12, is recursive or would expand exponentially", function()
    local definitions = '"d40":{"type":"string"}'
    for level = 0, 39 do
      local reference = ('{"$ref":"#/$defs/d%d"}'):format(level + 1)
      local definition = build_object(('"a":%s,"b":%s'):format(reference, reference))
      definitions = ('%s,"d%d":%s'):format(definitions, level, definition)
    end
    for _, schema in ipairs {
      build_object("", nil, '"$schema":"https://json-schema.org/draft/2020-12/schema"'),
      build_object '"a":{"$ref":"#"}',
      build_object('"a":{"$ref":"#/$defs/d20"}', nil, '"$defs":{' .. definitions .. "}"),
    } do
      assert_json(schema, run_mode("portable", schema, "null"))
    end
  end)
end)
