local anchor = require "anchor"
local output = require "output"
local proposal_common = require "proposal_common"
local registration_common = require "registration_common"
local s = require "schema"
local types = require "anchor.types"

local SUMMARY = "Proposes the instruction %s of the Solana program %s. Give the reviewUrl to the "
  .. "user, who signs, then poll proposal.get."

local function build_definition(program, name)
  local fixed = { programId = program.programId, fingerprint = program.fingerprint }
  fixed.instruction = name
  local described = anchor.describe(fixed)
  local properties, publisher_description =
    described.inputSchema.properties, described.publisher.description
  properties.accounts["x-verbatim"] = true
  return {
    name = name,
    description = registration_common.format_description(
      SUMMARY:format(name, program.programId),
      publisher_description
    ),
    effect = "write",
    inputSchema = properties.args,
    target = "anchor.prepare",
    fixed = fixed,
    into = "args",
    lift = registration_common.merge_properties(properties.args, {
      accounts = next(properties.accounts.properties) and properties.accounts,
      remainingAccounts = types.remaining_accounts,
      signer = types.signer,
      idempotencyKey = proposal_common.idempotency_key,
    }),
  }
end

return {
  description = "List chosen instructions of a program's Anchor IDL for every caller, as "
    .. "<as>.<instruction>. They stop when the IDL changes, until it is registered again.",
  effect = "admin",
  input = s.object {
    programId = types.program_id,
    as = registration_common.prefix,
    instructions = s.array(s.string(), { min = 1, max = 64 })
      :with({ uniqueItems = true })
      :describe "Names from anchor.describe",
    fingerprint = types.fingerprint,
  },
  output = output.object(output.REGISTRATION),
  run = function(args)
    local program = anchor.describe { programId = args.programId, fingerprint = args.fingerprint }
    return registration_common.register_tools(
      "anchor",
      args.as,
      program,
      args.instructions,
      build_definition
    )
  end,
}
