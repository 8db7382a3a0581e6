local output = require "output"
local s = require "schema"
local solana = require "solana"
local types = require "solana.types"

local SEED_SCHEMA = s.object {
  type = s.enum { "utf8", "pubkey", "hex", "u8", "u16", "u32", "u64" },
  value = s.any_of { s.string(), s.integer() },
}

return {
  description = "Derive a program-derived address (PDA) and its bump. Accepts up to 15 seeds of "
    .. "up to 32 bytes each, without the bump. Integers are little-endian.",
  effect = "read",
  input = s.object { programId = types.address, seeds = s.array(SEED_SCHEMA, { max = 15 }) },
  output = output.object { address = "string", bump = "integer" },
  run = function(args)
    local seeds = {}
    for index, seed in ipairs(args.seeds) do
      seeds[index] = types.read_seed(seed, ("seeds[%d].value"):format(index - 1))
    end
    local address, bump = solana.pda(args.programId, seeds)
    return { address = address, bump = bump }
  end,
}
