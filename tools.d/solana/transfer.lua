local proposing = require "solana.proposing"
local transfer = require "solana.transfer"
local types = require "solana.types"

return proposing.create_tool {
  description = "Propose sending SOL from the user's own wallet.",
  fields = {
    to = types.wallet,
    sol = transfer.sol,
    memo = transfer.memo,
    reference = transfer.reference,
    allowOffCurve = transfer.allow_off_curve,
  },
  build = function(args, ctx, signer)
    return { instructions = transfer.build_payments(ctx, signer, nil, { args })[1] }
  end,
}
