-- The JSON parser and writer, through spec/drivers/json.c.
local driver = require "spec.support.driver"

local BYTE_TO_HEX, HEX_TO_BYTE = {}, {}
for code = 0, 255 do
  local byte, hex = string.char(code), ("%02x"):format(code)
  BYTE_TO_HEX[byte], HEX_TO_BYTE[hex] = hex, byte
end

-- Returns {text} or {error}.
local function run_mode(mode, document)
  local line = driver.send_requests("json", { mode .. " " .. document:gsub(".", BYTE_TO_HEX) })[1]
  local output = line:sub(4):gsub("..", HEX_TO_BYTE)
  assert(utf8.len(output))
  return { [line:find "^ok" and "text" or "error"] = output }
end

local function assert_round_trip(mode, text)
  assert.same({ text = text }, run_mode(mode, text))
end

local function build_nested_array(depth)
  return ("["):rep(depth) .. ("]"):rep(depth)
end

describe("the JSON parser", function()
  it("preserves NUL characters and numbers that a double cannot represent", function()
    local prefix = [[{"to\u0000x":"a\u0000b","to":[[],{},null,-0,1.0,5000000000000001,1e999,]]
    assert_round_trip("request", prefix .. ("9"):rep(5000) .. "]}")
  end)

  it("preserves numbers of 55 to 74 digits, around cJSON's limit", function()
    for digit_count = 55, 74 do
      assert_round_trip("request", "[" .. ("7"):rep(digit_count) .. ',"1",2]')
    end
  end)

  it("skips one leading byte-order mark, and rejects any other", function()
    assert.same({ text = "1" }, run_mode("request", "\u{feff}1"))
    assert.same({ text = "[1]" }, run_mode("array", "\u{feff}[1]\r\n"))
    for _, text in ipairs { "\u{feff}\u{feff}1", " \u{feff}1", "\u{feff}" } do
      assert.matches(".", run_mode("request", text).error)
    end
  end)

  it("accepts 64 levels in a request and 256 in a response, and rejects one more", function()
    assert_round_trip("request", build_nested_array(64))
    assert.same(
      { error = "it is nested more than 64 levels deep" },
      run_mode("request", build_nested_array(65))
    )
    for _, mode in ipairs { "response", "array" } do
      assert_round_trip(mode, build_nested_array(256))
      assert.matches("nested", run_mode(mode, build_nested_array(257)).error)
      assert.matches("nested", run_mode(mode, ("["):rep(1000000)).error)
    end
  end)

  it("rejects a duplicate key that is escaped, among 0, 10, 11 or 5,000 other keys", function()
    for _, key_count in ipairs { 0, 10, 11, 5000 } do
      local prefix = '[{"a":1,'
      for index = 1, key_count do
        prefix = prefix .. ('"k%d":0,'):format(index)
      end
      assert.same(
        { error = 'the key "a" is repeated' },
        run_mode("request", prefix .. '"\\u0061":2}]')
      )
      assert_round_trip("request", prefix .. '"A":2}]')
    end
  end)

  it("rejects a lone surrogate in a request, and replaces it with U+FFFD in a response", function()
    assert.same({ text = '"😀"' }, run_mode("request", [["\ud83d\ude00"]]))
    assert.matches("a lone surrogate", run_mode("request", [["\ud83d"]]).error)
    assert.same({ text = '"\u{fffd}\u{fffd}"' }, run_mode("response", [["\ude00\ud83d"]]))
  end)

  for _, case in ipairs {
    { "", "unexpected end of input at byte 0" },
    { '{"a":', "unexpected end of input at byte 5" },
    { "01", "a number has a leading zero at byte 0" },
    { "[1.]", "a number is malformed at byte 3" },
    { "[1,]", "expected a value at byte 3" },
    { "[1 2]", "expected a comma or ] at byte 3" },
    { "{a:1}", "expected a name in double quotes at byte 1" },
    { '{"a" 1}', "expected a colon at byte 5" },
    { "{} x", "unexpected text after the value at byte 3" },
    { '"\\uZZZZ"', "invalid escape in a string at byte 1" },
    { '"a\nb"', "unescaped control character in a string at byte 2" },
    { '"\xc0\x80"', "a string is not UTF-8 at byte 1" },
  } do
    local text, message = table.unpack(case)
    local printable_text = text:gsub("[^ -~]", function(byte)
      return "\\x" .. BYTE_TO_HEX[byte]
    end)
    it(("rejects '%s' with: %s"):format(printable_text, message), function()
      assert.same({ error = message }, run_mode("request", text))
    end)
  end

  it("extracts only a top-level member, with its bytes unchanged", function()
    assert.same({ text = "[ 1.0 ]" }, run_mode("member", '{"x":{"data":1},"data": [ 1.0 ] }'))
    assert.same({ text = "" }, run_mode("member", '{"x":{"data":1},"Data":2}'))
    assert.same({ text = "" }, run_mode("member", '["data",1]'))
  end)
end)

describe("the JSON writer", function()
  it("writes invalid UTF-8 as U+FFFD, and escapes NUL and quotes", function()
    assert.same(
      { text = '"a\\u0000\\"\u{fffd}\\u0000\u{fffd}\u{fffd}"' },
      run_mode("string", 'a\0"\xff\xc0\x80\xe2\x82')
    )
  end)

  it("escapes terminal and bidirectional control characters in indented output", function()
    assert.same(
      { text = '[\n  "\\u001b[2J\\u009b\\u202eé"\n]' },
      run_mode("readable", '["\\u001b[2J\u{9b}\u{202e}é"]')
    )
  end)
end)
