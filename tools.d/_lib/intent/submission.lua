--- The steps that tx.create and agent.execute share before they send a transaction.
local policy_coverage = require "intent.policy_coverage"
local required_fields = require "intent.required_fields"
local semantics = require "intent.semantics"
local validation = require "intent.validation"

local M = {}

--- Checks `args` for the caller's role, and adds the members that the platform needs to
--- `args.intent`.
---@param args table the arguments of tx.create or agent.execute
function M.prepare(args, ctx)
  validation.check(args, ctx)
  policy_coverage.check(args, ctx)
  if not validation.is_prebuilt(args) then
    required_fields.check(args, ctx)
  end
  policy_coverage.check_allowlists(args, ctx)
  semantics.add_escrow_index_members(args)
end

return M
