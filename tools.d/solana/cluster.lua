local output = require "output"
local rpc = require "solana.rpc"
local s = require "schema"
local solana = require "solana"

local EPOCH = rpc.open_object { absoluteSlot = rpc.u64, blockHeight = rpc.u64, epoch = rpc.u64 }

return {
  description = "Get the cluster that the solana tools use: mainnet (real money), devnet, testnet or "
    .. "localnet, with its slot and epoch, and the default signer if there is one.",
  effect = "read",
  output = output.object {
    cluster = "string",
    slot = "integer",
    epoch = "integer",
    signer = "string",
  },
  run = function(_, ctx)
    local name, genesis_hash = solana.cluster()
    local epoch, version = rpc.call_batch {
      { "getEpochInfo", { rpc.CONFIRMED }, EPOCH },
      { "getVersion", {}, rpc.open_object { ["solana-core"] = s.string() } },
    }
    return {
      cluster = name,
      genesisHash = genesis_hash,
      slot = epoch.absoluteSlot,
      blockHeight = epoch.blockHeight,
      epoch = epoch.epoch,
      version = version["solana-core"],
      signer = ctx.caller.grant.signer or solana.SIGNER,
    }
  end,
}
