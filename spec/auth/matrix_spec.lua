-- Every role, filter, tool and front end: an unlisted tool cannot be called, and sends nothing
-- upstream. The expected lists are computed here, from the manual's rules.
local helpers = require "spec.support.helpers"
local json = require "spec.support.json"
local mcp = require "spec.support.mcp"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local ALLOWED_EFFECTS = {
  reader = { read = true },
  agent = { read = true, write = true },
  operator = { read = true, write = true, admin = true },
}
local ADMIN_TOOL_PATTERNS = {
  "^gateway%.request$",
  "^tx%.approve$",
  "^approval%.approve$",
  "^approval%.reject$",
  "^wallet%.sign_",
  "^policy%.create$",
  "^policy%.update$",
  "^policy%.migrate$",
  "^policy%.evaluate$",
  "^risk%.set_",
  "^treasury%.",
  "^strategy%.backtest$",
  "%.register$",
  "%.unregister$",
  "^agent%.create$",
  "^agent%.capabilities_update$",
  "^agent%.manifest_issue$",
  "^agent%.start$",
  "^agent%.stop$",
  "^agent%.resume$",
}

local function matches_any(text, patterns)
  for _, pattern in ipairs(patterns) do
    if text:find(pattern) then
      return true
    end
  end
  return false
end

local ID = "a0000000-0000-4000-8000-000000000001"
local PAYING_TOOLS = { "tx.create", "tx.retry", "agent.execute" }
local PLATFORM_WRITES = { "agent.pause", "tx.reject", "strategy.paper_execute", "wallet.create" }

local function create_set(...)
  local set = {}
  for _, names in ipairs { ... } do
    for _, name in ipairs(names) do
      set[name] = true
    end
  end
  return set
end

-- `flags` start with the role. `allows(tool)` is the filter, if any. `unusable` has the tools that
-- its grant rules out.
local CALLERS = {
  { flags = { "--role", "operator" } },
  { flags = { "--role", "agent", "--any-wallet", "--unlimited" } },
  { flags = { "--role", "agent" }, unusable = create_set(PAYING_TOOLS, PLATFORM_WRITES) },
  {
    flags = { "--role", "agent", "--wallet", ID },
    unusable = create_set(PAYING_TOOLS, { "wallet.create", "audit.metrics" }),
  },
  {
    flags = { "--role", "agent", "--agent", ID, "--limit", "SOL=1/day" },
    unusable = create_set { "tx.create", "tx.retry", "wallet.create", "audit.metrics" },
  },
  { flags = { "--role", "reader" } },
  {
    flags = { "--role", "operator", "--read-only" },
    filters_nested_calls = true,
    allows = function(tool)
      return tool.effect == "read"
    end,
  },
  {
    flags = { "--role", "operator", "--only", "tx.*,wallet_get,gate*,probe.*" },
    allows = function(tool)
      return matches_any(tool.name, { "^tx%.", "^probe%.", "^wallet%.get$" })
    end,
  },
  {
    flags = { "--role", "agent", "--any-wallet", "--unlimited", "--exclude", "wallet.*" },
    allows = function(tool)
      return not matches_any(tool.name, { "^wallet%.", "^gateway%.request$" })
    end,
  },
}

local function is_allowed(caller, tool, is_nested)
  local is_filtered = caller.allows and (not is_nested or caller.filters_nested_calls)
  return ALLOWED_EFFECTS[caller.flags[2]][tool.effect]
    and not (caller.unusable or {})[tool.name]
    and (not is_filtered or caller.allows(tool))
end

local function flatten_name(name)
  return (name:gsub("%.", "_"))
end

local function get_sorted_names(tools)
  local names = helpers.map(tools, function(tool)
    return flatten_name(tool.name)
  end)
  table.sort(names)
  return names
end

