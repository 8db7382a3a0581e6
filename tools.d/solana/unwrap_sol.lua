local accounts = require "solana.accounts"
local proposing = require "solana.proposing"
local solana = require "solana"
local transfer = require "solana.transfer"

return proposing.create_tool {
  description = "Propose converting all of the user's wrapped SOL back to SOL, by closing their "
    .. "associated token account for it.",
  fields = {},
  build = function(_, ctx, signer)
    local address = solana.token_address(signer, transfer.WRAPPED_SOL_MINT, solana.TOKEN_PROGRAM)
    local token = accounts.decode_token_account(solana.accounts({ address })[1])
    if not (token and token.owner == signer) then
      ctx.fail(("%s has no associated token account for wrapped SOL"):format(signer))
    end
    local values = { account = address, destination = signer, owner = signer }
    return { instructions = { solana.instruction(solana.TOKEN_PROGRAM, "closeAccount", values) } }
  end,
}
