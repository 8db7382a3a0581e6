local gateway = require "gateway"
local ids = require "ids"
local outcome = require "outcome"
local rejection = require "approval.rejection"
local s = require "schema"
local types = require "types"

-- The platform returns an empty list for any other text, which would read as "nothing was paid".
local wallet_id = types.wallet_id
  :with({ pattern = "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$" })
  :describe "The wallet's UUID, not its address"

local list_records =
  ids.check_if_empty(gateway.route("GET /wallets/{walletId}/transactions", { page = true }))

return {
  description = "List a wallet's transaction records. Each is about 2.5 KB, so set a limit. "
    .. "One with status outcome_unknown may be paid: check again, and do not pay again.",
  effect = "read",
  scope = { wallet = "walletId" },
  input = s.object { walletId = wallet_id, limit = types.limit, offset = types.offset },
  run = function(args, ctx)
    return rejection.restore_callers(outcome.resolve_all(list_records(args, ctx), ctx))
  end,
}
