local proposing = require "solana.proposing"
local transfer = require "solana.transfer"
local types = require "solana.types"

return proposing.create_tool {
  description = "Propose sending an SPL or Token-2022 token from the user's own wallet, creating the "
    .. "recipient's token account if needed.",
  fields = {
    to = types.wallet,
    mint = types.mint,
    amount = transfer.amount,
    memo = transfer.memo,
    reference = transfer.reference,
    allowOffCurve = transfer.allow_off_curve,
  },
  build = function(args, ctx, signer)
    local groups, total, draft = transfer.build_payments(ctx, signer, args.mint, { args })
    draft.instructions = groups[1]
    return draft, { transfer = total }
  end,
}
