local json = require "spec.support.json"
local payments = require "spec.support.payments"
local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

local create_record, create_response = payments.create_record, payments.create_response
local SUBMITTED = "pending simulating policy_eval signing submitting "
local SIGNED = { signature = payments.SIGNATURE, signedTransaction = payments.SIGNED_BYTES }

local function create_tool(run)
  return ([[
    local gateway, http, s = require "gateway", require "http", require "schema"
    return { description = "A test tool.", effect = "write",
      input = s.object({}, { open = true }), run = %s }]]):format(run)
end

local TOOLS = {
  ["my/pay.lua"] = create_tool 'gateway.route "POST /transactions"',
  ["my/rethrow.lua"] = create_tool [[function(args)
    local _, failure = pcall(gateway.post, "/transactions", {})
    if args.copy then error { kind = "upstream", message = failure.message } end
    if args.again then pcall(gateway.post, "/transactions", {}) end
    failure.kind, failure.message = args.kind or failure.kind, "Payroll: " .. failure.message
    error(failure)
  end]],
  ["my/register.lua"] = [[
    local registration = require "registration"
    return { description = "A test tool.", effect = "admin", run = function(_, ctx)
      registration.add { as = "demo", kind = "anchor", programId = ("1"):rep(32),
        fingerprint = ("a"):rep(64), tools = { { name = "list", description = "Lists.",
          effect = "read", inputSchema = { type = "object" }, target = "wallet.list",
          fixed = { limit = 1 } } } }
      ctx.fail "A later step failed"
    end }]],
  ["my/nested.lua"] = create_tool [[function(_, ctx)
    error((select(2, pcall(ctx.call, "my.pay", {}))))
  end]],
}

