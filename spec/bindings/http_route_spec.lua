local json = require "json"
local t = require "solua.test"

local API = "https://api.example.com"

local function define_route(route, fields)
  t.define(
    "demo.route",
    ([[local http = require "http"
    return { description = "d", input = {}, hosts = { "$DEMO_SPEC_URL" },
      settings = { DEMO_SPEC_URL = "https://api.example.com/v1/", DEMO_SPEC_USER = "user" },
      run = %s, %s }]]):format(route, fields or "")
  )
end

local function get_request(route, args, fields)
  define_route(route, fields)
  t.http("*", { status = 204 })
  assert.is_nil(select(2, t.call("demo.route", args)))
  return table.remove(t.sent())
end

describe("http.route", function()
  it("sends other arguments in the query of a GET, and in the JSON body of a POST", function()
    local args = '{"id":"a/b é%","n":18446744073709551615,"tag":["x","y z"],"none":null}'
    assert.equal(
      API .. "/v1/p/a%2Fb%20%C3%A9%25?n=18446744073709551615&tag=x&tag=y%20z",
      get_request('http.route "GET $DEMO_SPEC_URL/p/{id}"', args).url
    )
    local request = get_request('http.route "POST https://api.example.com/p/{id}"', args)
    assert.equal('{"n":18446744073709551615,"tag":["x","y z"],"none":null}', request.body)
    assert.equal("application/json", request.headers["content-type"])
  end)

  it("serializes an array and an object in each style as OpenAPI's examples do", function()
    for _, case in ipairs {
      { "path", "simple", false, "/a,b", "/R,1,G,2" },
      { "path", "simple", true, "/a,b", "/R=1,G=2" },
      { "path", "label", false, "/.a,b", "/.R,1,G,2" },
      { "path", "label", true, "/.a.b", "/.R=1.G=2" },
      { "path", "matrix", false, "/;c=a,b", "/;c=R,1,G,2" },
      { "path", "matrix", true, "/;c=a;c=b", "/;R=1;G=2" },
      { "query", "form", false, "/?c=a,b", "/?c=R,1,G,2" },
      { "query", "form", true, "/?c=a&c=b", "/?R=1&G=2" },
      { "query", "spaceDelimited", false, "/?c=a%20b", "/?c=R%201%20G%202" },
      { "query", "pipeDelimited", false, "/?c=a%7Cb", "/?c=R%7C1%7CG%7C2" },
      { "query", "deepObject", true, "/?c%5B0%5D=a&c%5B1%5D=b", "/?c%5BR%5D=1&c%5BG%5D=2" },
    } do
      local route = ('http.route("GET %s/%s", { %s = { { name = "c", style = %q, explode = %s } } })'):format(
        API,
        case[1] == "path" and "{c}" or "",
        case[1],
        case[2],
        case[3]
      )
      assert.equal(API .. case[4], get_request(route, '{"c":["a","b"]}').url)
      assert.equal(API .. case[5], get_request(route, '{"c":{"R":1,"G":2}}').url)
    end
  end)

  it("sends headers, cookies, constants and renamed form fields", function()
    local request = get_request(
      [[http.route("PUT $DEMO_SPEC_URL/p/{id}", { body = "form", query = { "dry" }, cookies = { "a", "b" },
        headers = { "X-Tags", { name = "X-Version", value = "2" } }, fields = { { name = "id", argument = "new" } } })]],
      { id = 1, new = 2, dry = true, a = "x;y", b = 2, ["X-Tags"] = { "p", "q" }, note = "a b" }
    )
    local headers = request.headers
    assert.same(
      { API .. "/v1/p/1?dry=true", "id=2&note=a+b", "a=x%3By; b=2", "p,q", "2" },
      { request.url, request.body, headers.cookie, headers["x-tags"], headers["x-version"] }
    )
  end)

  it("rejects an empty or traversing path argument, and a line break in a header", function()
    define_route 'http.route("GET $DEMO_SPEC_URL/p/{id}/x", { headers = { "h" } })'
    for _, args in ipairs {
      {},
      { id = "" },
      { id = ".." },
      { id = "a/../b" },
      { id = 1, h = "a\r\nb: c" },
    } do
      assert.equal("invalid", select(2, t.call("demo.route", args)).kind)
    end
    assert.same({}, t.sent())
  end)

  it("returns JSON unchanged, text as a string, and other bytes in base64", function()
    define_route 'http.route "GET $DEMO_SPEC_URL/"'
    for body, expected in pairs {
      ['{"a": 1.50,\n"b":[]}'] = '{"a":1.50,"b":[]}',
      ["1e5"] = '"1e5"',
      [""] = "null",
      ["\255"] = '{"contentType":"text/plain","base64":"/w=="}',
    } do
      t.http("*", { body = body, headers = { ["content-type"] = "text/plain" } })
      assert.equal(expected, t.call("demo.route", {}, { raw = true }))
    end
  end)

  it("fails a POST as upstream on 404, rate_limited on 429, and outcome_unknown on 502", function()
    define_route 'http.route "POST $DEMO_SPEC_URL/"'
    for status, kind in pairs {
      [404] = "upstream",
      [429] = "rate_limited",
      [502] = "outcome_unknown",
    } do
      t.http("*", { status = status, json = { why = "x" }, headers = { ["retry-after"] = 7 } })
      local _, failure = t.call "demo.route"
      assert.same({ kind, status, { why = "x" } }, { failure.kind, failure.status, failure.data })
      assert.equal(status == 429 and 7 or nil, failure.retryAfter)
    end
    define_route 'http.route("POST $DEMO_SPEC_URL/", { effect = "read" })'
    t.http("*", { status = 502 })
    assert.equal("upstream", select(2, t.call "demo.route").kind)
  end)

  it("is held by an approval function, as a gateway.route is", function()
    for _, route in ipairs {
      'http.route "POST $DEMO_SPEC_URL/"',
      'require("gateway").route "POST /x"',
    } do
      define_route(route, "approval = function(args) return args.n > 1 end")
      assert.is_true(t.call("demo.route", { n = 2 }).awaitingApproval)
    end
  end)

  it("can be called from Lua", function()
    define_route 'function(args) return http.route "GET $DEMO_SPEC_URL/p/{id}"(args).name end'
    t.http("GET " .. API .. "/v1/p/7", { json = { name = "seven" } })
    assert.equal("seven", t.call("demo.route", { id = 7 }))
  end)

  it("fails to load with an undeclared host, a malformed target or an invalid option", function()
    for route, expected in pairs {
      ['"GET https://other.example/"'] = "is not among this tool's hosts",
      ['"GET $HOME/"'] = "must be one of this tool's settings",
      ['"GET https://{host}/"'] = "must start with an origin",
      ['"GET $DEMO_SPEC_URL/{id"'] = "needs a name and a }",
      ['"GET $DEMO_SPEC_URL/../x"'] = "cannot have a . or .. segment",
      ['"FETCH $DEMO_SPEC_URL/"'] = "must start with GET",
      ['"GET $DEMO_SPEC_URL/", { headers = { "Host" } }'] = "cannot set the header Host",
      ['"GET $DEMO_SPEC_URL/", { query = { { name = "a", style = "label" } } }'] = "style of a must",
      ['"GET $DEMO_SPEC_URL/", { query = { { nmae = "a" } } }'] = "did you mean name",
    } do
      assert.matches(expected, select(2, pcall(define_route, "http.route(" .. route .. ")")))
    end
  end)
end)

