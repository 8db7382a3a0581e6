-- Concurrent large requests or responses cannot exhaust memory: those over the limit are rejected.
local client = require "spec.support.client"
local helpers = require "spec.support.helpers"
local json = require "spec.support.json"
local mcp = require "spec.support.mcp"
local solua = require "spec.support.solua"
local suite_options = require "spec.support.suite_options"
local upstream = require "spec.support.upstream"

local MIB = 1 << 20
local MEMORY_LIMIT, CLIENT_COUNT = 32 * MIB, 32
local MAX_REJECTION_BYTES = 600
local JSONRPC_INTERNAL_ERROR = -32603
local LARGE_OBJECT = json.raw(('{"text":"%s"}'):format(("x"):rep(2 * MIB)))
local TOOLS = {
  ["demo/echo.lua"] = helpers.create_tool("read", "ctx.sleep(0.05) return args"),
  ["demo/relay.lua"] = helpers.create_tool("read", 'return require("gateway").get "/large"'),
  ["demo/tables.lua"] = helpers.create_tool(
    "read",
    "local all = {} for n = 1, 40000 do all[n] = {} end ctx.sleep(0.05) return #all"
  ),
  ["demo/fail.lua"] = helpers.create_tool(
    "read",
    'error { kind = "upstream", message = "Expected", data = ("x"):rep(2 << 20) }'
  ),
}

local function build_array(item, count)
  return json.raw("[" .. json.encode(item):rep(count, ",") .. "]")
end

local function get_peak_rss(server)
  local file <close> = assert(io.open("/proc/" .. server.pid .. "/status"))
  return 1024 * tonumber(file:read("a"):match "VmHWM:%s+(%d+)")
end

-- Whether `response`, or the last message of a batch, is a rejection for lack of memory.
local function is_rejection(response)
  if response.body:sub(1, 1) == "[" then
    local last_message = response.body:sub(-MAX_REJECTION_BYTES):match '.*({"jsonrpc".*)%]$'
    return last_message ~= nil and json.decode(last_message).error.code == JSONRPC_INTERNAL_ERROR
  elseif #response.body > MAX_REJECTION_BYTES then
    return false
  end
  local body = response.json
  if type(body.error) == "table" then
    return response.status == 503 and body.error.code == JSONRPC_INTERNAL_ERROR
  end
  local details = (body.result and body.result.structuredContent or body).details
  return details ~= nil and details.kind == "busy"
end

local WORKLOADS = {
  { "2 MiB requests over REST", "/mcp/call", { tool = "demo.echo", args = LARGE_OBJECT } },
  { "2 MiB requests over MCP", "/mcp", mcp.build_call("demo.echo", LARGE_OBJECT) },
  {
    "requests of 30,000 values",
    "/mcp",
    mcp.build_call("demo.echo", { list = build_array({}, 30000) }),
  },
  { "2 MiB responses over REST", "/mcp/call", { tool = "protocol.list" } },
  { "2 MiB responses over MCP", "/mcp", mcp.build_call "protocol.list" },
  { "2 MiB responses through Lua", "/mcp", mcp.build_call "demo.relay" },
  { "Lua states of 40,000 tables", "/mcp/call", { tool = "demo.tables" } },
  { "errors with 2 MiB of data", "/mcp", mcp.build_call "demo.fail" },
  { "batches of 60 messages", "/mcp", build_array(mcp.build_request "tools/list", 60) },
}

describe("SOLUA_MEMORY_BYTES", function()
  for _, workload in ipairs(WORKLOADS) do
    local label, path, body = table.unpack(workload)
    it("bounds peak RSS under concurrent " .. label .. ", and each succeeds or is busy", function()
      local env = { SOLUA_MEMORY_BYTES = MEMORY_LIMIT, SOLUA_MAX_RESULT_BYTES = 0 }
      local server <close> = solua.serve { env = env, tools = TOOLS }
      server.gateway:on("*", { body = json.encode(upstream.ok(LARGE_OBJECT).body) })
      local idle_rss = get_peak_rss(server)
      local request = { path = path, body = json.encode(body) }
      local connections, responses = {}, {}
      for index = 1, CLIENT_COUNT do
        connections[index] = client.start(server.port, request)
      end
      for index = 1, 2 * CLIENT_COUNT do
        responses[index] = assert(connections[index]:await(120))
        if index <= CLIENT_COUNT then
          table.insert(connections, client.start(server.port, request))
        end
      end
      -- A sanitizer replaces the allocator.
      if not suite_options.has_sanitizer then
        local growth = get_peak_rss(server) - idle_rss
        assert.is_true(growth < 2 * MEMORY_LIMIT + CLIENT_COUNT * MIB, growth)
      end

      -- The last client may receive its response before the server has released the memory.
      local expected
      for _ = 1, 6 do
        expected = server:request(request)
        if not is_rejection(expected) then
          break
        end
      end
      assert.is_false(is_rejection(expected))
      for _, response in ipairs(responses) do
        assert.is_true(
          response.body == expected.body or is_rejection(response),
          response.body:sub(-MAX_REJECTION_BYTES)
        )
      end
    end)
  end
end)
