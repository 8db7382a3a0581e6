-- The tools and helpers that the journal specs share.
local assert = require "luassert"
local client = require "spec.support.client"
local json = require "spec.support.json"
local redis = require "spec.support.redis"
local solua = require "spec.support.solua"
local store_fixture = require "spec.store.fixture"
local suite_options = require "spec.support.suite_options"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local M = { get_data = store_fixture.get_data, SEND = "POST /api/v1/send" }

M.MINT = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"

M.TOOLS = {
  ["demo/pay.lua"] = [[
    local gateway, spending = require "gateway", require "spending"
    return {
      description = "Reserves an amount, then sends one write.",
      input = { type = "object" },
      run = function(args, ctx)
        local asset = args.asset or "SOL"
        local replay = spending.primitives.reserve {
          amounts = { { asset = asset, amount = args.amount, decimals = args.decimals } },
          fields = { walletId = args.walletId, asset = asset, amount = args.amount,
            decimals = args.decimals },
          idempotencyKey = args.key, arguments = args, identity = args.identity,
        }
        return replay or gateway.post("/send", { amount = args.amount })
      end,
    }]],
  ["demo/send.lua"] = [[
    local gateway = require "gateway"
    return {
      description = "Sends one write, or fails with `reason`.",
      input = { type = "object" },
      run = function(args, ctx)
        return args.reason and ctx.fail(args.reason) or gateway.post("/send", args)
      end,
    }]],
  ["demo/read.lua"] = [[
    return {
      description = "Calls demo.send, although its own effect is read.",
      effect = "read",
      input = { type = "object" },
      run = function(args, ctx) return ctx.call("demo.send", args) end,
    }]],
  ["demo/nest.lua"] = [[
    return {
      description = "Calls demo.pay.",
      input = { type = "object" },
      run = function(args, ctx) return ctx.call("demo.pay", args) end,
    }]],
}

-- Starts a server with TOOLS, whose gateway accepts every write.
function M.start_server(options)
  options = options or {}
  options.tools = M.TOOLS
  local server = solua.serve(options)
  server.gateway:on(M.SEND, upstream.ok { sent = true })
  return server
end

-- Creates a token with `flags`, and returns its request headers. Call it before start_server.
function M.create_token(env, name, flags)
  local result = solua.run({ "token", "add", name }, { env = env, flags = flags })
  assert.equal(0, result.code, result.stderr)
  return { authorization = "Bearer " .. result.stdout:match "%S+" }
end

function M.list_entries(server, args, headers)
  return M.get_data(server, "journal.list", args or {}, headers).entries
end

function M.assert_rejected(response, kind, pattern)
  store_fixture.assert_failed(response.json, kind, pattern)
end

-- Sends one JSON-RPC message to /mcp, and returns the pending connection.
function M.start_mcp_call(server, name, args)
  local params = { name = name, arguments = args }
  return client.start(server.port, {
    path = "/mcp",
    headers = { accept = "application/json, text/event-stream" },
    body = json.encode { jsonrpc = "2.0", id = 1, method = "tools/call", params = params },
  })
end

-- Calls `define(backend, it)` in a `describe` for each store. During a test, `backend` is
-- {name, env, redis, directory} for an empty store.
function M.describe_backends(busted, title, define)
  for _, name in ipairs { "SQLite", "Redis" } do
    busted.describe(("%s, on %s"):format(title, name), function()
      local backend = { name = name }
      busted.before_each(function()
        backend.directory = temp.create_directory()
        backend.redis = name == "Redis" and redis.start() or nil
        backend.env = { SOLUA_STATE = backend.directory.path }
        backend.env.SOLUA_STORE = backend.redis and backend.redis.url
      end)
      busted.after_each(function()
        local _ <close> = backend.directory
        local _ <close> = backend.redis
        store_fixture.close_stores()
      end)
      define(backend, (name == "SQLite" or suite_options.run_slow) and busted.it or busted.pending)
    end)
  end
end

return M
