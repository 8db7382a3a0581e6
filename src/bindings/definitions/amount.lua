---@meta amount

--- Token amounts, from 0 to 2^64-1 base units, with arithmetic that never wraps or rounds.
local amount = {}

--- It encodes as a string of digits. Compare with `<` and `<=`; `==` needs two amounts.
---@class solua.Amount
---@operator add(solua.AmountLike): solua.Amount
---@operator sub(solua.AmountLike): solua.Amount
---@operator mul(solua.AmountLike): solua.Amount
---@operator idiv(solua.AmountLike): solua.Amount
---@operator mod(solua.AmountLike): solua.Amount
---@operator concat(any): string
local Amount = {}

---@alias solua.AmountLike solua.Amount|integer|string

--- In whole tokens: `amount.of(1500000000):format(9)` is `"1.5"`.
---@param decimals integer
---@return string
function Amount:format(decimals) end

--- For an API that wants a JSON number. Raises past 2^63-1.
---@return integer
function Amount:integer() end

--- From base units. A float is rejected.
---@param units solua.AmountLike
---@return solua.Amount
function amount.of(units) end

--- From whole tokens: `amount.parse("1.5", 9)`. Too many decimal places raise `invalid`.
---@param text string|number a float is read by its shortest digits
---@param decimals integer
---@return solua.Amount
function amount.parse(text, decimals) end

return amount