describe("auth", function()
  local ROUTE = 'http.route "GET $DEMO_SPEC_URL/p"'
  local OAUTH2 = [[auth = { type = "oauth2", tokenUrl = "https://id.example.com/token",
    clientId = "$DEMO_SPEC_USER", secret = "KEY", scope = "a b" }]]

  local function mock_tokens(lifetime_s)
    local count = 0
    t.http("POST https://id.example.com/token", function()
      count = count + 1
      return { json = { access_token = "token-" .. count, expires_in = lifetime_s } }
    end)
  end

  it("sends an API key, a bearer token and Basic credentials", function()
    local request = get_request(
      ROUTE,
      {},
      [[auth = {
      { type = "apiKey", header = "X-Key", prefix = "Key ", secret = "A" }, { type = "apiKey", query = "key", secret = "B" },
      { type = "apiKey", cookie = "key", secret = "C" }, { type = "bearer", secret = "D" } }]]
    )
    local headers = request.headers
    assert.same(
      { "Key stand-in-for-A", "stand-in-for-B", "key=stand-in-for-C", "Bearer stand-in-for-D" },
      { headers["x-key"], request.query.key, headers.cookie, headers.authorization }
    )
    request = get_request(
      ROUTE,
      {},
      'auth = { type = "basic", username = "$DEMO_SPEC_USER", secret = "A" }'
    )
    assert.equal(
      "Basic " .. require("codec").base64_encode "user:stand-in-for-A",
      request.headers.authorization
    )
  end)

  it("sends a credential only to its host, and keeps a request's own header", function()
    t.define(
      "demo.two",
      [[return { description = "d", input = {}, hosts = { "https://a.example", "https://b.example" },
      auth = { type = "bearer", secret = "KEY", host = "https://a.example" },
      run = function(args) return require("http").all(args.requests) end }]]
    )
    t.http("*", {})
    assert(t.call("demo.two", {
      requests = {
        { url = "https://a.example/" },
        { url = "https://b.example/" },
        { url = "https://a.example/", bearer = "own" },
      },
    }))
    local values = {}
    for index, request in ipairs(t.sent()) do
      values[index] = request.headers.authorization or false
    end
    assert.same({ "Bearer stand-in-for-KEY", false, "Bearer own" }, values)
  end)

  it("caches an access token until nine tenths of its lifetime, and redacts it", function()
    define_route(ROUTE, OAUTH2)
    mock_tokens "100"
    t.http("GET " .. API .. "/v1/p", function(request)
      return { json = { request.headers.authorization } }
    end)
    for now, expected in ipairs { "token-1", "token-1", "token-2" } do
      assert.same({ "Bearer [secret]" }, t.call("demo.route", {}, { now = now * 46 }))
      assert.equal("Bearer " .. expected, table.remove(t.sent()).headers.authorization)
    end
    assert.equal("grant_type=client_credentials&scope=a+b", t.sent()[1].body)
  end)

  it("replaces a cached token after a 401, and retries once", function()
    define_route(ROUTE, OAUTH2)
    mock_tokens(3600)
    t.http("GET " .. API .. "/v1/p", { json = 1 }, { status = 401 }, { json = 2 }, { status = 401 })
    assert.same({ 1, 2 }, { t.call "demo.route", t.call "demo.route" })
    assert.equal("Bearer token-2", table.remove(t.sent()).headers.authorization)
    assert.equal(401, select(2, t.call "demo.route").status)
    assert.equal(8, #t.sent())
  end)

  it("replaces a cached token after a write's 401, and does not resend the write", function()
    define_route('http.route "POST $DEMO_SPEC_URL/p"', OAUTH2)
    mock_tokens(3600)
    t.http("POST " .. API .. "/v1/p", { json = 1 }, { status = 401 }, { json = 2 })
    assert.equal(1, t.call "demo.route")
    assert.equal(401, select(2, t.call "demo.route").status)
    assert.equal(2, t.call "demo.route")
    assert.equal("Bearer token-2", table.remove(t.sent()).headers.authorization)
  end)

  it("fails a write as upstream, without sending it, if the token request fails", function()
    define_route('http.route "POST $DEMO_SPEC_URL/p"', OAUTH2)
    t.http(
      "POST https://id.example.com/token",
      { status = 500, json = { error = "bad stand-in-for-KEY" } }
    )
    local _, failure = t.call "demo.route"
    assert.equal("upstream", failure.kind)
    assert.matches("token request .* HTTP 500: bad %[secret%]$", failure.message)
    assert.is_nil(json.encode(failure):find "stand%-in")
  end)

  it("fails to load with an unknown field, a missing one, or the server's secret", function()
    for auth, expected in pairs {
      ['type = "digest"'] = "type must be apiKey, bearer, basic or oauth2",
      ['type = "bearer", token = "A"'] = "unknown field token; the valid fields are type, secret,",
      ['type = "apiKey", secret = "A"'] = "exactly one of header, query and cookie",
      ['type = "oauth2", secret = "A"'] = "tokenUrl must be",
      ['type = "bearer", secret = "API_KEY"'] = "the server's own",
      ['type = "bearer", secret = "A", host = "https://other.example"'] = "not among this tool's hosts",
    } do
      assert.matches(expected, select(2, pcall(define_route, ROUTE, "auth = { " .. auth .. " }")))
    end
  end)
end)
