local journal = require "journal"
local journal_common = require "journal_common"
local output = require "output"
local s = require "schema"

local DAY_MS, DEFAULT_DAY_COUNT = journal_common.DAY_MS, 30

return {
  description = "Total the settled outflow, with fees and rent, by caller, asset and whole UTC day; "
    .. "below operator, only your own. Default: the last 30 days.",
  effect = "read",
  input = s.object {
    caller = journal_common.caller,
    since = journal_common.since,
    ["until"] = journal_common["until"],
  },
  output = output.object { firstDay = "string", lastDay = "string", totals = "object[]" },
  run = function(args, ctx)
    local since_ms, until_ms = journal_common.read_range(args, ctx)
    until_ms = until_ms or math.max(math.floor(ctx.now() * 1000), since_ms or 0) + 1
    since_ms = since_ms or math.max(until_ms - 1 - (DEFAULT_DAY_COUNT - 1) * DAY_MS, 0)
    local summary =
      journal.get_totals { caller = args.caller, sinceMs = since_ms, untilMs = until_ms }
    for _, total in ipairs(summary.totals) do
      (total --[[@as table]]).uiOutflow =
        journal_common.format_units(total.outflow, total.asset, total.decimals)
    end
    return summary
  end,
}
