local gateway = require "gateway"
local lock = require "approval.lock"
local original = require "payment.original"
local records = require "approval.records"
local release = require "approval.release"
local s = require "schema"
local solana = require "solana"
local types = require "types"

-- A blockhash lasts about 60 seconds. The remainder is for signing and sending.
local MAX_BUILD_AGE_SECONDS = 30

-- The platform signs the bytes that it built when it held the transaction.
local function needs_rebuild(record, ctx)
  local built_at = (records.find_stage(record, "simulating") or {}).at
  local is_recent = records.is_within(built_at, MAX_BUILD_AGE_SECONDS, ctx)
  local is_prebuilt = records.is_prebuilt(record)
  -- A prebuilt transaction cannot be rebuilt, and SOLANA_RPC_URL may be on another cluster.
  if is_prebuilt and is_recent then
    return false
  elseif not is_prebuilt and not is_recent then
    return true
  end
  local ok, is_valid = pcall(function()
    local blockhash = records.get_blockhash(record)
    return not blockhash
      or solana.rpc("isBlockhashValid", { blockhash, { commitment = "confirmed" } }).value
  end)
  if ok then
    return not is_valid
  end
  return not is_recent
end

return {
  description = "Approve a transaction that policy holds for approval, and send it. Funds move. "
    .. "It is rebuilt first if its blockhash is old. If its agent is paused, or a policy or risk "
    .. "limit now forbids it, the error lists the reasons and it stays held.",
  effect = "admin",
  input = s.object {
    txId = types.path_id,
    override = types.optional_boolean:describe "Pay despite the reasons that an earlier call listed",
  },
  run = function(args, ctx)
    local id = { txId = args.txId }
    local _ <close> = lock.try_acquire(args.txId, 0, ctx) or lock.fail_in_progress(args.txId, ctx)
    local record = gateway.get("/transactions/{txId}", id)
    records.check_held(record)
    local _ <close> = release.lock_wallet(record.walletId, ctx)

    local held = record
    local retries = needs_rebuild(record, ctx)
    release.check_release(record, { retries = retries, override = args.override }, ctx)
    if retries then
      -- If policy no longer holds it, the retry itself sends it.
      record = original.resume_transaction("retry", held, ctx)
      if record.status == "confirmed" then
        return record
      end
      release.check_not_rejected(gateway.get("/transactions/{txId}", id), ctx)
    end
    record = original.resume_transaction("approve", held, ctx)
    -- The platform reports a queued approval as still awaiting one.
    if record.awaitingApproval then
      record.awaitingApproval, record.queued = nil, true
    end
    return record
  end,
}
