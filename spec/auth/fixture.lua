-- What the specs of grants, freezes and the migration share.
local assert = require "luassert"
local helpers = require "spec.support.helpers"
local json = require "spec.support.json"
local loop = require "spec.support.loop"
local solua = require "spec.support.solua"

local M = {}

M.TOOLS = {
  ["demo/caller.lua"] = helpers.create_tool("read", "return ctx.caller"),
  ["demo/admin.lua"] = helpers.create_tool("admin", "return true"),
  -- With `wait`, a read precedes the write, so that a spec can hold the call.
  ["demo/write.lua"] = helpers.create_tool(
    "write",
    [[local gateway = require "gateway"
    if args.wait then gateway.get "/wait" end
    return (gateway.post "/write")]]
  ),
  ["demo/spend.lua"] = helpers.create_tool(
    "write",
    [[require("spending").reserve(args, ctx) return true]]
  ),
}

function M.split_arguments(line)
  local arguments = {}
  for argument in line:gmatch "%S+" do
    table.insert(arguments, argument)
  end
  return arguments
end

-- Returns functions that run command lines with `options`, those of solua.run.
function M.create_cli(options)
  local cli = {}

  function cli.start(line, overrides)
    return solua.start(
      M.split_arguments(line),
      setmetatable(overrides or {}, { __index = options })
    )
  end

  -- Asserts status 0, and returns the standard output and the standard error.
  function cli.run(line, overrides)
    local result = cli.start(line, overrides):wait()
    assert.equal(0, result.code, line .. "\n" .. result.stderr)
    return result.stdout, result.stderr
  end

  function cli.get_json(line, overrides)
    return json.decode((cli.run(line, overrides)))
  end

  -- Runs a command that prints a secret, and returns its authorization header.
  function cli.get_headers(line)
    return { authorization = "Bearer " .. cli.run(line):match "%S+" }
  end

  function cli.assert_rejected(line, expected)
    local result = cli.start(line):wait()
    assert.not_equal(0, result.code, line)
    assert.matches(expected, result.stdout .. result.stderr, 1, true)
  end

  return cli
end

-- Waits until demo.caller responds with `status`, and returns that response.
function M.wait_for_status(server, headers, status)
  return loop.wait_until(function()
    loop.sleep(0.02)
    local response = server:call("demo.caller", {}, headers)
    return response.status == status and response
  end, nil, "status " .. status)
end

return M