describe("the outcome of a payment", function()
  local server

  lazy_setup(function()
    server = solua.serve { tools = TOOLS, env = { SOLUA_RECONCILE_TIMEOUT = "86400" } }
  end)
  lazy_teardown(function()
    server:stop()
  end)

  local call_count = 0

  local function call_tool(tool, args, response, chain_state)
    call_count = call_count + 1
    -- With no key, a payment after an unknown outcome is a duplicate.
    if tool == "tx.create" or tool == "gateway.request" then
      (args.body or args).idempotencyKey = "payment-" .. call_count
    end
    server.gateway:reset()
    server.gateway:on("*", response)
    payments.script_chain(server.rpc, chain_state or "not_found")
    return server:call(tool, args)
  end

  local function send_payment(response, chain_state)
    return call_tool("tx.create", payments.create_args(), response, chain_state)
  end

  local function assert_kind(expected, response)
    assert.equal(expected, (response.json.details or {}).kind, response.body)
  end

  local function create_submitted_failure(members)
    return create_response(500, create_record(SUBMITTED .. "failed", members or SIGNED))
  end

  local function create_denial()
    return create_response(500, create_record "pending simulating policy_eval failed")
  end

  local function create_confirmation(observed_lamports, ok)
    return create_response(
      201,
      create_record(SUBMITTED .. "confirmed", {
        signature = payments.SIGNATURE,
        confirmedAt = "2027-01-01T00:00:00.000Z",
        deltaGuard = {
          ok = ok,
          expectedLamportsDelta = observed_lamports and -10000000 or json.null,
          observedLamportsDelta = observed_lamports or -5000,
        },
      })
    )
  end

  it("is outcome_unknown, with the id and signature, for a failure after submission", function()
    for _, tool in ipairs { "tx.create", "my.pay" } do
      local response = call_tool(tool, payments.create_args(), create_submitted_failure())
      assert_kind("outcome_unknown", response)
      assert.matches(payments.TX_ID, response.json.error, 1, true)
      assert.matches(payments.SIGNATURE, response.json.error, 1, true)
    end
  end)

  it("has the signature from signedTransaction if the record has none", function()
    local response =
      send_payment(create_submitted_failure { signedTransaction = payments.SIGNED_BYTES })
    assert.equal(payments.SIGNATURE, response.json.details.data.signature)
    assert.same({ payments.SIGNATURE }, server.rpc.requests[#server.rpc.requests].json.params[1])
  end)

  it("is confirmed for a failed record that succeeded on chain", function()
    local record = send_payment(create_submitted_failure(), "succeeded").json.data
    assert.same({ "confirmed", "failed" }, { record.status, record.platformStatus })
    assert.is_nil(record.error)
  end)

  it("does not look up the wallet's signature of a gasless transaction", function()
    local failure = create_submitted_failure { gasless = true, signature = payments.SIGNATURE }
    local response = send_payment(failure, "failed")
    assert_kind("outcome_unknown", response)
    assert.matches("gasless", response.json.error)
    assert.equal(0, #server.rpc.requests)
  end)

  it("is upstream for a confirmed record that failed on chain", function()
    for _, confirmation in ipairs {
      create_confirmation(-5000, false),
      create_confirmation(nil, true),
    } do
      local response = send_payment(confirmation, "failed")
      assert_kind("upstream", response)
      assert.matches("failed on chain.*insufficient funds", response.json.error)
      assert.equal("failed", response.json.details.data.status)
    end
  end)

  it("is outcome_unknown for a confirmed record whose wallet lost only the fee", function()
    assert_kind("outcome_unknown", send_payment(create_confirmation(-5000, false)))
    assert_kind("outcome_unknown", call_tool("my.pay", {}, create_confirmation(-5000, false)))
  end)

  it("is confirmed with no RPC request if the wallet lost the amount", function()
    assert.equal("confirmed", send_payment(create_confirmation(-10005000, true)).json.data.status)
    assert.equal(0, #server.rpc.requests)
  end)

  it("is outcome_unknown with no evidence, once the node has served the platform", function()
    local record = send_payment(create_confirmation(nil, true), "succeeded").json.data
    assert.same({ "confirmed" }, { record.status, record.unverified })
    for _, chain_state in ipairs { "hang", "error", "processed" } do
      local response = send_payment(create_confirmation(nil, true), chain_state)
      assert_kind("outcome_unknown", response)
      assert.equal("confirmed", response.json.details.data.platformStatus)
    end
  end)

  it("is confirmed and unverified if the node serves another cluster", function()
    local record = send_payment(create_confirmation(nil, true), "not_found").json.data
    assert.same({ "confirmed", true }, { record.status, record.unverified })
  end)

  it("is outcome_unknown for an envelope or a proxy's status with no record", function()
    for _, status in ipairs { 408, 444, 460, 499, 500, 502, 504 } do
      assert_kind("outcome_unknown", send_payment(create_response(status)))
      assert_kind("outcome_unknown", send_payment { status = status, body = "Timeout" })
    end
  end)

  it("is outcome_unknown for a 200 with no record", function()
    for _, body in ipairs { { message = "maintenance" }, { status = "success" }, "{}" } do
      assert_kind("outcome_unknown", send_payment { body = body })
    end
    assert_kind("upstream", call_tool("wallet.list", nil, { body = { message = "maintenance" } }))
  end)

  it("is upstream for a standard 4xx, and for a failure before signing", function()
    for _, status in ipairs { 400, 401, 403, 404, 409, 413 } do
      assert_kind("upstream", send_payment(create_response(status)))
    end
    assert_kind("upstream", send_payment(create_denial()))
    local retried = create_record "pending policy_eval approval_gate simulating failed"
    assert_kind("upstream", send_payment(create_response(500, retried)))
  end)

  it("is invalid for the replay of another request's submitted record", function()
    local record = create_record(SUBMITTED .. "failed", SIGNED)
    record.intent.lamports = 5
    local response =
      send_payment(create_response(200, record, { idempotentReplay = true }), "succeeded")
    assert_kind("invalid", response)
  end)

  it("has the status outcome_unknown in tx.list_by_wallet, unlike a denial", function()
    local records = { create_submitted_failure().body.data, create_denial().body.data }
    local args = { walletId = payments.WALLET_ID }
    local list = call_tool("tx.list_by_wallet", args, upstream.ok(records)).json.data
    assert.same({ "outcome_unknown", "failed" }, { list[1].status, list[2].status })
  end)

  it("has the chain's result in tx.list_by_wallet", function()
    local function list_status(response, chain_state)
      local records = upstream.ok { response.body.data, create_denial().body.data }
      local args = { walletId = payments.WALLET_ID }
      return call_tool("tx.list_by_wallet", args, records, chain_state).json.data[1].status
    end
    assert.equal("confirmed", list_status(create_submitted_failure(), "succeeded"))
    assert.equal("failed", list_status(create_confirmation(nil, true), "failed"))
  end)

  it("is not listed for a walletId that is an address", function()
    local args = { walletId = payments.create_args().intent.destination }
    assert_kind("invalid", call_tool("tx.list_by_wallet", args, upstream.ok(json.array())))
  end)

  it("stays definite when a tool rewords or rethrows the rejection", function()
    local response = call_tool("my.rethrow", {}, create_denial())
    assert_kind("upstream", response)
    assert.matches("^Payroll: ", response.json.error)
    assert_kind("upstream", call_tool("my.nested", {}, create_denial()))
  end)

  it("is outcome_unknown for a copied error, a second write, or a changed kind", function()
    assert_kind("outcome_unknown", call_tool("my.rethrow", { copy = true }, create_denial()))
    assert_kind("outcome_unknown", call_tool("my.rethrow", { again = true }, create_denial()))
    local args = { kind = "upstream" }
    assert_kind("outcome_unknown", call_tool("my.rethrow", args, create_submitted_failure()))
  end)

  it("is outcome_unknown for a failure after a registration", function()
    local response = call_tool("my.register", {}, upstream.ok {})
    assert_kind("outcome_unknown", response)
    assert.matches("A later step failed", response.json.error)
  end)

  it("is definite in an MCP batch whose earlier message wrote", function()
    local batch = {}
    for id = 1, 2 do
      local params = { name = "my_pay", arguments = {} }
      batch[id] = { jsonrpc = "2.0", id = id, method = "tools/call", params = params }
    end
    server.gateway:on("*", create_submitted_failure(), create_denial())
    local results = server:post("/mcp", batch, { accept = "application/json" }).json
    assert.equal("outcome_unknown", results[1].result.structuredContent.details.kind)
    assert.equal("upstream", results[2].result.structuredContent.details.kind)
  end)

  it("is rate_limited with Retry-After for a 429", function()
    local response = send_payment(create_response(429))
    assert_kind("rate_limited", response)
    assert.same({ 429, "60" }, { response.status, response.headers["retry-after"] })
    response =
      send_payment { status = 429, headers = { ["Retry-After"] = "7" }, body = "Slow down" }
    assert.same({ 429, "7" }, { response.status, response.headers["retry-after"] })
  end)

  -- simulate_payment models the platform's pipeline, and also returns the actual outcome on chain.
  it("is reported as not paid only if no funds can have moved, for 600 random payments", function()
    local seed = tonumber(os.getenv "SOLUA_SEED") or 1
    math.randomseed(seed)
    local function choose(...)
      return (select(math.random(select("#", ...)), ...))
    end

    local function simulate_payment()
      local is_approved, is_gasless = choose(true, false), choose(true, false, false)
      local stages = { "pending", "simulating", "policy_eval", "signing", "submitting" }
      if is_approved then
        table.insert(stages, 4, "approval_gate")
      end
      local stage_count = choose(#stages, math.random(#stages))
      local last_stage, actual_outcome = stages[stage_count], "not_sent"
      local members = { gasless = is_gasless, error = choose("fetch failed", "policy", "confirm") }
      local status = "failed"
      if last_stage == "submitting" then
        actual_outcome = choose("not_sent", "in_flight", "succeeded", "failed")
        members.signedTransaction = is_gasless and payments.UNSIGNED_BYTES or payments.SIGNED_BYTES
        members.signature = not is_approved and payments.SIGNATURE or nil
        if
          (actual_outcome == "succeeded" or actual_outcome == "failed") and choose(true, false)
        then
          members.signature, members.confirmedAt = payments.SIGNATURE, "2027-01-01T00:00:00.000Z"
          status = choose("failed", "confirmed")
        end
      elseif last_stage == "signing" and is_approved then
        -- A rejection that lost the race: the approval continues.
        actual_outcome, members.error = choose("not_sent", "in_flight"), "Rejected by operator"
      end
      if status == "confirmed" then
        members.error = nil
        members.deltaGuard = {
          ok = actual_outcome == "succeeded",
          expectedLamportsDelta = -10000000,
          observedLamportsDelta = actual_outcome == "succeeded" and -10005000 or -5000,
        }
      end
      local history = table.concat(stages, " ", 1, stage_count) .. " " .. status
      return create_record(history, members), actual_outcome, last_stage
    end

    local counts = { failed = 0, confirmed = 0, outcome_unknown = 0 }
    for _ = 1, 600 do
      local record, actual_outcome, last_stage = simulate_payment()
      local chain_state = choose("not_found", "error")
      if (actual_outcome == "succeeded" or actual_outcome == "failed") and choose(true, false) then
        chain_state = actual_outcome
      elseif actual_outcome == "in_flight" then
        chain_state = choose("not_found", "processed", "processed_with_error")
      end

      local route = choose("tx.create", "replay", "my.pay", "gateway.request", "tx.get", "tx.wait")
      local tool, args = route, payments.create_args()
      local gateway_response = create_response(record.status == "failed" and 500 or 201, record)
      if route == "replay" then
        tool, gateway_response =
          "tx.create", create_response(200, record, { idempotentReplay = true })
      elseif route == "gateway.request" then
        args = { method = "POST", path = "/api/v1/transactions", body = args }
      elseif route == "tx.get" or route == "tx.wait" then
        args, gateway_response = { txId = record.id }, create_response(200, record)
      end

      local body = call_tool(tool, args, gateway_response, chain_state).json
      local reported = body.data and body.data.status or body.details.kind
      reported = reported == "upstream" and "failed" or reported
      local label = json.encode { seed, route, actual_outcome, chain_state, record, body }
      counts[reported] = assert(counts[reported], label) + 1
      if reported == "failed" then
        assert.is_true(actual_outcome == "not_sent" or actual_outcome == "failed", label)
        assert.is_true(last_stage ~= "submitting" or chain_state == "failed", label)
      elseif reported == "confirmed" then
        assert.equal("succeeded", actual_outcome, label)
      else
        assert.is_true(last_stage == "signing" or last_stage == "submitting", label)
      end
    end
    for reported, count in pairs(counts) do
      assert.is_true(count > 20, reported)
    end
  end)
end)
