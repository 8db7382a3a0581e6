local codec = require "codec"

local function get_error(...)
  local ok, failure = pcall(...)
  assert.is_false(ok)
  return failure
end

describe("codec", function()
  it("round-trips base58, base64 and hex", function()
    local bytes = "\0\0\255a"
    for name, text in pairs { base58 = "11LSC", base64 = "AAD/YQ==", hex = "0000ff61" } do
      assert.equal(text, codec[name .. "_encode"](bytes))
      assert.equal(bytes, codec[name .. "_decode"](text))
      assert.equal("", codec[name .. "_decode"](codec[name .. "_encode"] ""))
    end
  end)

  it("rejects malformed text as invalid, with the argument's name", function()
    local malformed = {
      base58 = { "0", "O", "I", "l", "2 ", "2\0", "é" },
      base64 = { "YQ", "YQ== ", "_w==", "YR==" },
      hex = { "a", "0x00", "zz" },
    }
    for name, texts in pairs(malformed) do
      for _, text in ipairs(texts) do
        local failure = get_error(codec[name .. "_decode"], text, "memo")
        assert.equal("invalid", failure.kind)
        assert.matches("^memo must be " .. name, failure.message)
      end
    end
  end)

  it("accepts 10240 bytes of base58, and rejects 10241", function()
    local max_bytes = ("\255"):rep(10240)
    local text = codec.base58_encode(max_bytes)
    assert.equal(max_bytes, codec.base58_decode(text))
    assert.matches("at most 10240", tostring(get_error(codec.base58_encode, max_bytes .. "x")))
    for _, oversized in ipairs { text .. "z", ("1"):rep(10241), ("z"):rep(1 << 22) } do
      assert.matches("at most 10240", get_error(codec.base58_decode, oversized).message)
    end
  end)

  it("hashes with SHA-256", function()
    assert.equal(
      "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
      codec.hex_encode(codec.sha256 "abc")
    )
  end)

  it("verifies RFC 8032's second signature, and rejects modified inputs", function()
    local key = codec.hex_decode "3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c"
    local signature = codec.hex_decode(
      "92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da"
        .. "085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00"
    )
    assert.is_true(codec.ed25519_verify(signature, "r", key))
    assert.is_false(codec.ed25519_verify(signature, "s", key))
    assert.is_false(codec.ed25519_verify(signature:sub(2), "r", key))
  end)
end)
