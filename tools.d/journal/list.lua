local journal = require "journal"
local journal_common = require "journal_common"
local output = require "output"
local s = require "schema"

local filter = s.string({ min = 1 }):optional()

return {
  description = "List recorded writes and payments, newest first; below operator, only your own. "
    .. "Continue while there is a nextCursor, even after an empty page.",
  effect = "read",
  input = s.object {
    caller = journal_common.caller,
    tool = filter,
    status = s.enum({ "pending", "awaiting_approval", "succeeded", "failed", "outcome_unknown" })
      :optional(),
    walletId = filter,
    since = journal_common.since,
    ["until"] = journal_common["until"],
    cursor = s.string({ pattern = "^[0-9a-f]{32}$" }):optional():describe "The last nextCursor",
    limit = s.integer({ min = 1, max = 200 }):default(20),
  },
  output = output.object { entries = "object[]", nextCursor = "string" },
  run = function(args, ctx)
    args.sinceMs, args.untilMs = journal_common.read_range(args, ctx)
    args.since, args["until"] = nil, nil
    local page = journal.list(args)
    for _, entry in ipairs(page.entries) do
      journal_common.add_ui_amounts(entry)
    end
    return page
  end,
}
