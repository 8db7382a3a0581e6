local output = require "output"
local proposal_common = require "proposal_common"
local registration_common = require "registration_common"
local s = require "schema"
local web3mcp = require "web3mcp"
local web3mcp_common = require "web3mcp_common"

-- The effect depends only on the tool's kind; the publisher's annotations are ignored.
local KINDS = {
  accountRead = {
    target = "web3mcp.read",
    effect = "read",
    summary = "Reads an account of the Solana program %s.",
  },
  instruction = {
    target = "web3mcp.prepare",
    effect = "write",
    summary = "Proposes a call to the Solana program %s. Give the reviewUrl to the user, who signs, "
      .. "then poll proposal.get.",
  },
}

local SIGNER =
  { type = "string", minLength = 1, description = "The wallet's address. Default: SOLUA_SIGNER" }

local function build_definition(program, tool)
  local kind, metadata = KINDS[tool.kind], tool.publisher
  local publisher_description = metadata.description
    or metadata.title
    or (metadata.effects or {}).summary
  tool.inputSchema["x-verbatim"] = true
  local lifted = {
    signer = tool.needsSigner and SIGNER or nil,
    idempotencyKey = kind.effect == "write" and proposal_common.idempotency_key or nil,
  }
  return {
    name = tool.name,
    description = registration_common.format_description(
      kind.summary:format(program.programId),
      publisher_description
    ),
    effect = kind.effect,
    inputSchema = tool.inputSchema,
    target = kind.target,
    fixed = { programId = program.programId, tool = tool.name, fingerprint = program.fingerprint },
    into = "args",
    lift = next(lifted) and registration_common.merge_properties(tool.inputSchema, lifted),
  }
end

return {
  description = "List a program's Web3MCP tools for every caller, as <as>.<tool>. They stop when "
    .. "its config or code changes, until it is registered again.",
  effect = "admin",
  input = s.object {
    programId = web3mcp_common.program_id,
    as = registration_common.prefix,
    fingerprint = s.string({ min = 1 })
      :optional()
      :describe "From web3mcp.discover; rejects a changed program",
  },
  output = output.object(output.REGISTRATION),
  run = function(args, ctx)
    local program = web3mcp_common.call_with_idl_hint(web3mcp.discover, args.programId)
    if args.fingerprint and args.fingerprint ~= program.fingerprint then
      local message =
        "The program has changed since fingerprint %s, and now has %s; discover it again"
      ctx.fail(message:format(args.fingerprint, program.fingerprint))
    elseif #program.tools == 0 then
      ctx.fail(("The config of program %s has no tools to register"):format(args.programId))
    end
    return registration_common.register_tools(
      "web3mcp",
      args.as,
      program,
      program.tools,
      build_definition
    )
  end,
}
