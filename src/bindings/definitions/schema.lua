---@meta schema

--- Builds JSON Schema. Each node is a plain table, so written-out schemas mix in freely.
local s = {}

--- No method changes its node: each returns a copy.
---@class solua.Schema
---@field [string] any
local Schema = {}

---@alias solua.SchemaLike solua.Schema|table|boolean

--- As a field of `s.object`, it may be omitted.
---@return solua.Schema
function Schema:optional() end

--- Words for the model that calls the tool.
---@param text string
---@return solua.Schema
function Schema:describe(text) end

--- Optional, and filled in with `value` when it is omitted.
---@param value any
---@return solua.Schema
function Schema:default(value) end

--- White space is taken off both ends, and a required string that is then empty is missing.
---@return solua.Schema
function Schema:trim() end

--- Accepts `null` too.
---@return solua.Schema
function Schema:nullable() end

--- Adds the fields of the object `other` to this object, replacing any of the same name.
---@param other solua.Schema|table
---@return solua.Schema
function Schema:extend(other) end

--- Adds or replaces any keywords: `s.array(item):with { uniqueItems = true }`.
---@param keywords table
---@return solua.Schema
function Schema:with(keywords) end

--- `min` and `max` count characters. `pattern` is a JavaScript regular expression, not Lua's kind.
---@param options? { min?: integer, max?: integer, pattern?: string, format?: string }
---@return solua.Schema
function s.string(options) end

---@param options? { min?: integer, max?: integer, format?: string }
---@return solua.Schema
function s.integer(options) end

--- `above` is a minimum that is exclusive.
---@param options? { min?: number, max?: number, above?: number, format?: string }
---@return solua.Schema
function s.number(options) end

---@return solua.Schema
function s.boolean() end

---@return solua.Schema
function s.any() end

---@param values any[]
---@return solua.Schema
function s.enum(values) end

---@param item solua.SchemaLike
---@param options? { min?: integer, max?: integer }
---@return solua.Schema
function s.array(item, options) end

--- An object with any names, whose values all fit `value`.
---@param value solua.SchemaLike
---@return solua.Schema
function s.map(value) end

---@param choices solua.SchemaLike[]
---@return solua.Schema
function s.any_of(choices) end

--- Each field is required unless it is marked. Other names are rejected unless it is `open`.
---@param fields? table<string, solua.SchemaLike?>
---@param options? { open?: boolean }
---@return solua.Schema
function s.object(fields, options) end

--- As `s.object`, and accepts other names.
---@param fields? table<string, solua.SchemaLike?>
---@return solua.Schema
function s.open_object(fields) end

--- A reference to `#/$defs/NAME`, for a recursive schema.
---@param name string
---@return solua.Schema
function s.ref(name) end

--- Returns `schema` with a member of `$defs` for each `s.ref` that it reaches.
---@param schema solua.Schema|table
---@param get_definition fun(name: string): solua.SchemaLike
---@return solua.Schema
function s.resolve(schema, get_definition) end

--- One of several objects, told apart by the member `key`:
--- `s.tagged("type", { limit = { max = s.integer() }, pause = {} })`.
---@param key string
---@param variants table<string, table> by tag: its fields, or an `s.object`
---@return solua.Schema
function s.tagged(key, variants) end

--- Checks a value, and converts nothing. Raises if the schema itself is wrong.
---@param schema solua.SchemaLike
---@param value any
---@return boolean valid
---@return string? message
function s.validate(schema, value) end

return s
