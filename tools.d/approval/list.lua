local approval = require "approval"
local inbox = require "approval.inbox"
local json = require "json"
local output = require "output"
local platform = require "approval.platform"
local s = require "schema"
local types = require "types"

return {
  description = "List what awaits an operator's approval: calls that solua holds, and transactions "
    .. "that the platform holds. Below operator, only your own. Amounts are in base units. The list "
    .. "is incomplete if it has errors or a nextCursor.",
  effect = "read",
  lowPriority = true,
  scope = "custom", -- below operator, only the caller's own requests
  input = s.object {
    cursor = s.string():optional():describe "The nextCursor of the previous page",
    skipGateway = types.optional_boolean:describe "Only holds made through solua, from its store",
  },
  output = output.object { approvals = "object[]", errors = "object[]", nextCursor = "string" },
  run = function(args, ctx)
    local page = { approvals = json.array(), errors = json.array() }
    for _, record in ipairs(args.cursor and {} or approval.list()) do
      table.insert(page.approvals, inbox.format_call(record))
    end
    if not args.skipGateway then
      platform.append_page(page, args.cursor, ctx)
    elseif not args.cursor then
      inbox.append_journal_holds(page)
    end
    table.sort(page.approvals, function(a, b)
      return (a.createdAt or "") < (b.createdAt or "")
    end)
    return page
  end,
}
