local json = require "json"
local t = require "solua.test"

local SCOPED = { role = "agent", grant = { wallets = { "w1" } } }

describe("the pay prompt", function()
  it("has the payment and the guide, and is not served to a reader", function()
    local args = { amount = "0.5", recipient = 'a"b' }
    local text = t.get_prompt("pay", args).messages[1].content.text
    assert.same(
      { amount = "0.5", recipient = 'a"b', token = "SOL" },
      json.decode(text:match "%b{}")
    )
    assert.matches(t.read_resource("solua://guides/payments").contents[1].text, text, 1, true)
    assert.equal("unknown_tool", select(2, t.get_prompt("pay", args, { role = "reader" })).kind)
  end)
end)

describe("the wallet review and the wallet resource", function()
  it("contain the wallet's overview", function()
    t.gateway("GET /wallets/w1/balance", { lamports = 5 })
    t.gateway("GET /wallets/w1/tokens", { tokens = json.array() })
    t.gateway("GET /wallets/w1/policies", json.array())
    t.gateway("GET /wallets/w1/pending-approvals", json.array())
    local attached = t.get_prompt("wallet_review", { walletId = "w1" }, SCOPED).messages[2].content
    assert.equal(5, json.decode(attached.resource.text).balance.lamports)
    assert.same({ attached.resource }, t.read_resource(attached.resource.uri, SCOPED).contents)
  end)

  it("reject a wallet outside the caller's scope, with no request", function()
    local _, failure = t.get_prompt("wallet_review", { walletId = "w2" }, SCOPED)
    assert.equal("forbidden", failure.kind)
    assert.equal("forbidden", select(2, t.read_resource("solua://wallets/w2", SCOPED)).kind)
    assert.same({}, t.sent())
  end)

  it("complete only the wallets in the caller's scope", function()
    t.gateway("GET /wallets", { { id = "w1" }, { id = "w2" } })
    for _, target in ipairs { "wallet_review", "solua://wallets/{walletId}" } do
      assert.same({ "w1", "w2" }, t.complete(target, { name = "walletId" }).completion.values)
      assert.same({ "w1" }, t.complete(target, { name = "walletId" }, SCOPED).completion.values)
    end
  end)
end)
