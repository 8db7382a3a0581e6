local output = require "output"
local registration = require "registration"
local registration_common = require "registration_common"
local s = require "schema"
local web3mcp_common = require "web3mcp_common"

return {
  description = "Remove a registered program's tools. Select it by as, programId or both.",
  effect = "admin",
  input = s.object {
    programId = web3mcp_common.program_id:optional(),
    as = registration_common.prefix:optional(),
  },
  output = output.object { removed = "object[]" },
  run = function(args)
    local match = { kind = "web3mcp", as = args.as, programId = args.programId }
    return { removed = registration.remove(match) }
  end,
}
