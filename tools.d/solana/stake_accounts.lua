local json = require "json"
local output = require "output"
local rpc = require "solana.rpc"
local s = require "schema"
local solana = require "solana"
local stake = require "solana.stake"
local types = require "solana.types"

local STAKER_OFFSET, WITHDRAWER_OFFSET = 12, 44

local function build_search_request(owner, offset)
  local filters = { { memcmp = { offset = offset, bytes = owner } } }
  return {
    "getProgramAccounts",
    { solana.STAKE_PROGRAM, { encoding = "base64", commitment = "confirmed", filters = filters } },
    s.array(rpc.open_object { pubkey = s.string(), account = stake.ACCOUNT }),
  }
end

return {
  description = "List the stake accounts of which a wallet is the staker or the withdrawer. status is "
    .. "activating, active, deactivating or inactive. If there is a nextOffset, there are more.",
  effect = "read",
  input = s.object {
    owner = types.wallet,
    limit = s.integer({ min = 1, max = 1000 }):default(50),
    offset = s.integer({ min = 0 }):default(0),
  },
  output = output.object { total = "integer", accounts = "object[]", nextOffset = "integer" },
  run = function(args)
    solana.key(args.owner, "owner")
    local by_staker, by_withdrawer, epoch_info = rpc.call_batch {
      build_search_request(args.owner, STAKER_OFFSET),
      build_search_request(args.owner, WITHDRAWER_OFFSET),
      stake.EPOCH_REQUEST,
    }
    local found, is_listed = {}, {}
    for _, items in ipairs { by_staker, by_withdrawer } do
      for _, item in ipairs(items) do
        if not is_listed[item.pubkey] then
          is_listed[item.pubkey] = true
          found[#found + 1] = stake.format_account(item.pubkey, item.account, epoch_info.epoch)
        end
      end
    end
    table.sort(found, function(a, b)
      return a.address < b.address
    end)
    local first = math.min(args.offset, #found)
    local last = math.min(first + args.limit, #found)
    return {
      owner = args.owner,
      epoch = epoch_info.epoch,
      total = #found,
      accounts = table.move(found, first + 1, last, 1, json.array()),
      nextOffset = last < #found and last or nil,
      cluster = #found == 0 and solana.cluster() or nil,
    }
  end,
}
