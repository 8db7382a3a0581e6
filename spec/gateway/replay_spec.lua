local added_requests = require "spec.support.added_requests"
local json = require "spec.support.json"
local recordings = require "spec.support.recordings"
local payments = require "spec.support.payments"
local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

-- Requests that a recording's note forbids, and the text that the resulting 400 must contain.
local REJECTED = {
  ["idempotency key too short"] = "idempotencyKey",
  ["misspelt idempotency key"] = "idempotency_key",
  ["tx with unknown type"] = "type",
  ["tx without arguments"] = "walletId is required",
  ["two amount fields that disagree"] = "intent.amountLamports and intent.lamports disagree",
  ["compatibility without rules"] = "rules is required",
  ["policy with misspelt limit"] = "maxLamportsPerTX",
  ["policy with unknown rule"] = "rules[0].type",
  ["agent with misspelt budget"] = "budgetLamport",
  ["agent paperOnly outside intent"] = "paperOnly",
  ["treasury integer above 2^53"] = "lamports",
  ["backtest step without timestamp"] = "steps[0].timestamp is required",
  ["escrow id above 2^53 as number"] = "intent.escrowNumericId",
  ["risk misspelt limit"] = "maxSlipageBps",
  ["risk limit out of range"] = "maxSlippageBps",
  ["chaos rate out of range"] = "failureRates.submit",
  ["orchestrator 4 with the right id, funded, no intent"] = "intent is required",
  ["list filter of the wrong type"] = "publicKey",
  ["id with .."] = "walletId",
  ["id with ?"] = "walletId",
  ["id with / and #: reject approves"] = "txId",
}

-- Recorded requests that are sent with these body members corrected.
local OMITTED = {}
local CORRECTED = {
  ["empty label"] = { label = OMITTED },
  ["wallet create with autoFund"] = { autoFund = true, fundLamports = 5000000 },
  ["agent pause"] = { reason = "paused by anonymous (role operator): manual review" },
  ["agent pause without reason"] = { reason = "paused by anonymous (role operator)" },
  ["treasury lamports as string"] = { lamports = 5 },
  ["quote amount as number"] = { amount = "1000000" },
}

-- Calls that a preceding read rejects with a 400, so that the recorded request is not sent.
local REJECTED_AFTER_READ = {
  ["approve twice"] = "not pending approval",
  ["reject twice"] = "not pending approval",
  ["manifest verify when none issued"] = "has no manifest",
  ["treasury rebalance more than the source has"] = "exceeds the budget",
}

-- Failures that differ from the Node server's response: {status, kind, expected text}.
local CHANGED_FAILURES = {
  ["idempotency key reused by another wallet and amount"] = { 400, "invalid", "different walletId" },
  ["failed transfer repeated: 200 with failure envelope"] = {
    500,
    "upstream",
    '{"InstructionError":[2,{"Custom":1}]} code=PIPELINE_ERROR stage=build traceId=',
  },
  ["transfer more than the balance"] = { 500, "upstream", "wallet has insufficient funds" },
  ["tx retry when failed"] = { 500, "upstream", "wallet has insufficient funds" },
  ["orchestrator 4 with the right id, wallet unfunded"] = { 500, "upstream", "has no SOL" },
  ["protocol unhealthy: 503 with data"] = { 500, "upstream", '"deployed":false' },
  ["transfer under chaos"] = { 500, "outcome_unknown", "may be paid (signature 5ZjUZD" },
  ["121st call in a minute: 429"] = { 429, "rate_limited", "retry after 60 s" },
  ["gateway path outside /api/v1"] = { 400, "invalid", "path" },
  ["gateway path with dots"] = { 400, "invalid", "path" },
  ["gateway bad method"] = { 400, "invalid", "method" },
  ["gateway body not an object"] = { 400, "invalid", "body" },
  ["args not an object"] = { 400, "invalid", "Expected object, received string" },
  ["injected: 200 with HTML"] = { 500, "outcome_unknown", "not a JSON object" },
  ["injected: connection closed without a reply"] = { 500, "outcome_unknown", "may have" },
  ["gateway not listening"] = { 500, "unreachable", "gateway" },
}

