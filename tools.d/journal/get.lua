local journal = require "journal"
local journal_common = require "journal_common"
local output = require "output"
local s = require "schema"

return {
  description = "Get one journal entry: the outcome of a write or payment, and what it spent.",
  effect = "read",
  input = s.object { id = s.string({ min = 1, max = 64 }):trim() },
  output = output.object {
    id = "string",
    time = "string",
    status = "string",
    uiAmount = "string",
  },
  run = function(args, ctx)
    local entry = journal.get(args.id) or ctx.fail(("You have no journal entry %s"):format(args.id))
    return journal_common.add_ui_amounts(entry)
  end,
}
