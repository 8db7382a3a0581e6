local process = require "spec.support.process"
local suite_options = require "spec.support.suite_options"

local it_slow = suite_options.run_slow and it or pending

describe("scripts/fuzz", function()
  it_slow("finds no crash in 2 s of each target", function()
    local options = { inherit_env = true, timeout_s = 580 }
    local stdout = process.run({ "scripts/fuzz", "--seconds", "2" }, options)
    assert.matches("\nok +fuzz json: [1-9]%d* runs", "\n" .. stdout)
  end)
end)
