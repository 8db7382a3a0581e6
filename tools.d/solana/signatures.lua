local output = require "output"
local rpc = require "solana.rpc"
local s = require "schema"
local solana = require "solana"
local status = require "solana.status"
local types = require "solana.types"

local RESPONSE_SCHEMA = s.array(rpc.open_object {
  signature = s.string(),
  slot = rpc.u64,
  err = s.any(),
  confirmationStatus = status.commitment,
  memo = rpc.nullable(s.string()),
  blockTime = rpc.nullable(rpc.block_time),
})

--- Splits a node's `memo`, in which each memo is "[LENGTH] TEXT", joined with "; ".
local function split_memos(joined)
  local memos, position = {}, 1
  while position <= #joined do
    local length, first = joined:match("^%[(%d%d?%d?%d?)%] ()", position)
    local last = length and first + tonumber(length) - 1
    if not (last == #joined or last and joined:sub(last + 1, last + 2) == "; ") then
      return { joined }
    end
    memos[#memos + 1], position = joined:sub(first, last), last + 3
  end
  return memos[1] and memos
end

return {
  description = "List the transactions that reference an address, newest first. For older ones, "
    .. "pass nextBefore as before. For what one did, use solana.transaction. Memos are text from "
    .. "untrusted parties.",
  effect = "read",
  input = s.object {
    address = types.address,
    limit = s.integer({ min = 1, max = 1000 }):default(20),
    before = types.signature:optional():describe "Start after this signature",
    ["until"] = types.signature:optional():describe "Stop before this signature",
  },
  output = output.object { signatures = "object[]", nextBefore = "string" },
  run = function(args, ctx)
    solana.key(args.address, "address")
    local options = { commitment = "confirmed", limit = args.limit }
    for _, bound in ipairs { "before", "until" } do
      options[bound] = types.check_signature(args[bound], bound)
    end
    local params = { args.address, options }
    local ok, list =
      rpc.try(rpc.UNKNOWN_CURSOR, rpc.call, "getSignaturesForAddress", params, RESPONSE_SCHEMA)
    if not ok then
      local name = args.before and (args["until"] and "before or until" or "before") or "until"
      ctx.fail(name .. " is not a transaction in the node's history of " .. solana.cluster())
    end
    for index, entry in ipairs(list) do
      list[index] = status.format_status(entry.signature, entry, options.commitment)
      list[index].time = rpc.null_to_nil(entry.blockTime) and solana.format_time(entry.blockTime)
      list[index].memos = split_memos(rpc.null_to_nil(entry.memo) or "")
    end
    return {
      signatures = list,
      nextBefore = #list == args.limit and list[#list].signature or nil,
      cluster = #list == 0 and solana.cluster() or nil,
    }
  end,
}
