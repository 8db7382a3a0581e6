local output = require "output"
local registration = require "registration"
local registration_common = require "registration_common"
local s = require "schema"
local types = require "anchor.types"

return {
  description = "Remove the tools that anchor.register added, by as, programId or both.",
  effect = "admin",
  input = s.object {
    programId = types.program_id:optional(),
    as = registration_common.prefix:optional(),
  },
  output = output.object { removed = "object[]" },
  run = function(args)
    local match = { kind = "anchor", as = args.as, programId = args.programId }
    return { removed = registration.remove(match) }
  end,
}
