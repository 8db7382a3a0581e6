local codec = require "codec"
local crypto = require "crypto"
local t = require "solua.test"
local time = require "time"

-- RFC 4231, section 4. Test case 5 is truncated to 128 bits.
-- luacheck: no max line length
local HMAC_VECTORS = {
  {
    key = ("\x0b"):rep(20),
    data = "Hi There",
    sha256 = "b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7",
    sha512 = "87aa7cdea5ef619d4ff0b4241a1d6cb02379f4e2ce4ec2787ad0b30545e17cdedaa833b7d6b8a702038b274eaea3f4e4be9d914eeb61f1702e696c203a126854",
  },
  {
    key = "Jefe",
    data = "what do ya want for nothing?",
    sha256 = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843",
    sha512 = "164b7a7bfcf819e2e395fbe73b56e0a387bd64222e831fd610270cd7ea2505549758bf75c05a994a6d034f65f8f0e6fdcaeab1a34d4a6b4b636e070a38bce737",
  },
  {
    key = ("\xaa"):rep(20),
    data = ("\xdd"):rep(50),
    sha256 = "773ea91e36800e46854db8ebd09181a72959098b3ef8c122d9635514ced565fe",
    sha512 = "fa73b0089d56a284efb0f0756c890be9b1b5dbdd8ee81a3655f83e33b2279d39bf3e848279a722c806b485a47e67c807b946a337bee8942674278859e13292fb",
  },
  {
    key = codec.hex_decode "0102030405060708090a0b0c0d0e0f10111213141516171819",
    data = ("\xcd"):rep(50),
    sha256 = "82558a389a443c0ea4cc819899f2083a85f0faa3e578f8077a2e3ff46729665b",
    sha512 = "b0ba465637458c6990e5a8c5f61d4af7e576d97ff94b872de76f8050361ee3dba91ca5c11aa25eb4d679275cc5788063a5f19741120c4f2de2adebeb10a298dd",
  },
  {
    key = ("\x0c"):rep(20),
    data = "Test With Truncation",
    sha256 = "a3b6167473100ee06e0c796c2955552b",
    sha512 = "415fad6271580a531d4179bc891d87a6",
  },
  {
    key = ("\xaa"):rep(131),
    data = "Test Using Larger Than Block-Size Key - Hash Key First",
    sha256 = "60e431591ee0b67f0d8a26aacbf5b77f8e0bc6213728c5140546040f0ee37f54",
    sha512 = "80b24263c7c1a3ebb71493c1dd7be8b49b46d1f41b4aeec1121b013783f8f3526b56d037e05f2598bd0fd2215d6a1e5295e64f73f63f0aec8b915a985d786598",
  },
  {
    key = ("\xaa"):rep(131),
    data = "This is a test using a larger than block-size key and a larger than block-size data. The key needs to be hashed before being used by the HMAC algorithm.",
    sha256 = "9b09ffa71b942fcb27635fbcd5b0e944bfdc63644f0713938a7f51535c3a35e2",
    sha512 = "e37b6a775dc87dbaa4dfa9f96e5e3ffddebd71f8867289865df5a32d20cdc944b6022cac3c4982b10d5eeb55c3e4de15134676fb6de0446065c97440fa8c6a58",
  },
}

describe("crypto", function()
  it("computes the HMAC of each vector of RFC 4231", function()
    for _, vector in ipairs(HMAC_VECTORS) do
      for algorithm, length in pairs { sha256 = 32, sha512 = 64 } do
        local mac = crypto.hmac(algorithm, vector.key, vector.data)
        assert.equal(length, #mac)
        assert.equal(vector[algorithm], codec.hex_encode(mac):sub(1, #vector[algorithm]))
      end
    end
  end)

  it("returns a plain HMAC for a secret key, and a secret one for secret data", function()
    t.define(
      "demo.sign",
      [[local codec, crypto = require "codec", require "crypto"
      return { description = "d", secrets = { "KEY" }, run = function(_, ctx)
        local key = codec.hex_decode(ctx.secrets.KEY)
        return { codec.hex_encode(crypto.hmac("sha256", key, "Hi There")), tostring(crypto.hmac("sha256", "k", key)) }
      end }]]
    )
    local result = t.call("demo.sign", {}, { secrets = { KEY = ("0b"):rep(20) } })
    assert.same({ HMAC_VECTORS[1].sha256, "[secret]" }, result)
  end)

  it("rejects the algorithm md5, and a count of 65537 random bytes", function()
    assert.matches("sha256 or sha512", select(2, pcall(crypto.hmac, "md5", "k", "d")))
    assert.matches("from 0 to 65536", select(2, pcall(crypto.random_bytes, 65537)))
  end)

  it("computes the SHA-512 of abc", function()
    assert.matches("^ddaf35a193617aba.*2a9ac94fa54ca49f$", codec.hex_encode(crypto.sha512 "abc"))
  end)

  it("returns different random values in each call, and none while a file loads", function()
    t.define(
      "demo.random",
      [[local codec, crypto = require "codec", require "crypto"
      return { description = "d", run = function() return { crypto.uuid(), codec.hex_encode(crypto.random_bytes(16)) } end }]]
    )
    local first, second = t.call "demo.random", t.call "demo.random"
    assert.matches("^%x+%-%x+%-4%x+%-[89ab]%x+%-%x+$", first[1])
    assert.same({ 36, 32 }, { #first[1], #first[2] })
    assert.is_true(first[1] ~= second[1] and first[2] ~= second[2])
    assert.matches(
      "while the file loads",
      select(2, pcall(t.define, "demo.early", 'require("crypto").uuid()'))
    )
  end)
end)

describe("time", function()
  it("parses offsets, fractions and a leap second, and formats them in UTC", function()
    for text, expected in pairs {
      ["1985-04-12T23:20:50.52Z"] = { 482196050.52, "1985-04-12T23:20:50.520Z" },
      ["1996-12-19T16:39:57-08:00"] = { 851042397, "1996-12-20T00:39:57Z" },
      ["1990-12-31t15:59:60-08:00"] = { 662688000, "1991-01-01T00:00:00Z" },
      ["1969-12-31 23:59:59.5z"] = { -0.5, "1969-12-31T23:59:59.500Z" },
      ["0000-01-01T00:00:00Z"] = { -62167219200, "0000-01-01T00:00:00Z" },
      ["2024-02-29T00:00:00Z"] = { 1709164800, "2024-02-29T00:00:00Z" },
    } do
      assert.same(expected, { time.parse(text), time.format(time.parse(text)) })
    end
  end)

  it(
    "rejects a malformed or impossible time as invalid, and seconds beyond the year 9999",
    function()
      for _, text in ipairs {
        "",
        "2026-03-01",
        "2026-03-01T10:00:00",
        "2026-02-29T10:00:00Z",
        "2026-00-01T10:00:00Z",
        "2026-03-00T10:00:00Z",
        "2026-03-01T24:00:00Z",
        "2026-03-01T10:00:60Z",
        "2026-03-01T10:00:00.Z",
        "2026-03-01T10:00:00+0200",
        "2026-03-01T10:00:00Z\0",
      } do
        local _, failure = pcall(time.parse, text, "since")
        assert.equal("invalid", failure.kind, text)
        assert.matches("^since must be an RFC 3339 time", failure.message)
      end
      assert.matches("0000 to 9999", select(2, pcall(time.format, 1800000000000)))
    end
  )
end)
