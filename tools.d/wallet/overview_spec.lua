local json = require "json"
local t = require "solua.test"

local function call_overview()
  return t.call("wallet.overview", { walletId = "w1" }, { role = "reader" })
end

describe("wallet.overview", function()
  before_each(function()
    t.gateway("GET /wallets/w1/balance", { lamports = 5 })
    t.gateway("GET /wallets/w1/tokens", { tokens = { { mint = "m" } } })
    t.gateway("GET /wallets/w1/policies", { { id = "p" } })
    t.gateway("GET /wallets/w1/pending-approvals", json.array())
  end)

  it("merges the responses of the four routes", function()
    assert.equal(
      '{"balance":{"lamports":5},"pendingApprovals":[],"policies":[{"id":"p"}],'
        .. '"tokens":[{"mint":"m"}],"walletId":"w1"}',
      json.encode(call_overview())
    )
  end)

  it("omits each part that failed, and reports its message in errors", function()
    t.gateway("GET /wallets/w1/tokens", t.refusal(502, "RPC is down"))
    t.gateway("GET /wallets/w1/policies", "drop")
    local result = assert(call_overview())
    assert.same({ lamports = 5 }, result.balance)
    assert.is_nil(result.tokens or result.policies)
    assert.equal("RPC is down", result.errors.tokens)
    assert.matches("closed before its response", result.errors.policies)
  end)

  it("fails with the upstream error when all four routes return 404", function()
    for _, part in ipairs { "balance", "tokens", "policies", "pending-approvals" } do
      t.gateway("GET /wallets/w1/" .. part, t.refusal(404, "No such wallet"))
    end
    assert.same(
      { kind = "upstream", status = 404, message = "No such wallet" },
      select(2, call_overview())
    )
  end)
end)
