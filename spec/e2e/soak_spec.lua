-- The short form of scripts/soak.
local process = require "spec.support.process"
local suite_options = require "spec.support.suite_options"

local it_slow = suite_options.run_slow and it or pending

describe("the soak test", function()
  it("accounts for every write in 10,000 calls with reloads and upstream faults", function()
    local options = { inherit_env = true, timeout_s = 580 }
    local stdout = process.run({ "node", "scripts/soak_test/main.js", "10000" }, options)
    for _, outcome in ipairs {
      "write: ok",
      "write: upstream",
      "write: outcome_unknown",
      "disconnected before the response",
    } do
      assert.matches(outcome, stdout, 1, true)
    end
  end)
end)

describe("the model-based spending test on localnet", function()
  local function assert_invariants_hold(store)
    local command = { "node", "scripts/soak_test/spending/main.js", "1000", store }
    local stdout = process.run(command, { inherit_env = true, timeout_s = 280 })
    for _, event in ipairs {
      "payment call: awaiting approval",
      "payment call: duplicate",
      "payment call: forbidden",
      "payment call: outcome_unknown",
      "approval decision: ok",
      "replicas killed",
      "The spending test passed",
    } do
      assert.matches(event, stdout, 1, true)
    end
  end

  it("finds no violated invariant in 1,000 calls on SQLite", function()
    assert_invariants_hold "sqlite"
  end)

  it_slow("finds no violated invariant in 1,000 calls on Redis", function()
    assert_invariants_hold "redis"
  end)
end)
