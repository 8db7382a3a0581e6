---@meta log

--- The server's log. Each line carries the tool's name and the call's trace id; secrets are hidden.
local log = {}

---@param message any
---@param details? any Written as JSON
function log.debug(message, details) end

---@param message any
---@param details? any Written as JSON
function log.info(message, details) end

---@param message any
---@param details? any Written as JSON
function log.warn(message, details) end

---@param message any
---@param details? any Written as JSON
function log.error(message, details) end

return log
