local amount = require "amount"
local json = require "json"

local MAX_AMOUNT = "18446744073709551615"

local function assert_rejected(pattern, operation)
  assert.error_matches(operation, pattern)
end

describe("amount", function()
  it("parses 2^64-1 exactly from a string or JSON, and rejects 2^64", function()
    assert.equal(MAX_AMOUNT, tostring(amount.of(MAX_AMOUNT)))
    assert.equal(MAX_AMOUNT, tostring(amount.of(json.decode(MAX_AMOUNT))))
    assert.equal(MAX_AMOUNT, tostring(amount.parse("18446744073.709551615", 9)))
    assert_rejected("too large", function()
      amount.of "18446744073709551616"
    end)
    assert_rejected("too large", function()
      amount.parse("18446744073.709551616", 9)
    end)
  end)

  it("parses decimals that a float would round", function()
    assert.equal("4100000000", tostring(amount.parse("4.1", 9)))
    assert.equal("1001000000", tostring(amount.parse("1.001", 9)))
    assert.equal("2000000000", tostring(amount.parse(2, 9)))
  end)

  it("rejects a malformed string as invalid, and a float as a tool error", function()
    for _, text in ipairs { "", "-1", "1e9", " 1", "1,5", "0x10", "1.0000000001", "1\0", "1.2.3" } do
      assert.equal("invalid", select(2, pcall(amount.parse, text, 9)).kind, text)
      assert.equal("invalid", select(2, pcall(amount.of, text)).kind, text)
    end
    assert_rejected("not a non%-negative integer", function()
      amount.of(-1)
    end)
    assert_rejected("a float cannot be an amount", function()
      amount.of(1.0)
    end)
    assert_rejected("a float cannot be an amount", function()
      return amount.of(1) * 0.5
    end)
  end)

  it("raises on overflow, underflow and float division", function()
    local max_amount = amount.of(MAX_AMOUNT)
    assert.equal(max_amount, max_amount - 1 + "1")
    assert.equal(max_amount, max_amount // 10 * 10 + max_amount % 10)
    assert.equal(amount.of(3), "1" + amount.of(2))
    assert_rejected("sum is too large", function()
      return max_amount + 1
    end)
    assert_rejected("product is too large", function()
      return amount.of(1 << 32) * (1 << 32)
    end)
    assert_rejected("cannot be negative", function()
      return amount.of(1) - 2
    end)
    assert_rejected("by zero", function()
      return max_amount // 0
    end)
    assert_rejected("with //", function()
      return max_amount / 2
    end)
  end)

  it("compares as unsigned, with integers and digits too", function()
    assert.is_true(amount.of(MAX_AMOUNT) > math.maxinteger)
    assert.is_true(amount.of(9) < "10" and amount.of(9) <= 9 and 10 > amount.of(9))
  end)

  it(
    "encodes as a string of digits, and converts to an integer only up to math.maxinteger",
    function()
      assert.equal('{"a":"5"}', json.encode { a = amount.of(5) })
      assert.equal("5 lamports", amount.of(5) .. " lamports")
      assert.equal(math.maxinteger, amount.of(math.maxinteger):integer())
      assert_rejected("too large for an integer", function()
        (amount.of(math.maxinteger) + 1):integer()
      end)
    end
  )

  it("parses what it formats, for random amounts and decimals", function()
    math.randomseed(tonumber(os.getenv "SOLUA_SEED") or 1)
    for _ = 1, 2000 do
      local units, decimals =
        amount.of(math.random(0) >> math.random(63)) * 2, math.random(0, 255) >> math.random(0, 4)
      assert.equal(units, amount.parse(units:format(decimals), decimals))
    end
    assert.equal("0.000000015", amount.of(15):format(9))
  end)
end)
