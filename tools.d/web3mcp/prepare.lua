local output = require "output"
local proposal_common = require "proposal_common"
local web3mcp = require "web3mcp"
local web3mcp_common = require "web3mcp_common"

return {
  description = "Prepare and simulate a program's Web3MCP tool of kind instruction. Nothing is "
    .. "sent: it returns a proposal. Give its reviewUrl to the user, who signs with their own "
    .. "wallet, then poll proposal.get.",
  effect = "write",
  input = web3mcp_common.build_input_schema(
    "The wallet that will sign and pay. Default: the server's SOLUA_SIGNER",
    proposal_common.idempotency_key
  ),
  output = output.object(output.PROPOSAL),
  run = function(args)
    return web3mcp_common.call_with_idl_hint(web3mcp.prepare, args)
  end,
}
