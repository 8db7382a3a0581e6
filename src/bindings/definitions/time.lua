---@meta time
--- RFC 3339 text, and the seconds since 1970 that `ctx.now()` returns.
local time = {}

--- Malformed text raises `invalid` (400), and `name` says which argument it was.
---@param text string As `2026-03-01T10:00:00Z` or `2026-03-01T12:00:00.5+02:00`
---@param name? string
---@return number seconds an integer unless `text` has a fraction
function time.parse(text, name) end

---@param seconds number
---@return string text in UTC, with milliseconds unless they are 0
function time.format(seconds) end

return time
