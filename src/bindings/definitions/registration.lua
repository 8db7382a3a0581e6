---@meta registration
--- Lists a program's tools for every caller, as `<as>.<name>`. Registrations live in the store and
--- belong to the cluster. Only a tool whose effect is `admin` may add or remove one.
local registration = {}

---@class registration.Tool
---@field name string
---@field description string safe to show, with any claim of the publisher's marked as one
---@field effect "read"|"write"
---@field inputSchema table
---@field target string the tool that does the work, under the caller's own role
---@field fixed table the target's arguments that no caller can set
---@field into? string the target's argument that holds the caller's arguments
---@field lift? table<string, string> those kept out of `into`: the caller's name, then the target's

---@class registration.Registration
---@field as string
---@field kind string
---@field programId string
---@field fingerprint string
---@field tools registration.Tool[]

---@class registration.Summary
---@field as string
---@field kind string
---@field programId string
---@field fingerprint string
---@field cluster string
---@field registeredAt string
---@field registeredBy string
---@field tools string[]

--- Registers a program, or the same program again. Raises if the name is taken.
---@param program registration.Registration
---@return registration.Summary
function registration.add(program) end

--- Removes those that match. Raises if there is none.
---@param match { kind?: string, as?: string, programId?: string }
---@return registration.Summary[]
function registration.remove(match) end

---@param kind? string
---@return registration.Summary[]
function registration.list(kind) end

return registration
