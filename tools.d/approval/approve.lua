local approval = require "approval"
local inbox = require "approval.inbox"
local output = require "output"
local platform = require "approval.platform"
local s = require "schema"
local types = require "types"

return {
  description = "Approve another caller's request, and run it once as that caller. Funds may move. "
    .. "Returns the approval with its result; if the run fails, so does this call.",
  effect = "admin",
  input = s.object {
    approvalId = inbox.approval_id,
    override = types.optional_boolean:describe "For a transaction of the platform: as in tx.approve",
  },
  output = output.object(output.APPROVAL),
  run = function(args, ctx)
    local id = args.approvalId
    if inbox.is_held_call(id) then
      if args.override then
        local message =
          "override applies only to a transaction that the platform holds, and approvalId %s is a held call"
        ctx.fail(message:format(id))
      end
      return inbox.format_call(approval.approve(id))
    end
    if platform.is_requester(platform.get_item(id, ctx), ctx) then
      ctx.forbid(ctx.caller.name .. " made this request, so another operator must approve it")
    end
    local record = ctx.call("tx.approve", { txId = id, override = args.override })
    return platform.format_decision(
      id,
      record,
      record.status == "confirmed" and "succeeded" or "running"
    )
  end,
}