-- Returns a value that most schemas accept, so that an authorized call would reach the upstream.
local function build_example(schema)
  local type_name = type(schema.type) == "table" and schema.type[1] or schema.type
  if schema.enum then
    return schema.enum[1]
  elseif schema.const ~= nil then
    return schema.const
  elseif type_name == "object" then
    local object = {}
    for _, name in ipairs(schema.required or {}) do
      object[name] = build_example((schema.properties or {})[name] or {})
    end
    object.signer = (schema.properties or {}).signer and build_example {}
    return object
  elseif schema.anyOf then
    return build_example(schema.anyOf[#schema.anyOf])
  elseif type_name == "array" then
    return { build_example(schema.items or {}) }
  end
  return ({ integer = schema.minimum or 1, number = 1, boolean = true })[type_name] or ("1"):rep(32)
end

-- A front end is {list_tools, invokers, read_invoker, is_nested}. An invoker takes a tool's name
-- and arguments, and returns the error's kind, or nil on success.
local function create_mcp_front_end(send_request, is_compact)
  local function invoke(name, args)
    local result = send_request(mcp.build_call(name, args)).result
    return result.isError and result._meta["solua/errorKind"] or nil
  end
  if not is_compact then
    return {
      list_tools = function()
        return send_request(mcp.build_request "tools/list").result.tools
      end,
      invokers = {
        invoke,
        function(name, args)
          return invoke(flatten_name(name), args)
        end,
      },
    }
  end
  return {
    list_tools = function()
      return send_request(mcp.build_call("search_tools", {})).result.structuredContent.tools
    end,
    invokers = {
      function(name, args)
        return invoke("call_write_tool", { name = name, arguments = args })
      end,
      function(name)
        return invoke("describe_tool", { name = name })
      end,
    },
    read_invoker = function(name, args)
      return invoke("call_read_tool", { name = name, arguments = args })
    end,
  }
end

describe("authorization", function()
  local options, server, tools, mock

  setup(function()
    mock = upstream.start():on("*", { status = 400, body = "{}" })
    mock:on("GET /api/v1/wallets/" .. ID, upstream.ok { id = ID })
    mock:on("GET /api/v1/agents", upstream.ok { { id = ID, walletId = ID } })
    mock:on("GET /api/v1/agents/" .. ID, upstream.ok { id = ID, walletId = ID })
    local relay = helpers.create_tool("read", "return ctx.call(args.tool, args.args)")
    options = {
      gateway = mock,
      rpc = mock,
      env = { API_KEY = "a-private-key" }, -- the public key implies a grant on stdio
      tools = temp.create_directory { ["probe/relay.lua"] = relay },
      state = temp.create_directory(),
    }
    for index, caller in ipairs(CALLERS) do
      local result =
        solua.run({ "token", "add", "caller-" .. index, table.unpack(caller.flags) }, options)
      caller.headers = { authorization = "Bearer " .. result.stdout:match "%S+" }
    end
    server = solua.serve(options)
    tools = json.decode(solua.run({ "list", "--json" }, options).stdout)
  end)

  teardown(function()
    server:stop()
    mock:stop()
  end)

  local function call_over_rest(caller, name, args)
    local response = server:call(name, args, caller.headers)
    local kind = response.json.details and response.json.details.kind
    assert.equal(response.status == 403, kind == "forbidden")
    return kind
  end

  local function open_rest(caller)
    return {
      list_tools = function()
        return server:get("/mcp/tools", caller.headers).json.data
      end,
      invokers = {
        function(name, args)
          return call_over_rest(caller, name, args)
        end,
        function(name, args)
          return call_over_rest(caller, flatten_name(name), args)
        end,
      },
    }
  end

  local function open_nested(caller)
    local function invoke(name, args)
      return call_over_rest(caller, "probe.relay", { tool = name, args = args })
    end
    return { is_nested = true, invokers = { invoke } }
  end

  local function open_http(caller, is_compact)
    return create_mcp_front_end(function(request)
      return server:post(is_compact and "/mcp?compact" or "/mcp", request, caller.headers).json
    end, is_compact)
  end

  local function open_stdio(caller, is_compact)
    local stdio_options = setmetatable(
      { stdin = true, flags = caller.flags },
      { __index = options }
    )
    local child = solua.start({ "stdio", is_compact and "--compact" or nil }, stdio_options)
    local front_end = create_mcp_front_end(function(request)
      child.process:write(json.encode(request) .. "\n")
      return json.decode(child.process:read_line())
    end, is_compact)
    finally(function()
      child.process:close_stdin()
    end)
    front_end.child = child
    return front_end
  end

  it("gives the admin effect to exactly the tools that remove or bypass a safeguard", function()
    for _, tool in ipairs(tools) do
      assert.equal(matches_any(tool.name, ADMIN_TOOL_PATTERNS), tool.effect == "admin", tool.name)
    end
  end)

  it("sends an operator's example arguments upstream for over 70% of the tools", function()
    local reached_count = 0
    for _, tool in ipairs(tools) do
      local request_count = #mock.requests
      server:call(tool.name, build_example(tool.inputSchema), CALLERS[1].headers)
      reached_count = reached_count + (#mock.requests > request_count and 1 or 0)
    end
    assert.is_true(reached_count > #tools * 0.7, reached_count .. " of " .. #tools)
  end)

  for _, case in ipairs {
    { "REST", open_rest },
    { "/mcp", open_http },
    { "/mcp?compact", open_http, true },
    { "stdio", open_stdio },
    { "stdio --compact", open_stdio, true },
    { "ctx.call", open_nested },
  } do
    local label, open_front_end, is_compact = table.unpack(case)
    for _, caller in ipairs(CALLERS) do
      local title = "over %s with %s allows the listed tools, and rejects the others as forbidden"
      it(title:format(label, table.concat(caller.flags, " ")), function()
        local front_end, allowed_tools = open_front_end(caller, is_compact), {}
        for _, tool in ipairs(tools) do
          local allowed = is_allowed(caller, tool, front_end.is_nested)
          local rejecting_invokers = allowed and {} or { table.unpack(front_end.invokers) }
          if allowed then
            table.insert(allowed_tools, tool)
            assert.not_equal(
              "forbidden",
              front_end.invokers[1](tool.name, { ["no such argument"] = 1 }),
              tool.name
            )
          end
          if not (allowed and tool.effect == "read") then
            rejecting_invokers[#rejecting_invokers + 1] = front_end.read_invoker
          end
          local request_count = #mock.requests
          for _, invoke in ipairs(rejecting_invokers) do
            assert.equal("forbidden", invoke(tool.name, build_example(tool.inputSchema)), tool.name)
          end
          assert.equal(request_count, #mock.requests, tool.name)
        end
        if front_end.list_tools then
          assert.same(get_sorted_names(allowed_tools), get_sorted_names(front_end.list_tools()))
        end
        if front_end.child then
          front_end.child.process:close_stdin()
          assert.equal(0, front_end.child:wait().code)
        end
      end)
    end
  end
end)
