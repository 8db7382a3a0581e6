-- Builds tools and tokens, and reads a server's log and metrics.
local assert = require "luassert"
local json = require "spec.support.json"
local loop = require "spec.support.loop"
local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

local M = {}

-- The source of a tool that accepts any arguments.
function M.create_tool(effect, body, fields)
  return ([[return {
  description = "For a spec.", effect = %q, input = { type = "object" }, %s
  run = function(args, ctx) %s end,
}]]):format(effect, fields or "", body)
end

-- Creates a token, waits until `server` accepts it, and returns its authorization header.
function M.create_token(server, name, role)
  local result = solua.run({ "token", "add", name, "--role", role }, { state = server.state })
  assert(result.code == 0, result.stderr)
  local headers = { authorization = "Bearer " .. result.stdout:match "%S+" }
  loop.wait_until(function()
    return server:get("/mcp/tools", headers).status == 200
  end)
  return headers
end

-- Every line of the log, each of which must be JSON.
function M.get_log_entries(server)
  local lines = {}
  for line in server:log():gmatch "([^\n]*)\n" do
    lines[#lines + 1] = json.decode(line)
  end
  return lines
end

-- Waits for the record of the call with this trace id.
function M.wait_for_call_log(server, trace_id)
  return loop.wait_until(function()
    for _, line in ipairs(M.get_log_entries(server)) do
      if line.traceId == trace_id and line.outcome then
        return line
      end
    end
  end, nil, "a log line for " .. trace_id)
end

-- The samples of /metrics, by name and labels.
function M.get_metrics(server, headers)
  local samples = {}
  for name, value in server:get("/metrics", headers).body:gmatch "\nsolua_([^\n]+) (%S+)%f[\n]" do
    samples[name] = tonumber(value)
  end
  return samples
end

-- Returns a loopback port that was bound and closed.
function M.find_free_port()
  local listener <close> = upstream.start()
  return listener.port
end

-- Returns the results of `transform` for each of `items`.
function M.map(items, transform)
  local results = {}
  for index, item in ipairs(items) do
    results[index] = transform(item)
  end
  return results
end

-- Asserts that `response` is a 503 of kind "busy" whose message matches `pattern`.
function M.assert_busy(response, pattern)
  assert.equal(503, response.status, response.body)
  assert.same({ "1", "busy" }, { response.headers["retry-after"], response.json.details.kind })
  assert.matches(pattern, response.json.error)
end

return M