-- Changes that solua makes to recorded results, including members that the published orchestrator
-- pattern reads and the gateway omits.
local RESULT_TRANSFORMS = {
  ["protocol.health_all"] = function(data)
    for _, check in ipairs(data.checks) do
      check.details.rpcUrl = nil
    end
  end,
  ["agent.get"] = function(data)
    data.heartbeats = nil
  end,
  ["tx.reject"] = function(data)
    data.error = "Rejected by anonymous (role operator)"
    data.stageHistory[#data.stageHistory].note = data.error
  end,
  ["wallet.create"] = function(data)
    data.walletId = data.id
  end,
  ["agent.create"] = function(data)
    data.agentId = data.id
  end,
  ["protocol.quote"] = function(data, args)
    data.intent = {}
    for _, name in ipairs { "inputMint", "outputMint", "amount", "slippageBps" } do
      data.intent[name] = args[name]
    end
  end,
}

local EXTRA_FIELDS = { "awaitingApproval", "queued", "idempotentReplay", "heartbeats", "migration" }

local function assert_same_json(expected, actual)
  assert.equal(json.encode(expected), json.encode(actual))
end

local function assert_failure(response, status, kind, expected_text)
  assert.equal(status, response.status, response.body)
  assert.equal(kind, response.json.details.kind, response.body)
  assert.matches(expected_text, response.json.error, 1, true)
  assert.not_matches("\n", response.json.error)
end

-- A payment has its journal id in the intent, and its key in the caller's namespace.
local function remove_added_members(body, expected)
  if body.intent and body.intent.soluaId then
    body.intent.soluaId = nil
    body.intent = expected.intent and body.intent
  end
  if expected.idempotencyKey then
    assert.matches("^solua:%x+$", body.idempotencyKey)
    body.idempotencyKey = expected.idempotencyKey
  end
end

local function assert_sent(expected, requests)
  assert.equal(expected and 1 or 0, #requests)
  if not expected then
    return
  end
  local request = requests[1]
  assert.equal(expected.method .. " " .. expected.path, request.method .. " " .. request.target)
  if expected.body == json.null then
    assert.truthy(request.body == "" or (request.method == "POST" and request.body == "{}"))
  else
    remove_added_members(request.json, expected.body)
    assert_same_json(expected.body, request.json)
  end
  assert.equal("dev-api-key", request.headers["x-api-key"])
  assert.equal("application/json", request.headers["content-type"])
  assert.matches("%S", request.headers["x-trace-id"])
  assert.is_nil(request.headers["transfer-encoding"] or request.headers.expect)
end

local function assert_result(recording, envelope, response)
  local data = recording.original.body.data
  for _, name in ipairs(EXTRA_FIELDS) do
    if envelope[name] ~= nil then
      data[name] = envelope[name]
    end
  end
  local transform = RESULT_TRANSFORMS[recording.call.tool]
  if transform then
    transform(data, recording.call.args)
  end
  -- The RPC node serves another cluster, so only a balance can verify a record.
  for _, record in ipairs {
    response.json.data,
    table.unpack(type(data) == "table" and response.json.data or {}),
  } do
    if type(record) == "table" and record.unverified then
      assert.equal(json.null, record.deltaGuard.expectedLamportsDelta)
      record.unverified = nil
    end
  end
  assert_same_json({ data = data }, response.json)
end

local function assert_error(recording, envelope, response)
  local message = recording.original.body.error
  if envelope then
    local suffix = " code=%s stage=%s traceId=%s"
    message = message .. suffix:format(envelope.errorCode, envelope.failedAt, envelope.traceId)
    assert_same_json(envelope.data, response.json.details.data)
  end
  assert.equal(message, response.json.error)
  assert.is_nil(response.json.errorCode or response.json.failedAt or response.json.traceId)
end

local function assert_response(recording, response)
  if CHANGED_FAILURES[recording.case] then
    return assert_failure(response, table.unpack(CHANGED_FAILURES[recording.case]))
  end
  local envelope = recording.response and json.decode(recording.response.body)
  assert.equal(recording.original.status, response.status, response.body)
  if response.status == 200 then
    assert_result(recording, envelope, response)
  else
    assert_error(recording, envelope, response)
  end
end

local function build_recorded_response(response)
  return response
      and {
        status = response.status,
        headers = { ["content-type"] = response.contentType },
        body = response.body,
      }
    or "drop"
end

local function replay_recording(server, recording)
  local gateway, corrections = server.gateway, CORRECTED[recording.case]
  gateway:reset()
  gateway:on(
    "*",
    corrections and upstream.ok { id = "id-1" } or build_recorded_response(recording.response)
  )
  added_requests.script_responses(gateway, recording)
  local response = server:post("/mcp/call", recording.call_text)
  added_requests.remove_from(gateway.requests)

  if REJECTED_AFTER_READ[recording.case] then
    assert_failure(response, 400, "invalid", REJECTED_AFTER_READ[recording.case])
    assert_sent(nil, gateway.requests)
  elseif corrections then
    for name, value in pairs(corrections) do
      recording.request.body[name] = value ~= OMITTED and value or nil
    end
    assert_sent(recording.request, gateway.requests)
    assert.equal(200, response.status, response.body)
  elseif (recording.note or ""):find "request:" then
    assert_failure(response, 400, "invalid", REJECTED[recording.case])
    assert_sent(nil, gateway.requests)
  else
    assert_sent(recording.request, gateway.requests)
    assert_response(recording, response)
  end
end

describe("the exchanges recorded from the platform", function()
  local server

  lazy_setup(function()
    assert.equal(200, #recordings)
    server = solua.serve { env = { SOLUA_RECONCILE_TIMEOUT = "86400" } }
    payments.script_chain(server.rpc, "not_found")
  end)

  lazy_teardown(function()
    server:stop()
  end)

  for _, recording in ipairs(recordings) do
    -- busted would read a # in the name as a tag.
    it((recording.case:gsub("#", "a hash")), function()
      local tool, is_gateway_down = recording.call.tool, recording.case == "gateway not listening"
      if tool ~= "tx.create" and tool ~= "agent.execute" and not is_gateway_down then
        return replay_recording(server, recording)
      end
      -- With an empty journal, a repeated payment reaches the gateway, as it did in the recording.
      local isolated_server <close> = solua.serve()
      if is_gateway_down then
        isolated_server.gateway:stop()
      end
      replay_recording(isolated_server, recording)
    end)
  end
end)
