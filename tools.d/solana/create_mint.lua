local proposal = require "proposal"
local proposing = require "solana.proposing"
local rpc = require "solana.rpc"
local s = require "schema"
local solana = require "solana"
local types = require "solana.types"

local MINT_BYTES, MINT_WITH_POINTER_BYTES = 82, 234
--- The metadata extension without its three strings: a header, two keys and four lengths.
local EMPTY_METADATA_BYTES = 4 + 2 * 32 + 4 * 4

return proposing.create_tool {
  description = "Propose creating a token with no supply, with the user as its mint authority. The "
    .. "result's mint is its address. With a name and symbol, it is a Token-2022 token.",
  fields = {
    decimals = s.integer({ min = 0, max = 18 }):default(9),
    name = s.string({ min = 1, max = 64 }):optional(),
    symbol = s.string({ min = 1, max = 16 }):optional(),
    uri = s.string({ max = 200 }):optional():describe "Of its JSON metadata",
    freezable = s.boolean():optional():describe "Lets the user freeze holders' accounts",
  },
  new_account = "mint",
  build = function(args, _, signer)
    local has_metadata, uri = args.name or args.symbol or args.uri, args.uri or ""
    if has_metadata and not (args.name and args.symbol) then
      types.raise_invalid "name and symbol are both required for a token with metadata"
    end
    local program = has_metadata and solana.TOKEN_2022_PROGRAM or solana.TOKEN_PROGRAM
    local space = has_metadata and MINT_WITH_POINTER_BYTES or MINT_BYTES
    -- The program grows the account for its metadata, but does not fund it.
    local growth = has_metadata and EMPTY_METADATA_BYTES + #(args.name .. args.symbol .. uri) or 0
    local rent = rpc.call("getMinimumBalanceForRentExemption", { space + growth }, rpc.u64)
    local mint = proposal.new_account()
    local instructions = {
      solana.instruction(
        solana.SYSTEM_PROGRAM,
        "createAccount",
        { source = signer, newAccount = mint, lamports = rent, space = space, owner = program }
      ),
      solana.instruction(program, "initializeMint2", {
        mint = mint,
        decimals = args.decimals,
        mintAuthority = signer,
        freezeAuthority = args.freezable and signer or nil,
      }),
    }
    if has_metadata then
      local pointer = { mint = mint, authority = signer, metadataAddress = mint }
      table.insert(
        instructions,
        2,
        solana.instruction(program, "initializeMetadataPointer", pointer)
      )
      instructions[4] = solana.instruction(program, "initializeTokenMetadata", {
        metadata = mint,
        mint = mint,
        mintAuthority = signer,
        updateAuthority = signer,
        name = args.name,
        symbol = args.symbol,
        uri = uri,
      })
    end
    return { instructions = instructions, newAccounts = { mint } }
  end,
}
