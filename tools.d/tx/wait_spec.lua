local t = require "solua.test"

local ROUTE = "GET /transactions/t1"

describe("tx.wait", function()
  it("polls until the status is confirmed or failed", function()
    for _, status in ipairs { "confirmed", "failed" } do
      t.gateway(ROUTE, { status = "pending" }, { status = "submitting" }, { status = status })
      assert.same({ status = status }, t.call("tx.wait", { txId = "t1" }))
    end
    assert.equal(6, #t.sent())
  end)

  it("returns awaitingApproval after one request for approval_gate", function()
    t.gateway(ROUTE, { status = "approval_gate" })
    assert.is_true(t.call("tx.wait", { txId = "t1" }).awaitingApproval)
    assert.equal(1, #t.sent())
  end)

  it("returns timedOut after about 33 polls of a pending transaction", function()
    t.gateway(ROUTE, { status = "pending" })
    assert.same({ status = "pending", timedOut = true }, t.call("tx.wait", { txId = "t1" }))
    assert.near(33, #t.sent(), 3)
  end)

  it("polls once when timeoutSeconds is 0", function()
    t.gateway(ROUTE, { status = "pending" })
    assert.is_true(t.call("tx.wait", { txId = "t1", timeoutSeconds = 0 }).timedOut)
    assert.equal(1, #t.sent())
  end)

  it("returns the gateway's message for a 404", function()
    t.gateway(ROUTE, t.refusal(404, "No such transaction"))
    assert.equal("No such transaction", select(2, t.call("tx.wait", { txId = "t1" })).message)
  end)
end)
