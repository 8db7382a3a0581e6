---@meta store
--- Durable values, shared by the tools of one group: `pay.send` and `pay.status` see the same keys.
--- A key is text of at most 512 bytes. A value is anything that JSON can hold, up to 1 MiB.
local store = {}

---@class store.Options
---@field ttl? number seconds until the value expires; without it, it never does

--- Returns the value, or nil if there is none.
---@param key string
---@return any
function store.get(key) end

--- Returns once the value is on disk.
---@param key string
---@param value any
---@param options? store.Options
function store.set(key, value, options) end

---@param key string
function store.delete(key) end

--- Changes a value with no other call's change lost. `fn` gets the present value, or nil, and
--- returns the new one, or nil to delete it. If it raises, nothing changes. It runs again when
--- another call got there first, so it may do no I/O.
---
--- ```lua
--- local count = store.update("visits", function(old) return (old or 0) + 1 end)
--- ```
---@param key string
---@param fn fun(old: any): any
---@param options? store.Options
---@return any new what `fn` returned
function store.update(key, fn, options) end

return store
