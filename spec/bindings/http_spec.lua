local json = require "json"
local t = require "solua.test"

local API = "https://api.example.com"
local SECRET = 'k3y/"with+marks'

local function run_tool(body, args, effect)
  t.define(
    "demo.run",
    ([[
    local http, json = require "http", require "json"
    return {
      description = "d", effect = %q, input = {}, secrets = { "KEY" },
      settings = { SOLUA_SPEC_URL = "http://own.example:8080/v1" },
      hosts = { "https://api.example.com", "$SOLUA_SPEC_URL" },
      run = function(args, ctx) local key = ctx.secrets.KEY %s end,
    }]]):format(effect or "write", body)
  )
  return t.call("demo.run", args, { secrets = { KEY = SECRET } })
end

local function send_request(args)
  return run_tool("return http.request(args)", args)
end

describe("http", function()
  it(
    "sends a request to a declared origin, regardless of case or an explicit default port",
    function()
      for _, url in ipairs {
        API .. "/x",
        "HTTPS://API.example.com:443/x",
        "http://own.example:8080/other",
      } do
        t.http("GET " .. url, { status = 204 })
        assert.equal(204, assert(send_request { url = url }).status)
      end
    end
  )

  it("rejects an undeclared origin without sending a request", function()
    for _, url in ipairs {
      "https://other.example/",
      "http://api.example.com/",
      "https://api.example.com:8443/",
      "https://sub.api.example.com/",
      "https://api.example.com.other.example/",
      "https://api.example.com@other.example/",
      "https://user@api.example.com/",
      "https://other.example#@api.example.com/",
      "https://other.example\\@api.example.com/",
      "https://other.example/?https://api.example.com",
      "https://api.example.com\0.other.example/",
      "https://api.example.com/a b",
      "https://api.example.com/a\r\nx: y",
      "https://api.example.com/a/../b",
      "https://api.example.com/a/%2E%2e/b",
      "http://own.example/",
      "ftp://api.example.com/",
      "file:///nothing",
      "api.example.com/x",
      "",
    } do
      assert.equal("tool_error", select(2, send_request { url = url }).kind, url)
    end
    assert.same({}, t.sent())
  end)

  it("rejects a host that only the calling tool declares", function()
    t.define(
      "demo.inner",
      [[return { description = "d", run = function()
      require("http").request { url = "https://api.example.com/" } end }]]
    )
    assert.matches(
      "is not among this tool's hosts",
      select(2, run_tool 'ctx.call "demo.inner"').message
    )
  end)

  it("fails to load a tool with a host that is not an origin, or with a server secret", function()
    for field, expected in pairs {
      ['hosts = { "https://*.example.com" }'] = "must be an origin",
      ['hosts = { "https://example.com/v1" }'] = "must be an origin",
      ['hosts = { "example.com" }'] = "must be an origin",
      ['hosts = { "$HOME" }'] = "must be one of this tool's settings",
      ['secrets = { "API_KEY" }'] = "the server's own",
      ['settings = { SOLANA_RPC_URL = "" }'] = "the server's own",
      ['settings = { SOLUA_STORE = "" }'] = "the server's own",
    } do
      local source = ('return { description = "d", run = print,\n%s }'):format(field)
      assert.matches("bad.lua:2: .*" .. expected, select(2, pcall(t.define, "demo.bad", source)))
    end
  end)

  it("encodes the query and the body, and returns any status", function()
    t.http(
      "PUT " .. API .. "/x",
      { status = 418, body = "not json", headers = { ["X-Why"] = "tea" } }
    )
    local response = send_request {
      method = "PUT",
      url = API .. "/x?a=1",
      query = { b = "x&y=é", c = true },
      json = json.array(),
    }
    assert.same({ status = 418, body = "not json", headers = { ["x-why"] = "tea" } }, response)
    local sent = t.sent()[1]
    assert.equal(API .. "/x?a=1&b=x%26y%3D%C3%A9&c=true", sent.url)
    assert.same({ "[]", "application/json" }, { sent.body, sent.headers["content-type"] })
  end)

  it("sends a form, Basic credentials, and an array or an object in the query", function()
    t.http("POST " .. API .. "/x", {})
    assert(send_request {
      method = "POST",
      url = API .. "/x",
      query = { id = { 1, 2 }, filter = { state = "a b" }, none = json.array() },
      form = { note = "a&b=é", items = { { price = 5 } } },
      basic = { username = "Aladdin", password = "open sesame" },
    })
    local sent = t.sent()[1]
    assert.equal(API .. "/x?filter%5Bstate%5D=a+b&id=1&id=2", sent.url)
    assert.equal("items%5B0%5D%5Bprice%5D=5&note=a%26b%3D%C3%A9", sent.body)
    assert.equal("application/x-www-form-urlencoded", sent.headers["content-type"])
    assert.equal("Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==", sent.headers.authorization)
  end)

  it("rejects two bodies, a timeout of 0, and an effect other than read", function()
    for expected, request in pairs {
      ["only one of json, form and body"] = { url = API, json = 1, form = { a = 1 } },
      ["timeout must be"] = { url = API, timeout = 0 },
      ["effect can only be"] = { url = API, effect = "write" },
      ["cannot contain a colon"] = { url = API, basic = { username = "a:b" } },
    } do
      assert.matches(expected, select(2, send_request(request)).message)
    end
  end)

  it("fails a POST with effect = read as a timeout after its timeout option", function()
    t.http("POST " .. API .. "/x", "hang")
    local _, failure =
      send_request { method = "POST", url = API .. "/x", effect = "read", timeout = 1.5 }
    assert.equal("timeout", failure.kind)
    assert.matches("after 1.5 s", failure.message)
  end)

  it("rejects a header with a line break, or one that changes the request's framing", function()
    for name, value in pairs {
      a = "x\r\nb: y",
      ["a: b"] = "x",
      Host = "other.example",
      ["Content-Length"] = "1",
    } do
      assert.matches(
        "header",
        select(2, send_request { url = API, headers = { [name] = value } }).message
      )
    end
    assert.matches(
      "did you mean bearer",
      select(2, send_request { url = API, baerer = "x" }).message
    )
  end)

  it("sends 100 headers, and rejects 101", function()
    local headers = {}
    for index = 1, 100 do
      headers["x-" .. index] = "v"
    end
    t.http("GET " .. API .. "/", {})
    assert.equal(200, send_request({ url = API .. "/", headers = headers }).status)
    headers.last = "v"
    assert.matches(
      "101 entries; the limit is 100$",
      select(2, send_request { url = API, headers = headers }).message
    )
  end)

  it("accepts a batch of 1,000 requests, and rejects 1,001", function()
    local body = "local all = {} for i = 1, args.count do all[i] = { url = args.url } end "
      .. "return #http.all(all)"
    t.http("GET " .. API .. "/", {})
    assert.equal(1000, run_tool(body, { url = API .. "/", count = 1000 }))
    assert.matches(
      "1001 items; the limit is 1000$",
      select(2, run_tool(body, { url = API, count = 1001 })).message
    )
  end)

  it("encodes text as one path segment, and rejects an unsafe one as invalid", function()
    assert.equal("a%20b%40c", run_tool("return http.segment(args.id)", { id = "a b@c" }))
    assert.equal("7", run_tool("return http.segment(args.id)", { id = 7 }))
    for _, id in ipairs { "..", "a/b", "a?b", "%2e", "" } do
      assert.equal("invalid", select(2, run_tool("return http.segment(args.id)", { id = id })).kind)
    end
  end)

  it("returns a separate result for each request of a batch, in order", function()
    local requests = {}
    for index = 1, 20 do
      requests[index] = { url = API .. "/" .. index }
      t.http("GET " .. requests[index].url, index % 7 == 0 and "drop" or { json = index })
    end
    for index, entry in
      ipairs(assert(run_tool("return http.all(args.requests)", { requests = requests })))
    do
      assert.equal(
        index % 7 == 0 and "upstream" or index,
        entry.error and entry.error.kind or entry.data.json
      )
    end
    assert.equal(20, #t.sent())
  end)

  it(
    "fails as outcome_unknown after a POST from a write tool, and as invalid from a read tool",
    function()
      local body = 'http.request { method = "POST", url = "' .. API .. '/x" } ctx.fail "late"'
      t.http("POST " .. API .. "/x", {})
      assert.equal("outcome_unknown", select(2, run_tool(body)).kind)
      assert.equal("invalid", select(2, run_tool(body, {}, "read")).kind)
    end
  )
end)

describe("a secret", function()
  it("is sent in each part of a request, also after concatenation", function()
    t.http("POST " .. API .. "/x", {})
    assert(
      run_tool [[return http.request { method = "POST", url = "https://api.example.com/x",
      query = { k = key }, headers = { ["x-key"] = "a " .. key .. 1 }, bearer = key, json = { k = key } }]]
    )
    local sent = t.sent()[1]
    assert.same(
      { SECRET, "a " .. SECRET .. "1", "Bearer " .. SECRET, SECRET },
      { sent.query.k, sent.headers["x-key"], sent.headers.authorization, sent.json.k }
    )
  end)

  it("appears in no result or error", function()
    for _, body in ipairs {
      "return key",
      'return { "x" .. key }',
      "return { [key] = 1 }",
      "return tostring(key)",
      'return ("%s %q"):format(key, key)',
      "return table.concat { key }",
      "return string.len(key)",
      "return #key",
      "return rawlen(key)",
      "return key:sub(1)",
      "return getmetatable(key)",
      'return require("amount").of(1) .. key',
      'return require("amount").of(key)',
      "return json.encode(key)",
      "return json.decode(key)",
      "return http.segment(key)",
      "return http.encode_form { k = key }",
      'return require("crypto").hmac(key, key, "")',
      'return require("codec").hex_encode(key)',
      'require("store").set("k", key) return require("store").get "k"',
      'return { require("schema").validate({ const = 1 }, key) }',
      'return ctx.call("wallet.get", { walletId = key })',
      "error(key)",
      "ctx.fail(key)",
      'error { kind = "invalid", message = "m", data = key }',
      'http.request { url = "https://" .. key .. ".example/" }',
      'http.request { url = "https://api.example.com/", method = key }',
      'http.request { url = "https://api.example.com/", headers = { a = key .. "\\n" } }',
    } do
      local ok, result, failure = pcall(run_tool, body)
      local output = json.encode { result or false, failure or false }
      assert.is_true(ok or result:find "no module" ~= nil, output)
      assert.is_nil(output:lower():find "k3y" or output:find "6b3379", body)
    end
  end)

  it("is redacted when a host echoes it", function()
    t.http("GET " .. API .. "/x", function(sent)
      return { json = { url = sent.url, key = sent.query.k }, headers = { echo = sent.query.k } }
    end)
    local response =
      run_tool 'return http.request { url = "https://api.example.com/x", query = { k = key } }'
    assert.same({ url = API .. "/x?k=[secret]", key = "[secret]" }, response.json)
    assert.equal("[secret]", response.headers.echo)
  end)

  it("is sent in each encoding, which is redacted when a host echoes it", function()
    t.http("GET " .. API .. "/x", function(sent)
      return { json = { query = sent.query, authorization = sent.headers.authorization } }
    end)
    local response = assert(run_tool [[
      local codec, crypto = require "codec", require "crypto"
      return http.request { url = "https://api.example.com/x", basic = { username = "u", password = key },
        query = { hex = codec.hex_encode(key), base64 = codec.base64_encode("a" .. key),
          base58 = codec.base58_encode(key), hash = codec.hex_encode(crypto.sha512(key)),
          decoded = codec.hex_decode(codec.hex_encode(key)) } }]])
    assert.equal("Basic [secret]", response.json.authorization)
    for _, name in ipairs { "hex", "base64", "base58", "hash", "decoded" } do
      assert.equal("[secret]", response.json.query[name])
    end
    local query = t.sent()[1].query
    assert.same({ require("codec").hex_encode(SECRET), SECRET }, { query.hex, query.decoded })
  end)

  it("is redacted whichever characters a host escapes, once or twice", function()
    t.define(
      "demo.echo",
      [[return { description = "d", secrets = { "KEY" }, hosts = { "https://api.example.com" },
        run = function() return require("http").request({ url = "https://api.example.com/x" }).body end }]]
    )
    for _, case in ipairs {
      { "/a+key==", [[\/a\u002Bkey\u003d\u003d]] },
      { "/a+key==", [[\\\/a+key\\u003d=]] },
      { "/a+key==", "%2fa%2bkey%3d%3D" },
      { "/a+key==", [[\/a%2Bkey%3D%3D]] },
      { "/a+key==", "%252Fa%252Bkey%253D%253D" },
      { 'a "key"', "a+%5C%22key%5C%22" },
      { "clé€😀%25\\", [[cl\u00e9\u20AC\ud83d\ude00%25\\]] },
    } do
      local secret, echo = table.unpack(case)
      local template = [[5%% \u00e9 \x %s,%s %%4]]
      t.http("GET " .. API .. "/x", { body = template:format(echo, echo) })
      local body = t.call("demo.echo", {}, { secrets = { KEY = secret } })
      assert.equal(template:format("[secret]", "[secret]"), body)
    end
  end)

  it("is redacted when a host echoes a JSON body as text", function()
    t.http("POST " .. API .. "/x", function(sent)
      return { json = { got = sent.body } }
    end)
    local response =
      run_tool 'return http.request { method = "POST", url = "https://api.example.com/x", json = { key } }'
    assert.equal('["[secret]"]', response.json.got)
  end)
end)
