-- Tools that need approval, and the steps that specs about approvals share.
local assert = require "luassert"
local helpers = require "spec.support.helpers"
local loop = require "spec.support.loop"
local solua = require "spec.support.solua"

local M = {}

local SEND = [[return (require("gateway").post("/send", { to = args.to, by = ctx.caller.name }))]]
local REQUIRE =
  [[require("approval").require { reason = args.reason or "Large", details = args.details } ]]

local function create_write_tool(body, fields)
  return helpers.create_tool("write", body, fields)
end

M.TOOLS = {
  ["always.lua"] = create_write_tool(SEND, "approval = true,"),
  ["large.lua"] = create_write_tool(
    SEND,
    [[approval = function(args) return args.size > 10 and "Over 10" end,]]
  ),
  ["route.lua"] = [[return { description = "For a spec.", approval = true,
    input = { type = "object" }, run = require("gateway").route "POST /send" }]],
  ["typed.lua"] = create_write_tool(
    SEND,
    [[approval = true, output = { type = "object", required = { "sent" } },]]
  ),
  ["secret.lua"] = helpers.create_tool("read", "return { value = 42 }", "approval = true,"),
  ["primitive.lua"] = create_write_tool(REQUIRE .. SEND),
  ["caught.lua"] = create_write_tool("pcall(function() " .. REQUIRE .. " end) " .. SEND),
  ["late.lua"] = create_write_tool([[require("gateway").post "/send" ]] .. REQUIRE),
  ["outer.lua"] = create_write_tool([[pcall(ctx.call, "always", args) ]] .. SEND),
  ["outer_held.lua"] = create_write_tool([[return ctx.call("always", args)]], "approval = true,"),
  ["outer_late.lua"] = create_write_tool(
    [[require("gateway").post "/send" return ctx.call("always", args)]]
  ),
  ["quoted.lua"] = create_write_tool(
    [[args.details = { amount = require("gateway").get "/quote" } ]] .. REQUIRE .. SEND
  ),
  ["slow.lua"] = create_write_tool(
    [[require("gateway").get "/quote" ]] .. SEND,
    "approval = true,"
  ),
  ["pay.lua"] = create_write_tool(
    [[require("spending").reserve({ asset = "SOL", amount = args.lamports, recipient = args.to }, ctx) ]]
      .. SEND
  ),
  ["modular.lua"] = create_write_tool([[return require("outer_module")]], "approval = true,"),
  ["_lib/outer_module.lua"] = [[return require "inner_module"]],
  ["_lib/inner_module.lua"] = "return { version = 1 }",
}

-- Runs a command on the state of `server`, and returns its output.
function M.run_command(server, ...)
  local result = solua.run({ ... }, { state = server.state, env = server.command_env })
  assert.equal(0, result.code, result.stderr)
  return result.stdout
end

-- Creates a token with the options `...`, and returns its headers once `server` accepts it.
function M.create_token(server, name, role, ...)
  local secret = M.run_command(server, "token", "add", name, "--role", role, ...):match "%S+"
  local headers = { authorization = "Bearer " .. secret }
  loop.wait_until(function()
    return server:get("/mcp/tools", headers).status == 200
  end)
  return headers
end

-- Asserts that the call succeeds, and returns its result.
function M.get_result(server, tool, args, headers)
  local response = server:call(tool, args, headers)
  assert.equal(200, response.status, response.body)
  return response.json.data
end

-- Asserts that the call is held, and returns {approvalId}.
function M.hold_call(server, tool, args, headers)
  local result = M.get_result(server, tool, args, headers)
  assert.is_true(result.awaitingApproval)
  assert.matches("^%d+%-.*Z$", result.expiresAt)
  return { approvalId = result.approvalId }
end

return M
