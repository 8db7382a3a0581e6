---@meta json

--- JSON with nothing changed on the way: every digit, `[]` against `{}`, and `null`.
local json = {}

--- A `null` inside an array or an object.
---@type userdata
json.null = nil

--- Raises unless `text` is strict JSON with no repeated key. A `null` at the top returns nil.
---@param text string
---@return any
function json.decode(text) end

--- Compact. An empty table is `{}`, unless it was decoded from `[]` or came from `json.array`.
---@param value any
---@return string
function json.encode(value) end

--- Marks a table as an array, so that it is written as `[]` when it is empty.
---@generic T: table
---@param list? T
---@return T
function json.array(list) end

--- Whether both are the same JSON value: `1.0` is `1`, members have no order, and `[]` is not `{}`.
---@param a any
---@param b any
---@return boolean
function json.equal(a, b) end

return json
