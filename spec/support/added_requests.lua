-- Scripts the requests that a tool makes in addition to the recorded one, such as a read before
-- a write. Each such request gets `is_added = true`.
local json = require "spec.support.json"
local upstream = require "spec.support.upstream"

local M = {}

local HISTORY_READERS =
  { ["tx.pending_approvals"] = true, ["tx.positions"] = true, ["tx.escrows"] = true }

local function get_responses(recording)
  local args, tool = recording.call.args, recording.call.tool
  local group = tool:match "^%a*"
  local responses = {}
  if args.walletId then
    responses["GET /wallets/" .. args.walletId] = { id = args.walletId }
  end
  if group == "risk" and args.protocol then
    responses[("GET /protocols/%s/capabilities"):format(args.protocol)] = {}
  elseif tool == "policy.create" then
    responses["GET /protocols/jupiter/capabilities"] = {}
    responses[("GET /wallets/%s/policies"):format(args.walletId)] = json.array()
  elseif HISTORY_READERS[tool] or args.idempotencyKey then
    responses[("GET /wallets/%s/transactions"):format(args.walletId)] = json.array()
  elseif args.sourceAgentId then
    responses[("GET /agents/%s/budget"):format(args.sourceAgentId)] = { budgetLamports = 10000000 }
  elseif tool == "agent.get" then
    local agent = json.decode(recording.response.body).data or {}
    responses["GET /agents"] = json.array()
    responses[("GET /agents/%s/budget"):format(args.agentId)] = agent
  elseif (group == "agent" or group == "strategy") and args.agentId then
    local has_manifest = recording.case ~= "manifest verify when none issued"
    local manifest = has_manifest and {} or nil
    responses["GET /agents"] =
      { { id = args.agentId, walletId = args.walletId, capabilityManifest = manifest } }
    responses[("GET /agents/%s/budget"):format(args.agentId)] = json.null
  elseif tool == "tx.approve" or tool == "tx.reject" or tool == "tx.retry" then
    local has_ended = recording.case:find "twice$" or recording.case:find "^tx retry when"
    local held = { id = args.txId, walletId = "w", protocol = "p", programIds = { "P" } }
    held.status = has_ended and "failed" or "approval_gate"
    responses["GET /transactions/" .. args.txId] = held
    responses["GET /wallets/w/pending-approvals"] = { { txId = args.txId } }
    responses["GET /wallets/w/policies"] = json.array()
    responses["GET /risk/protocols/p"] = {}
    responses["GET /risk/portfolio/w"] = json.null
    responses[("POST /transactions/%s/retry"):format(args.txId)] = held
    responses["POST /audit/events"] = {}
  end
  return responses
end

function M.script_responses(gateway, recording)
  local expected = recording.request
  if not expected or type(recording.call.args) ~= "table" then
    return
  end
  for route, data in pairs(get_responses(recording)) do
    route = route:gsub(" ", " /api/v1", 1)
    if route ~= expected.method .. " " .. expected.path then
      gateway:on(route, function(request)
        request.is_added = true
        return upstream.ok(data)
      end)
    end
  end
end

function M.remove_from(requests)
  for index = #requests, 1, -1 do
    if requests[index].is_added then
      table.remove(requests, index)
    end
  end
end

return M
