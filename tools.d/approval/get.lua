local approval = require "approval"
local inbox = require "approval.inbox"
local output = require "output"
local platform = require "approval.platform"
local s = require "schema"

return {
  description = "Get the status of an approval and, once it has run, its result or error. Poll this "
    .. "after a call returns awaitingApproval; do not repeat the call.",
  effect = "read",
  scope = "custom", -- below operator, only the caller's own requests
  input = s.object { approvalId = inbox.approval_id },
  output = output.object(output.APPROVAL),
  run = function(args, ctx)
    local id = args.approvalId
    if inbox.is_held_call(id) then
      return inbox.format_call(approval.get(id) or inbox.fail_not_found(id, ctx))
    end
    return platform.get_item(id, ctx, true)
  end,
}
