local amount = require "amount"
local gateway = require "gateway"
local json = require "json"
local t = require "solua.test"

local FETCH = [[
local http = require "http"
return {
  description = "Fetches.",
  input = { type = "object" },
  hosts = { "https://api.example.com" },
  secrets = { "TOKEN" },
  run = function(args, ctx)
    args.bearer = ctx.secrets.TOKEN
    local swallow = args.swallow
    args.swallow = nil
    return swallow and { ok = pcall(http.request, args) } or http.request(args)
  end,
}]]

describe("solua.test", function()
  local url = "https://api.example.com/things"

  before_each(function()
    t.define("demo.fetch", FETCH)
  end)

  it("wraps a mock gateway response in its envelope, and records the request", function()
    t.gateway("GET /wallets/w1/balance", { lamports = 5 })
    assert.same({ lamports = 5 }, t.call("wallet.balance", { walletId = "w1" }))
    local request = t.sent()[1]
    assert.same(
      { "gateway", "GET", "/wallets/w1/balance", "dev-api-key" },
      { request.to, request.method, request.path, request.headers["x-api-key"] }
    )
  end)

  it("starts each case with no mocks and no recorded requests", function()
    assert.same({}, t.sent())
    assert.error_matches(function()
      t.call("wallet.balance", { walletId = "w1" })
    end, 'add t.gateway("GET /wallets/w1/balance", reply)', 1, true)
  end)

  it("returns mock responses in order, and repeats the last", function()
    t.gateway("GET /n", 1, function(request)
      return request.query.say
    end, 3)
    local results = {}
    for index = 1, 4 do
      results[index] = gateway.get("/n", { say = "a b&c" })
    end
    assert.same({ 1, "a b&c", 3, 3 }, results)
  end)

  it("converts t.refusal to an upstream failure with its status and message", function()
    t.gateway("GET /wallets/w1", t.refusal(404, "No such wallet", { errorCode = "NOT_FOUND" }))
    local result, failure = t.call("wallet.get", { walletId = "w1" })
    assert.is_nil(result)
    assert.same(
      { kind = "upstream", status = 404, message = "No such wallet code=NOT_FOUND" },
      failure
    )
  end)

  it("mocks a tool's declared host, and passes the spec's secret", function()
    t.http("POST " .. url, { status = 201, json = { id = 7 }, headers = { ETag = "x" } })
    local args = { method = "POST", url = url, json = { name = "n" } }
    local response = t.call("demo.fetch", args, { secrets = { TOKEN = "from-the-spec" } })
    assert.same(
      { status = 201, json = { id = 7 }, body = '{"id":7}', headers = { etag = "x" } },
      response
    )
    assert.same({ name = "n" }, t.sent()[1].json)
    assert.equal("Bearer from-the-spec", t.sent()[1].headers.authorization)
  end)

  it("raises on an unmocked request even if the tool catches the error", function()
    assert.error_matches(function()
      t.call("demo.fetch", { url = url, swallow = true })
    end, "was not scripted")
  end)

  it(
    "fails a GET as upstream or timeout, and a POST as outcome_unknown, on drop or hang",
    function()
      for fault, kind in pairs { drop = "upstream", hang = "timeout" } do
        t.http("GET " .. url, fault)
        t.http("POST " .. url, fault)
        assert.equal(kind, select(2, t.call("demo.fetch", { url = url })).kind)
        local _, failure = t.call("demo.fetch", { url = url, method = "POST" })
        assert.equal("outcome_unknown", failure.kind)
      end
    end
  )

  it("applies the role and now options, and advances a mock clock in ctx.sleep", function()
    t.define(
      "demo.who",
      [[return { description = "Who.", effect = "read", run = function(_, ctx)
      local before = ctx.now()
      ctx.sleep(60)
      return { caller = ctx.caller, before = before, slept = (ctx.now() - before + 0.5) // 1 }
    end }]]
    )
    assert.same(
      { caller = { name = "spec", role = "reader", grant = {} }, before = 1000, slept = 60 },
      t.call("demo.who", {}, { role = "reader", now = 1000 })
    )
    assert.equal("forbidden", select(2, t.call("demo.fetch", {}, { role = "reader" })).kind)
  end)

  it("passes the claims option as ctx.caller.claims, for that call only", function()
    t.define(
      "demo.caller",
      [[return { description = "d", effect = "read", run = function(_, ctx) return ctx.caller end }]]
    )
    local claims = { sub = "42", groups = { "finance" } }
    assert.same(claims, t.call("demo.caller", {}, { claims = claims }).claims)
    assert.is_nil(t.call("demo.caller").claims)
  end)

  it("removes a defined tool after its case", function()
    assert.equal("unknown_tool", select(2, t.call "demo.who").kind)
  end)

  it("lets a spec require built-in modules and _lib", function()
    assert.equal('["3"]', json.encode { amount.of(1) + 2 })
    assert.equal("string", require("types").wallet_id.type)
  end)
end)
