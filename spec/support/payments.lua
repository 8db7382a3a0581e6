-- Transaction records and responses in the platform's format.
local json = require "spec.support.json"
local mime = require "mime"
local upstream = require "spec.support.upstream"

local M = {
  TX_ID = "58fc86aa-0000-4000-8000-000000000001",
  WALLET_ID = "d19101aa-0000-4000-8000-000000000002",
  AGENT_ID = "cfd94e38-0000-4000-8000-000000000003",
  -- 63 zero bytes and a one, in base58.
  SIGNATURE = ("1"):rep(63) .. "2",
  SIGNED_BYTES = mime.b64("\1" .. ("\0"):rep(63) .. "\1message"),
  UNSIGNED_BYTES = mime.b64("\1" .. ("\0"):rep(64) .. "message"),
}

local DEVNET_GENESIS = "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG"

function M.create_args()
  return {
    walletId = M.WALLET_ID,
    type = "transfer_sol",
    protocol = "system-program",
    intent = { destination = "9WzDXwBbmkg8ZTbNMqUxvQRAyrZzDsGYdLVL9zYtAWWM", lamports = 10000000 },
  }
end

-- `stages` is a space-separated history, whose last entry is the status.
function M.create_record(stages, members)
  local record = M.create_args()
  record.id, record.gasless, record.stageHistory = M.TX_ID, false, {}
  for stage in stages:gmatch "%S+" do
    table.insert(record.stageHistory, { status = stage })
    record.status = stage
  end
  record.error = record.status == "failed" and "fetch failed" or nil
  for name, value in pairs(members or {}) do
    record[name] = value
  end
  return record
end

-- The gateway's response with `record` as its data.
function M.create_response(status, record, extra_fields)
  local response = upstream.ok(record, extra_fields)
  response.status = status
  if status >= 300 or record.status == "failed" then
    local body = response.body
    body.status, body.errorCode, body.stage = "failure", "PIPELINE_ERROR", "build"
    body.error = status >= 300 and record and record.error or ("Request failed (%d)"):format(status)
    body.errorMessage = body.error
  end
  return response
end

local CHAIN_ENTRIES = {
  succeeded = { slot = 9, err = json.null, confirmationStatus = "confirmed" },
  failed = {
    slot = 9,
    err = { InstructionError = { 2, { Custom = 1 } } },
    confirmationStatus = "finalized",
  },
  processed = { slot = 9, err = json.null, confirmationStatus = "processed" },
  processed_with_error = { slot = 9, err = "AccountInUse", confirmationStatus = "processed" },
  not_found = json.null,
}

-- Scripts `rpc` to report a key of CHAIN_ENTRIES for every signature; or "error", or "hang".
function M.script_chain(rpc, state)
  rpc:reset()
  rpc:on("*", function(request)
    local body = { jsonrpc = "2.0", id = request.json.id }
    if request.json.method == "getGenesisHash" then
      body.result = DEVNET_GENESIS
    elseif state == "hang" then
      return "hang"
    elseif state == "error" then
      body.error = { code = -32602, message = "Invalid params" }
    else
      body.result = { context = { slot = 9 }, value = { CHAIN_ENTRIES[state] } }
    end
    return { body = body }
  end)
end

return M
