--- The input schemas of the swap, staking and lending tools.
local s = require "schema"
local types = require "types"

local M = {}

M.swap = s.object {
  protocol = types.name:describe "jupiter, orca or raydium",
  inputMint = types.name,
  outputMint = types.name,
  amount = types.base_units,
  walletAddress = types.address,
  slippageBps = types.bps:optional():describe "Default 50",
}

M.staking = s.object {
  protocol = types.name:describe "marinade",
  walletAddress = types.address,
  amount = types.base_units,
  validator = types.name:optional():describe "No effect: marinade chooses the validators",
}

M.lending = s.object {
  protocol = types.name:describe "solend",
  walletAddress = types.address,
  mint = types.name,
  amount = types.base_units,
}

return M
