local json = require "json"

describe("json", function()
  it("round-trips JSON text unchanged", function()
    local text = '{"z":[],"a":{},"big":18446744073709551616,"nul":"a\\u0000b","list":[null,0.1]}'
    assert.equal(text, json.encode(json.decode(text)))
  end)

  it("reads null as nil at the top, and as json.null inside", function()
    assert.is_nil(json.decode "null")
    assert.equal(json.null, json.decode("[null]")[1])
  end)

  it("writes an empty table as an object, unless it is marked", function()
    assert.equal("[{},[]]", json.encode { {}, json.array() })
  end)

  it("reports the offset of a syntax error", function()
    assert.error_matches(function()
      json.decode '{"a" 1}'
    end, "at byte 5")
  end)
end)

describe("json.equal", function()
  local function is_equal(a, b)
    return json.equal(json.decode(a), json.decode(b))
  end

  it("ignores member order and number notation", function()
    assert.is_true(is_equal('{"a":[1,100,-0],"b":null}', '{"b":null,"a":[1.0,1e2,0]}'))
    assert.is_true(json.equal(nil, json.null))
  end)

  it("returns false for different JSON values", function()
    for _, pair in ipairs {
      { "[]", "{}" },
      { "[1,2]", "[2,1]" },
      { "1", '"1"' },
      { "[0]", "[false]" },
      { '{"a":null}', "{}" },
      { '"a\\u0000b"', '"a\\u0000c"' },
      { '["a","b"]', '["a1\\"b"]' },
      { "18446744073709551616", "18446744073709551617" },
    } do
      assert.is_false(is_equal(pair[1], pair[2]), pair[1])
    end
  end)
end)
