local process = require "spec.support.process"
local solua = require "spec.support.solua"
local suite_options = require "spec.support.suite_options"

local CALL_COUNT = 3000

local function pick(items)
  return items[math.random(#items)]
end

-- Returns the seconds between two calls: mostly 0, and sometimes near the window's length.
local function generate_interval()
  return pick { 0, 0, 0, 0, 0, 0, pick { 1, 1, 1, pick { 2, 5, pick { 59, 60, 61, 9999 } } } }
end

describe("the rate limiter", function()
  for _, limit in ipairs { 1, 2, 7, 120 } do
    it(
      ("allows %d calls in any minute, and returns the wait for each excess call"):format(limit),
      function()
        math.randomseed(suite_options.seed, limit)
        local command = { solua.build_directory .. "/drivers/rate", limit }
        local now, allowed_times, expected_waits = 0, {}, {}
        for index = 1, CALL_COUNT do
          now = now + generate_interval()
          table.insert(command, now)
          local oldest_time = allowed_times[#allowed_times - limit + 1]
          expected_waits[index] = oldest_time and math.max(0, oldest_time + 61 - now) or 0
          if expected_waits[index] == 0 then
            table.insert(allowed_times, now)
          end
        end
        local waits = {}
        for line in process.run(command):gmatch "[^\n]+" do
          table.insert(waits, tonumber(line))
        end
        assert.same(expected_waits, waits)
        assert.is_true(#allowed_times > limit and #allowed_times < CALL_COUNT)
      end
    )
  end
end)
