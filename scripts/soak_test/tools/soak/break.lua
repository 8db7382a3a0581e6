local s = require "schema"

local FAILURE_MODES = {
  raise = function()
    error "deliberate error"
  end,
  spin = function()
    return ("a"):rep(5000):find ".-.-.-b"
  end,
  allocate = function()
    return ("a"):rep(1 << 30)
  end,
}

return {
  description = "Raises an error, or exceeds the CPU or memory limit.",
  effect = "read",
  input = s.object { mode = s.enum { "raise", "spin", "allocate" } },
  run = function(args)
    return FAILURE_MODES[args.mode]()
  end,
}
