local approval = require "approval"
local inbox = require "approval.inbox"
local output = require "output"
local platform = require "approval.platform"
local s = require "schema"

return {
  description = "Reject a pending request for approval, so that it never runs.",
  effect = "admin",
  critical = true,
  input = s.object {
    approvalId = inbox.approval_id,
    note = s.string():optional():describe "Why, for the requester. The platform stores no note",
  },
  output = output.object(output.APPROVAL),
  run = function(args, ctx)
    local id = args.approvalId
    if inbox.is_held_call(id) then
      return inbox.format_call(approval.reject(id, args.note))
    end
    return platform.format_decision(id, ctx.call("tx.reject", { txId = id }), "rejected")
  end,
}
