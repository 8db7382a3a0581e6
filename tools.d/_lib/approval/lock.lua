--- Locks in the store. The platform does not serialize a rejection with an approval or a retry.
local store = require "store"

local M = {}

local POLL_SECONDS = 0.2

--- Acquires `key` until the result is closed, or the call's deadline if the process dies.
---@param key string
---@param timeout_seconds number the maximum wait for another call to release `key`
---@return table? lock for a `<close>` variable; nil after the timeout
function M.try_acquire(key, timeout_seconds, ctx)
  local store_key, deadline = "lock:" .. key, ctx.now() + timeout_seconds
  while true do
    local now, is_acquired = ctx.now(), false
    local expires_at = math.ceil(now + ctx.remaining())
    store.update(store_key, function(current)
      is_acquired = not current or current < now
      return is_acquired and expires_at or current
    end, { ttl = 24 * 3600 })
    if is_acquired then
      local function release_lock()
        if ctx.now() < expires_at then
          pcall(store.delete, store_key)
        end
      end
      return setmetatable({}, { __close = release_lock })
    elseif now >= deadline then
      return nil
    end
    ctx.sleep(POLL_SECONDS)
  end
end

--- Fails the call because another call has the lock of transaction `tx_id`.
---@param tx_id string
function M.fail_in_progress(tx_id, ctx)
  local message = "Another call is approving, retrying or rejecting transaction %s, so it may be "
    .. "paid. This call changed nothing: check tx.get"
  ctx.fail(message:format(tx_id))
end

return M
