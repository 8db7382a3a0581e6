local proposing = require "solana.proposing"
local s = require "schema"
local transfer = require "solana.transfer"
local types = require "solana.types"

local payment = s.object {
  to = types.wallet,
  amount = types.decimal:describe 'In SOL, or in tokens as a wallet displays them: "12.5"',
  memo = transfer.memo,
  reference = transfer.reference:describe "Makes it findable. Pay a merchant's Solana Pay request on its own",
  allowOffCurve = transfer.allow_off_curve,
}

return proposing.create_tool {
  description = "Propose paying many recipients SOL or one token from the user's own wallet, with one "
    .. "review. An invalid payment rejects them all.",
  fields = {
    payments = s.array(payment, { min = 1, max = 200 }),
    mint = types.mint:optional():describe "The token's mint address. Omit it to pay SOL",
  },
  build = function(args, ctx, signer)
    local groups, total, draft =
      transfer.build_payments(ctx, signer, args.mint, args.payments, "payments")
    draft.groups, draft.groupName = groups, "payments"
    return draft, { total = total }
  end,
}
