local helpers = require "spec.support.helpers"
local process = require "spec.support.process"
local shell = require "spec.support.shell"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local create_tool, wait_for_call_log = helpers.create_tool, helpers.wait_for_call_log

local KEY = "the-gateway-key-0123456789"
local TOOLS = {
  ["demo/read.lua"] = create_tool("read", "return 1"),
  ["demo/write.lua"] = create_tool("write", "return args"),
  ["demo/admin.lua"] = create_tool("admin", "return 1"),
  ["demo/outer.lua"] = create_tool("write", 'return ctx.call("demo.write", {})'),
  ["demo/reject.lua"] = create_tool("write", "ctx.fail(args.text)"),
  ["demo/crash.lua"] = create_tool("read", "error(args.text)"),
  ["demo/say.lua"] = create_tool("read", 'require("log").warn(args.text) return 1'),
}

describe("the log", function()
  local server, agent

  local function build_headers(credential, trace_id)
    return { authorization = credential.authorization, ["x-trace-id"] = trace_id }
  end

  lazy_setup(function()
    server = solua.serve { tools = TOOLS, env = { API_KEY = KEY } }
    agent = helpers.create_token(server, "trader", "agent")
  end)
  lazy_teardown(function()
    server:stop()
  end)

  it("records the tool, caller, role, outcome and digest of a write", function()
    server:call("demo.write", { a = 1 }, build_headers(agent, "a-write"))
    local line = wait_for_call_log(server, "a-write")
    local checksum = process.start({ "sha256sum", server.tools.path .. "/demo/write.lua" }):wait()
    assert.same(
      { "call", "demo.write", "trader", "agent", "ok", checksum.stdout:match "%x+" },
      { line.message, line.tool, line.caller, line.role, line.outcome, line.digest }
    )
    assert.matches("^%d+-%d+-%d+T[%d:.]+Z$", line.time)
  end)

  it("records an admin call, and a write that another tool makes", function()
    server:call("demo.admin", nil, { ["x-api-key"] = KEY, ["x-trace-id"] = "an-admin" })
    assert.equal("api-key", wait_for_call_log(server, "an-admin").caller)
    server:call("demo.outer", nil, build_headers(agent, "nested"))
    assert.equal("demo.write", wait_for_call_log(server, "nested").tool)
  end)

  it("omits a successful read", function()
    server:call("demo.read", nil, build_headers(agent, "a-read"))
    server:call("demo.write", nil, build_headers(agent, "after-the-read"))
    wait_for_call_log(server, "after-the-read")
    assert.not_matches("a-read", server:log(), 1, true)
  end)

  it("records the outcome of each kind of rejected request", function()
    server:call("demo.admin", nil, build_headers(agent, "role"))
    server:call("demo.none", nil, build_headers(agent, "name"))
    server:call("demo.read", nil, build_headers({ authorization = "Bearer wrong" }, "token"))
    server:get("/admin/tools", build_headers(agent, "route"))
    server:get("/metrics", build_headers({}, "metrics"))
    server:post("/mcp/call", "{", build_headers(agent, "body"))
    server:post("/mcp", "{", build_headers(agent, "message"))
    server:post("/review/" .. ("a"):rep(43) .. "/submit", "{}", build_headers({}, "link"))
    for trace_id, expected in pairs {
      role = { "demo.admin", "forbidden", "trader" },
      name = { "Unknown MCP tool: demo.none", "unknown_tool", "trader" },
      token = { "/mcp/call", "unauthorized" },
      route = { "/admin/tools", "forbidden", "trader" },
      metrics = { "/metrics", "unauthorized" },
      link = { "/review/*", "invalid" },
      body = { "/mcp/call", "invalid", "trader" },
      message = { "/mcp", "invalid", "trader" },
    } do
      local line = wait_for_call_log(server, trace_id)
      assert.same(expected, { line.tool or line.what or line.reason, line.outcome, line.caller })
    end
  end)

  it("contains no credential, argument, response body or review secret", function()
    local secret_segment = "Zq3vXk9-_mN2pR7tYw4LcB8dFh6JsA1e"
    server.gateway:on("*", { status = 400, body = { error = "bad SIGNED-BYTES " .. KEY } })
    server:call("demo.write", { transaction = "SIGNED-BYTES" }, agent)
    server:call("demo.reject", { text = "cannot read SIGNED-BYTES" }, agent)
    server:call("wallet.create", { label = "SIGNED-BYTES" }, agent)
    server:call("demo.say", { text = "open http://x/review/" .. secret_segment .. " now" }, agent)
    server:call("demo.crash", { text = "/review/" .. secret_segment }, agent)
    server:get("/review/" .. secret_segment, { origin = "http://elsewhere.test" })
    server:call(
      "demo.read",
      nil,
      build_headers({ authorization = "Bearer a-mistyped-token" }, "last")
    )
    wait_for_call_log(server, "last")
    for _, secret in ipairs { KEY, "SIGNED", secret_segment, "mistyped", agent.authorization:sub(8) } do
      assert.not_matches(secret, server:log(), 1, true)
    end
    assert.matches("/review/[redacted] now", server:log(), 1, true)
  end)

  it("escapes quotes, newlines and control characters in a caller's text", function()
    local text = '"}\n{"message":"forged","level":"\27[2J'
    server:call("demo.say", { text = text }, agent)
    server:call("demo.crash", { text = text }, build_headers(agent, 'a"b\\'))
    assert.equal("tool_error", wait_for_call_log(server, 'a"b\\').outcome)
    assert.matches("forged", server:log())
    for _, line in ipairs(helpers.get_log_entries(server)) do
      assert.not_equal("forged", line.message)
    end
    assert.not_matches("\27", server:log())
  end)

  it("forwards a traceparent upstream, unless it is malformed", function()
    local parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
    server.gateway:reset()
    server.gateway:on("*", upstream.ok(true))
    for _, header_value in ipairs { parent, parent .. "0" } do
      server:call(
        "protocol.list",
        nil,
        { authorization = agent.authorization, traceparent = header_value }
      )
    end
    assert.equal(parent, server.gateway.requests[1].headers.traceparent)
    assert.is_nil(server.gateway.requests[2].headers.traceparent)
  end)

  it("writes plain lines to a terminal, with control characters escaped", function()
    local state_directory <close> = temp.create_directory()
    local command = shell.quote { solua.binary, "call", "demo.say", "text=a\27[2Jb" }
    local env = {
      API_BASE_URL = server.gateway.url,
      SOLANA_RPC_URL = server.rpc.url,
      SOLUA_STATE = state_directory.path,
      SOLUA_TOOLS = server.tools.path,
    }
    local result = process.start({ "script", "-qc", command, "/dev/null" }, { env = env }):wait()
    assert.matches("%d%d:%d%d:%d%d \27%[33mwarn \27%[0m .*a\\u001b%[2Jb", result.stdout)
  end)
end)
