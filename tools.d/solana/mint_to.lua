local proposing = require "solana.proposing"
local scaling = require "solana.scale"
local solana = require "solana"
local transfer = require "solana.transfer"
local types = require "solana.types"

return proposing.create_tool {
  description = "Propose minting new tokens, as their mint authority, creating the recipient's token "
    .. "account if needed.",
  fields = {
    mint = types.mint,
    amount = transfer.amount,
    to = types.wallet:optional():describe "The recipient's wallet. Default: the signer",
    allowOffCurve = transfer.allow_off_curve,
  },
  build = function(args, ctx, signer)
    local to = args.to or signer
    solana.key(to, "to")
    local scale, holders = transfer.fetch_holders(ctx, args.mint, { to })
    local holder, authority = holders[1], scale.mint.mintAuthority
    if not authority then
      types.raise_invalid "mint has no mint authority, so its supply is fixed"
    elseif authority ~= signer then
      types.raise_invalid("The mint authority of mint is %s, not %s", authority, signer)
    end
    transfer.check_recipient(holder.wallet, "to", args.allowOffCurve)
    local units = transfer.read_units(args.amount, "amount", scale)
    local instructions = transfer.build_account_creation(signer, holder)
    instructions[#instructions + 1] = solana.instruction(holder.program, "mintToChecked", {
      mint = args.mint,
      destination = holder.address,
      authority = signer,
      amount = units,
      decimals = scale.mint.decimals,
    })
    local draft = transfer.create_draft(scale)
    draft.instructions = instructions
    return draft, { minted = scaling.add_ui_amount({ amount = units }, scale) }
  end,
}
