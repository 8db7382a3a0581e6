local accounts = require "solana.accounts"
local names = require "solana.names"
local output = require "output"
local s = require "schema"
local solana = require "solana"

local NON_ASCII_WARNING = "The name has non-ASCII characters, so it may imitate another name"

return {
  description = "Get the wallet address of a .sol or .sns name. Anyone can register a name, so have "
    .. "the user confirm the address before paying it.",
  effect = "read",
  input = s.object {
    name = s.string({ max = 256 }):trim():describe 'Such as "example.sol"',
    allowOffCurve = s.boolean()
      :optional()
      :describe "Accept a program's address (a PDA), such as a multisig's",
  },
  output = output.object { exists = "boolean", address = "string", warning = "string" },
  run = function(args, ctx)
    local name = args.name:lower()
    local address, source = names.resolve(name, ctx.now())
    if not address then
      return { name = name, exists = false, cluster = (solana.cluster()) }
    elseif accounts.is_reserved_address(address) then
      ctx.fail(("name resolves to %s, for which no one can sign"):format(address))
    elseif source ~= "record" and not (args.allowOffCurve or solana.is_on_curve(address)) then
      ctx.fail "name is held by a program, such as a marketplace's escrow; if that is expected, set allowOffCurve"
    end
    local warning = name:find "[\128-\255]" and NON_ASCII_WARNING or nil
    return { name = name, exists = true, address = address, source = source, warning = warning }
  end,
}
