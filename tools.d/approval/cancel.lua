local approval = require "approval"
local inbox = require "approval.inbox"
local output = require "output"
local platform = require "approval.platform"
local s = require "schema"

return {
  description = "Withdraw your own pending request for approval, so that it never runs.",
  effect = "write",
  scope = "custom", -- below operator, only the caller's own requests
  input = s.object { approvalId = inbox.approval_id },
  output = output.object(output.APPROVAL),
  run = function(args, ctx)
    local id = args.approvalId
    if inbox.is_held_call(id) then
      return inbox.format_call(approval.cancel(id))
    end
    if not platform.is_requester(platform.get_item(id, ctx), ctx) then
      ctx.forbid(("Only its requester can cancel approval %s; use approval.reject"):format(id))
    end
    return platform.format_decision(id, ctx.call("tx.reject", { txId = id }), "cancelled")
  end,
}
