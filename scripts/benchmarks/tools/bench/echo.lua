local s = require "schema"

return {
  description = "Validate a list of records, and return it through Lua.",
  effect = "read",
  input = s.object { items = s.array(s.object { id = s.integer(), note = s.string() }) },
  run = function(args)
    return args
  end,
}
