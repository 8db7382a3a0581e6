--- The schema of a policy's rules.
local s = require "schema"
local types = require "types"

local lamports, bps = types.non_negative_integer:optional(), types.bps:optional()
local addresses = s.array(types.address, { min = 1 })
local hour = s.integer { min = 0, max = 23 }

local rule = s.tagged("type", {
  spending_limit = {
    maxLamportsPerTx = lamports,
    maxLamportsPerDay = lamports,
    requireApprovalAboveLamports = lamports:describe "At or above this, approval is required",
  },
  address_allowlist = { addresses = addresses },
  address_blocklist = { addresses = addresses },
  program_allowlist = { programIds = addresses },
  token_allowlist = { mints = addresses },
  protocol_allowlist = { protocols = s.array(types.name, { min = 1 }) },
  rate_limit = { maxTx = types.positive_integer, windowSeconds = types.positive_integer },
  time_window = { startHourUtc = hour, endHourUtc = hour:describe "Inclusive; may wrap midnight" },
  max_slippage = { maxBps = types.bps },
  protocol_risk = {
    protocol = types.name,
    maxSlippageBps = bps,
    maxPoolConcentrationBps = bps,
    allowedPools = s.array(types.name):optional(),
    allowedPrograms = s.array(types.address):optional(),
    oracleDeviationBps = bps,
  },
  portfolio_risk = {
    maxDrawdownLamports = lamports,
    maxDailyLossLamports = lamports,
    maxExposureBpsPerToken = bps,
    maxExposureBpsPerProtocol = bps,
  },
})

return s.array(rule)
