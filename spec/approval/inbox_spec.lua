-- The platform's held transactions in the inbox.
local approvals = require "spec.support.approvals"
local helpers = require "spec.support.helpers"
local json = require "spec.support.json"
local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

local TOOLS = {
  ["always.lua"] = approvals.TOOLS["always.lua"],
  -- Records a journal entry as a payment tool does when the platform holds its transaction.
  ["record.lua"] = helpers.create_tool(
    "write",
    [[local spending = require "spending"
    spending.record { status = "awaiting_approval", txId = args.txId, walletId = args.walletId }
    return { id = spending.get_entry_id() }]]
  ),
  ["tx/approve.lua"] = helpers.create_tool(
    "admin",
    [[return { status = "confirmed", args = args }]]
  ),
}

local function format_id(number)
  return ("00000000-0000-4000-8000-%012d"):format(number)
end

describe("the approval inbox", function()
  local server, gateway, agent, operator

  local function call(tool, args, headers)
    return approvals.get_result(server, tool, args, headers or operator)
  end

  local function list_ids(page)
    return helpers.map(page.approvals, function(item)
      return item.approvalId
    end)
  end

  local function mock_wallets(count)
    local wallets = {}
    for index = 1, count do
      wallets[index] = { id = format_id(index) }
    end
    gateway:on("GET /api/v1/wallets", upstream.ok(wallets))
  end

  -- Holds a transaction in the wallet `number`; with `headers`, one that this caller created.
  local function mock_hold(number, headers, status)
    local id, wallet_id = format_id(1000 + number), format_id(number)
    local entry = headers and call("record", { txId = id, walletId = wallet_id }, headers) or {}
    local record = {
      id = id,
      walletId = wallet_id,
      type = "transfer_sol",
      status = status or "approval_gate",
      createdAt = ("2026-01-01T00:00:%02d.000Z"):format(number),
      intent = { destination = "Recipient", lamports = 5000, soluaId = entry.id },
      stageHistory = { { status = "approval_gate" } },
    }
    local prefix = "GET /api/v1/wallets/" .. wallet_id
    gateway:on(prefix .. "/pending-approvals", upstream.ok { { txId = id, expiresAt = "2099" } })
    gateway:on(prefix .. "/transactions", upstream.ok { record })
    gateway:on("GET /api/v1/transactions/" .. id, upstream.ok(record))
    return id
  end

  before_each(function()
    server = solua.serve { tools = TOOLS }
    gateway = server.gateway:on("*", upstream.ok(json.array()))
    agent = approvals.create_token(server, "bot", "agent", "--any-wallet", "--unlimited")
    operator = approvals.create_token(server, "ops", "operator")
  end)

  after_each(function()
    server:stop()
  end)

  it("lists both sources with the requester, amount, recipient and reason", function()
    mock_wallets(3)
    local own, foreign = mock_hold(1, agent), mock_hold(2)
    mock_hold(3, nil, "confirmed")
    local payload = { decision = "require_approval", reasons = { "Above 1000 lamports" } }
    gateway:on("GET /api/v1/audit/events", upstream.ok { { payload = payload } })
    local held = approvals.hold_call(server, "always", {}, agent).approvalId
    local page = call "approval.list"
    assert.same({ own, foreign, held }, list_ids(page))
    local item = page.approvals[1]
    assert.same(
      { "bot", "SOL", "5000", "Recipient", "Above 1000 lamports", "2099" },
      { item.caller, item.asset, item.amount, item.recipient, item.reason, item.expiresAt }
    )
    assert.same({ own, held }, list_ids(call("approval.list", {}, agent)))
    assert.equal("pending", call("approval.get", { approvalId = own }, agent).status)
    for _, tool in ipairs { "approval.get", "approval.cancel" } do
      assert.matches(
        "No approval has",
        server:call(tool, { approvalId = foreign }, agent).json.error
      )
    end
  end)

  it("reports a failing wallet, and lists the others", function()
    mock_wallets(2)
    local id = mock_hold(2)
    gateway:on(("GET /api/v1/wallets/%s/pending-approvals"):format(format_id(1)), { status = 500 })
    local page = call "approval.list"
    assert.same(
      { { id }, 1, format_id(1) },
      { list_ids(page), #page.errors, page.errors[1].walletId }
    )
  end)

  it("lists held calls and reports the error if the wallets cannot be listed", function()
    gateway:on("*", { status = 500 })
    local id = approvals.hold_call(server, "always", {}, agent).approvalId
    local page = call "approval.list"
    assert.same({ { id }, 1 }, { list_ids(page), #page.errors })
  end)

  it("sends no request after a 429, and reports each unread wallet", function()
    mock_wallets(5)
    gateway:on("*", { status = 429 })
    assert.equal(5, #call("approval.list").errors)
    assert.equal(2, #gateway.requests)
  end)

  it("reads 24 wallets a page, with the journal's holds on the first", function()
    mock_wallets(30)
    local known, unknown = mock_hold(29, agent), mock_hold(30)
    local first = call "approval.list"
    assert.same({ { known }, 6 }, { list_ids(first), first.remainingWallets })
    assert.equal(1 + 24 + 3, #gateway.requests)
    local second = call("approval.list", { cursor = first.nextCursor })
    assert.same({ { unknown } }, { list_ids(second), second.nextCursor })
  end)

  it("approves through tx.approve, unless the operator is the requester", function()
    local id, own = mock_hold(1, agent), mock_hold(2, operator)
    local decision = call("approval.approve", { approvalId = id, override = true })
    assert.same(
      { "succeeded", { txId = id, override = true } },
      { decision.status, decision.result.args }
    )
    assert.equal(403, server:call("approval.approve", { approvalId = own }, operator).status)
  end)

  it("rejects and cancels through the platform's reject route", function()
    for index, tool in ipairs { "approval.reject", "approval.cancel" } do
      local id = mock_hold(index, agent)
      local route = ("POST /api/v1/transactions/%s/reject"):format(id)
      gateway:on(route, upstream.ok { id = id, status = "failed" })
      local result = call(tool, { approvalId = id }, index == 1 and operator or agent).result
      assert.same({ id, "failed" }, { result.id, result.status })
    end
  end)
end)
