local gateway_case = require "spec.support.gateway_case"
local json = require "spec.support.json"
local upstream = require "spec.support.upstream"

local case = gateway_case.new { env = { SOLUA_TIMEOUT = "2" } }

local function build_error_response(status, message)
  return { status = status, body = { status = "failure", error = message } }
end

describe("tools that make several requests:", function()
  lazy_setup(case.start)
  lazy_teardown(case.stop)
  before_each(case.reset)

  describe("wallet.overview", function()
    local function mock_part(part, response)
      case.gateway:on("GET /api/v1/wallets/w/" .. part, response)
    end

    before_each(function()
      mock_part("balance", upstream.ok { lamports = 5 })
      mock_part("tokens", upstream.ok { walletId = "w", tokens = { { mint = "M" } } })
      mock_part("policies", upstream.ok(json.array()))
      mock_part("pending-approvals", upstream.ok { { txId = "t" } })
    end)

    it("returns all four parts", function()
      assert.equal(
        '{"balance":{"lamports":5},"pendingApprovals":[{"txId":"t"}],"policies":[],'
          .. '"tokens":[{"mint":"M"}],"walletId":"w"}',
        json.encode(case.call("wallet.overview", { walletId = "w" }).json.data)
      )
    end)

    it("reports the part that failed, and returns the others", function()
      mock_part("tokens", build_error_response(403, "Forbidden"))
      local data = case.call("wallet.overview", { walletId = "w" }).json.data
      assert.same({ tokens = "Forbidden" }, data.errors)
      assert.is_nil(data.tokens)
      assert.equal(5, data.balance.lamports)
    end)

    it("fails with 500 when all four requests fail", function()
      case.gateway:on("*", build_error_response(401, "Unauthorized"))
      local response = case.call("wallet.overview", { walletId = "other" })
      assert.same({ 500, "Unauthorized" }, { response.status, response.json.error })
      case.assert_rejected_unsent("wallet.overview", { walletId = "../chaos" }, "walletId")
    end)
  end)

  describe("tx.wait", function()
    local function wait_with_statuses(statuses, timeout)
      local responses = {}
      for index, status in ipairs(statuses) do
        responses[index] = upstream.ok { id = "t", status = status }
      end
      case.gateway:on("GET /api/v1/transactions/t", table.unpack(responses))
      local response = case.call("tx.wait", { txId = "t", timeoutSeconds = timeout })
      assert.equal(200, response.status, response.body)
      return response.json.data
    end

    it("polls until the transaction is confirmed", function()
      assert.same({ id = "t", status = "confirmed" }, wait_with_statuses { "pending", "confirmed" })
      assert.equal(2, #case.gateway.requests)
    end)

    it("returns a failed transaction's record", function()
      assert.same({ id = "t", status = "failed" }, wait_with_statuses { "failed", "pending" })
    end)

    it("returns a transaction that awaits approval immediately", function()
      assert.is_true(wait_with_statuses({ "approval_gate", "confirmed" }).awaitingApproval)
    end)

    it("returns the last record when its timeout expires", function()
      assert.is_true(wait_with_statuses({ "pending", "confirmed" }, 0).timedOut)
      assert.equal(1, #case.gateway.requests)
    end)

    it("returns the last record before the call's deadline", function()
      assert.same(
        { id = "t", status = "signing", timedOut = true },
        wait_with_statuses({ "signing" }, 600)
      )
    end)

    it("reports an unknown transaction after one request", function()
      case.gateway:on("*", build_error_response(404, "Transaction not found"))
      assert.equal("Transaction not found", case.call("tx.wait", { txId = "t" }).json.error)
      assert.equal(1, #case.gateway.requests)
    end)
  end)
end)
