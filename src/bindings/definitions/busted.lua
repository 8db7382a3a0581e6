---@meta
-- luacheck: ignore 111 121
-- The globals that busted gives a spec.

--- In a spec it also has luassert's checks, such as `assert.same(expected, actual)`.
---@class solua.Assert
---@field [string] any
---@overload fun(value: any, message?: any): any
assert = {}

---@param name string
---@param body? function
function describe(name, body) end

---@param name string
---@param body? function
function it(name, body) end

---@param name string
---@param body? function
function pending(name, body) end

---@param body function
function before_each(body) end

---@param body function
function after_each(body) end

---@param body function
function setup(body) end

---@param body function
function teardown(body) end

---@param body function
function finally(body) end
