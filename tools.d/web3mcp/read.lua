local output = require "output"
local web3mcp = require "web3mcp"
local web3mcp_common = require "web3mcp_common"

return {
  description = "Read an account through a program's Web3MCP tool of kind accountRead. Returns "
    .. "exists, address, account (its type) and data, where a u64 is a string.",
  effect = "read",
  input = web3mcp_common.build_input_schema "A wallet's address, if the tool has needsSigner",
  output = output.object { exists = "boolean", address = "string" },
  run = function(args)
    return web3mcp_common.call_with_idl_hint(web3mcp.read, args)
  end,
}
