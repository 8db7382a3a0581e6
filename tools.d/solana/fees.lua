local amount = require "amount"
local codec = require "codec"
local json = require "json"
local output = require "output"
local rpc = require "solana.rpc"
local s = require "schema"
local solana = require "solana"
local types = require "solana.types"

local PERCENTILES = { min = 0, median = 50, p75 = 75, p90 = 90, max = 100 }
local PRICES = s.array(rpc.open_object { prioritizationFee = rpc.u64 })
local BLOCKHASH = rpc.open_object { value = rpc.open_object { blockhash = s.string() } }

--- Returns the fee of a transaction with one signature and no instructions.
local function fetch_base_fee(blockhash)
  local parts = { payer = solana.SYSTEM_PROGRAM, blockhash = blockhash, instructions = {} }
  local bytes = rpc.decode_response("getLatestBlockhash", solana.build_transaction, parts)
  local params = { codec.base64_encode(solana.decode_transaction(bytes).message), rpc.CONFIRMED }
  return amount.of(rpc.call("getFeeForMessage", params, rpc.open_object { value = rpc.u64 }).value)
end

return {
  description = "Get the fee for each signature, and recent priority prices in micro-lamports for "
    .. "each compute unit (the lowest that landed in each slot). For one transaction's fee, use "
    .. "solana.simulate.",
  effect = "read",
  input = s.object {
    accounts = s.array(types.address, { max = 128 }):optional():describe "The writable accounts",
  },
  output = output.object { perSignature = "object", priorityMicroLamports = "object" },
  run = function(args)
    for index, address in ipairs(args.accounts or {}) do
      solana.key(address, ("accounts[%d]"):format(index - 1))
    end
    local prices, latest = rpc.call_batch {
      { "getRecentPrioritizationFees", { args.accounts or json.array() }, PRICES },
      { "getLatestBlockhash", { { commitment = "finalized" } }, BLOCKHASH },
    }
    for index, slot in ipairs(prices) do
      prices[index] = amount.of(slot.prioritizationFee)
    end
    table.sort(prices)
    local priority, fee = {}, fetch_base_fee(latest.value.blockhash)
    for name, percent in pairs(PERCENTILES) do
      priority[name] = prices[(#prices - 1) * percent // 100 + 1]
    end
    return {
      perSignature = { lamports = fee, sol = fee:format(9) },
      priorityMicroLamports = prices[1] and priority,
      slots = #prices,
    }
  end,
}
