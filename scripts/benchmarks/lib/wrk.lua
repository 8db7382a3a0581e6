-- The wrk script of load.js. Arguments: the expected response length, the marker, the POST body,
-- a number in the body to replace by a counter (or ""), and the counter's first value.
-- The callbacks and counters are globals, because wrk looks them up by name.
-- luacheck: globals wrk setup init request response done mismatch_count first_mismatch
---@diagnostic disable: lowercase-global, undefined-global

local worker, expected_length, marker

function setup(thread)
  worker = thread
end

function init(args)
  expected_length, marker, mismatch_count = tonumber(args[1]), args[2], 0
  if args[3] ~= "" then
    wrk.method, wrk.body = "POST", args[3]
  end
  if args[4] ~= "" then
    local counter = tonumber(args[5])
    function request()
      counter = counter + 1
      return wrk.format(nil, nil, nil, (args[3]:gsub(args[4], ("%d"):format(counter - 1), 1)))
    end
  end
end

function response(status, _, body)
  if status >= 300 or #body ~= expected_length or not body:find(marker, 1, true) then
    mismatch_count = mismatch_count + 1
    first_mismatch = first_mismatch or status .. " " .. body:sub(1, 500)
  end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = worker:get "mismatch_count"
    + errors.connect
    + errors.read
    + errors.write
    + errors.timeout
  local template = 'summary {"calls":%d,"failed":%d,"micros":%d,"p99":%d}'
  print(template:format(summary.requests, failed, summary.duration, latency:percentile(99)))
  print(worker:get "first_mismatch" or "")
end
