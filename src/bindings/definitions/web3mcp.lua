---@meta web3mcp
--- The tools that a Solana program publishes on the chain. Every function checks the program's
--- config first, and raises `invalid` if there is none or it fails validation.
local web3mcp = {}

---@class web3mcp.Tool
---@field name string
---@field kind "accountRead"|"instruction"
---@field needsSigner boolean
---@field inputSchema table
---@field publisher { title?: string, description?: string, annotations?: table, effects?: table }

---@class web3mcp.Program
---@field programId string
---@field cluster string
---@field fingerprint string changes with the config, and with each deployment
---@field version string of the protocol
---@field notice string
---@field publisher { name: string, version: string }
---@field tools web3mcp.Tool[]

---@class web3mcp.Request
---@field programId string
---@field tool string
---@field args? table never converted: a u64 is a string of digits, or an amount
---@field signer? string SOLUA_SIGNER if omitted
---@field fingerprint? string raises if the program's fingerprint differs
---@field idempotencyKey? string for `prepare` alone; as for `proposal.create`

---@param program_id string
---@return web3mcp.Program
function web3mcp.discover(program_id) end

--- Calls an `accountRead` tool.
---@param request web3mcp.Request
---@return { exists: boolean, address: string, account: string, data: any }
function web3mcp.read(request) end

--- Calls an `instruction` tool, and returns a proposal for the user to sign.
---@param request web3mcp.Request
---@return table
function web3mcp.prepare(request) end

return web3mcp
