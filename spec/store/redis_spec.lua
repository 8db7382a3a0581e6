-- The Redis backend and its faults, through the C interface and through real servers.
local Connection = require "spec.support.connection"
local fixture = require "spec.store.fixture"
local loop = require "spec.support.loop"
local redis = require "spec.support.redis"
local socket = require "socket"
local solua = require "spec.support.solua"
local suite_options = require "spec.support.suite_options"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local assert_failed, assert_succeeded = fixture.assert_failed, fixture.assert_succeeded
local get_data, TOOLS = fixture.get_data, fixture.TOOLS
local it_slow = suite_options.run_slow and it or pending

local function open_store(url)
  return fixture.open_store { SOLUA_STORE = url }
end

-- Starts a loopback TCP server. `handle_socket` returns the Connection for an accepted socket.
local function start_tcp_server(handle_socket)
  local server = upstream.start()
  server.url = "redis://127.0.0.1:" .. server.port
  function server:accept(sock)
    table.insert(self.connections, handle_socket(sock))
  end
  return server
end

-- Starts a proxy to `port` that disconnects instead of forwarding the response to a tool's put,
-- or to a request that contains `marker`.
local function start_lossy_proxy(port, marker)
  return start_tcp_server(function(sock)
    local client, has_written
    local server = Connection.new(assert(socket.connect("127.0.0.1", port)), function(connection)
      if has_written then
        client:close()
        return connection:close()
      end
      client:send(connection.received)
      connection.received = ""
    end)
    client = Connection.new(sock, function(connection)
      has_written = has_written
        or connection.received:find(marker or "3:put11:group.notes", 1, true)
      server:send(connection.received)
      connection.received = ""
    end)
    return client
  end)
end

describe("the Redis store", function()
  after_each(fixture.close_stores)

  for _, url in ipairs {
    "rediss://:hunter2@127.0.0.1:0",
    "hunter2",
    "redis://:hunter2@127.0.0.1:0/x",
    "redis://hunter2@127.0.0.1:0",
    "redis://:hunter2@127.0.0.1:99999",
    "redis://127.0.0.1:0?password=hunter2",
  } do
    it("rejects SOLUA_STORE=" .. url .. " without printing it or using SQLite", function()
      local result = open_store(url):put("k", "v")
      assert_failed(result, "unreachable", "SOLUA_STORE must have the form redis:")
      assert.not_matches("hunter2", result.error)
    end)
  end

  local function send_slowly(sock)
    local connection = Connection.new(sock)
    local function send_byte()
      if not connection.closed then
        connection:send "x"
        loop.after(0.02, send_byte)
      end
    end
    connection:send "$1000000\r\n"
    loop.after(0.02, send_byte)
    return connection
  end

  for behavior, handle_socket in pairs {
    ["never responds"] = Connection.new,
    ["sends one byte of its response every 20 ms"] = send_slowly,
  } do
    it("ends a call with timeout = 0.1 as timeout when Redis " .. behavior, function()
      local server <close> = start_tcp_server(handle_socket)
      local tool = TOOLS["notes/get.lua"]:gsub("return {", "return { timeout = 0.1,")
      local options = { env = { SOLUA_STORE = server.url }, tools = { ["notes/get.lua"] = tool } }
      assert.matches("SOLUA_TIMEOUT", solua.run({ "call", "notes.get", "key=k" }, options).stderr)
    end)
  end

  it("ends a call as outcome_unknown when Redis never acknowledges its write", function()
    local server <close> = start_tcp_server(function(sock)
      return Connection.new(sock, function(connection)
        if connection.received:find("\r\nSELECT\r\n", 1, true) then
          connection:send "+OK\r\n"
        end
        connection.received = ""
      end)
    end)
    -- A write tool would fail earlier, on its journal entry.
    local tool = [[return { description = "d", effect = "read", timeout = 0.1,
      run = function() require("store").set("k", 1) end }]]
    local options = { env = { SOLUA_STORE = server.url }, tools = { ["notes/set.lua"] = tool } }
    assert.matches("outcome_unknown", solua.run({ "call", "notes.set" }, options).stderr)
  end)

  it_slow("authenticates and selects the URL's database, and prints no password or host", function()
    local server <close> = redis.start { requirepass = "p@ss/hunter2" }
    local function open_as(credentials, path)
      return open_store(("redis://%s@127.0.0.1:%d%s"):format(credentials, server.port, path or ""))
    end
    assert_succeeded(open_as(":p%40ss%2Fhunter2", "/3"):put("k", "three"))
    assert.is_nil(open_as(":p%40ss%2Fhunter2"):get_value "k")
    server:run_command("ACL", "SETUSER", "solua", "on", ">hunter2", "~solua:*", "+@all", "-config")
    assert.equal("three", open_as("solua:hunter2", "/3"):get_value "k")
    assert.matches("appendfsync unknown", open_as("solua:hunter2"):check().detail)

    assert_failed(open_store(server.url):put("k", "v"), "unreachable", "Authentication required")
    for pattern, store in pairs {
      ["invalid username%-password"] = open_as ":hunter2",
      ["DB index is out of range"] = open_as("solua:hunter2", "/99"),
    } do
      local result = store:put("k", "v")
      assert_failed(result, "unreachable", pattern)
      assert.not_matches("hunter2", result.error)
      assert.not_matches("127%.0", result.error)
    end
  end)

  it_slow("truncates a Redis error that quotes the password", function()
    local server <close> = redis.start { ["rename-command"] = { "AUTH", "OTHER" } }
    local result = open_store("redis://:hunter2@127.0.0.1:" .. server.port):get "k"
    assert_failed(result, "unreachable", "unknown command .AUTH.$")
  end)

  it_slow("fails as unreachable while Redis is down, and reconnects after a restart", function()
    local server <close> = redis.start()
    local store = open_store(server.url)
    assert_succeeded(store:put("k", "before"))
    server:kill()
    for _, result in ipairs { store:put("k", "during"), store:get "k", store:check() } do
      assert_failed(result, "unreachable", "Redis.*is unavailable")
    end
    server:start()
    assert.equal("before", store:get_value "k")
    server:run_command("CLIENT", "KILL", "TYPE", "normal")
    server:run_command("SCRIPT", "FLUSH")
    assert_succeeded(store:put("k", "after"))
  end)

  it_slow("fails a put as outcome_unknown and a get as unreachable when Redis stalls", function()
    local server <close> = redis.start()
    local store, options = open_store(server.url), { timeout_ms = 200 }
    assert_succeeded(store:put("k", "before"))
    server:signal "STOP"
    assert_failed(store:put("k", "late", options), "outcome_unknown", "check before.*timed out")
    assert_failed(store:get("k", options), "unreachable", "timed out")
    server:signal "CONT"
    local value = store:get_value "k"
    assert(value == "before" or value == "late", value)
  end)

  it_slow("reports a lost response as outcome_unknown, even in pcall, without a retry", function()
    local redis_server <close> = redis.start()
    local proxy <close> = start_lossy_proxy(redis_server.port)
    local server <close> = solua.serve {
      env = { SOLUA_STORE = proxy.url },
      tools = {
        ["notes/add.lua"] = TOOLS["notes/add.lua"],
        ["notes/get.lua"] = TOOLS["notes/get.lua"],
        ["notes/catch.lua"] = [[
          return { description = "Catches the error.", run = function(_, ctx)
            pcall(ctx.call, "notes.add", { key = "k" }) ctx.fail "nothing happened" end }]],
      },
    }
    local result = server:call("notes.add", { key = "k" }).json
    assert_failed(result, "outcome_unknown", "check before trying again")
    assert.equal(1, get_data(server, "notes.get", { key = "k" }))
    assert_failed(server:call("notes.catch").json, "outcome_unknown", "nothing happened")
    assert.equal(2, get_data(server, "notes.get", { key = "k" }))
  end)

  it_slow(
    "sends nothing after an unconfirmed reservation, even in pcall, and releases it",
    function()
      local redis_server <close> = redis.start()
      local proxy <close> = start_lossy_proxy(redis_server.port, "3:put15:recent-payments")
      local server <close> = solua.serve {
        env = { SOLUA_STORE = proxy.url },
        tools = {
          ["notes/pay.lua"] = [[
          local gateway, spending = require "gateway", require "spending"
          return { description = "Catches the error.", run = function()
            pcall(spending.primitives.reserve, { amounts = { { asset = "SOL", amount = 5 } }, identity = 1 })
            return gateway.post "/send" end }]],
        },
      }
      assert_failed(server:call("notes.pay").json, "unreachable", "nothing was sent")
      assert.equal(0, #server.gateway.requests)
      local entry = get_data(server, "journal.list", {}).entries[1]
      assert.same({ "failed", { SOL = "5" }, {} }, { entry.status, entry.reserved, entry.outflow })
    end
  )

  it_slow("authenticates tokens and serves storeless tools while Redis is down", function()
    local redis_server <close> = redis.start()
    local env = { SOLUA_STORE = redis_server.url }
    local state <close> = temp.create_directory()
    local options = { env = env, state = state, tools = TOOLS }
    local added = solua.run({ "token", "add", "ci", "--role", "agent" }, options)
    local headers = { ["x-api-key"] = added.stdout:match "%S+" }
    local server <close> = solua.serve(options)
    redis_server:kill()
    local result = server:call("notes.add", { key = "k" }, headers).json
    assert_failed(result, "unreachable", "is unavailable")
    assert.equal("ok", get_data(server, "notes.plain", {}, headers))
    assert.equal(401, server:call("notes.plain").status)
    assert.same({}, fixture.list_directory(state.path))
  end)

  it_slow("rejects one of 7 calls as busy when Redis stalls and SOLUA_WORKERS is 8", function()
    local redis_server <close> = redis.start()
    local env =
      { SOLUA_STORE = redis_server.url, SOLUA_WORKERS = "8", SOLUA_ALLOW_ANONYMOUS = "agent" }
    local server <close> = solua.serve { env = env, tools = TOOLS }
    redis_server:signal "STOP"
    local calls = {}
    for index = 1, 7 do
      calls[index] = server:start_call("notes.get", { key = "k" })
    end
    local first_index = loop.wait_until(function()
      for index, call in ipairs(calls) do
        if call.received ~= "" then
          return index
        end
      end
    end)
    local result = table.remove(calls, first_index):await().json
    assert_failed(result, "busy", "waiting for the store's Redis")
    assert.equal("ok", get_data(server, "notes.plain"))
    redis_server:signal "CONT"
    for _, call in ipairs(calls) do
      assert.is_not_nil(call:await())
    end
  end)

  it_slow("returns a higher version after FLUSHALL", function()
    local server <close> = redis.start()
    local store = open_store(server.url)
    local version = assert_succeeded(store:put("k", "v")).version
    server:run_command "FLUSHALL"
    assert.is_true(assert_succeeded(store:put("k", "v")).version > version)
  end)

  it_slow("fails a put with OOM at maxmemory, retains the old value, and still deletes", function()
    local server <close> = redis.start()
    local store = open_store(server.url)
    store:put("k", "old")
    server:run_command("CONFIG", "SET", "maxmemory", "1")
    assert_failed(store:put("k", "new"), "unreachable", "OOM")
    assert.equal("old", store:get_value "k")
    assert_succeeded(store:delete "k")
  end)

  it_slow("rejects format 3 and writes no key", function()
    local server <close> = redis.start()
    local store = open_store(server.url)
    server:run_command("HSET", "solua:meta", "format", "3")
    for _, result in ipairs { store:put("k", "v"), store:get "k", store:check() } do
      assert_failed(result, "unreachable", "format 3, from a newer solua")
    end
    assert.equal("solua:meta", server:run_command("KEYS", "*"))
  end)

  it_slow("warns of appendonly no, appendfsync everysec and allkeys-lru", function()
    local server <close> = redis.start {
      appendonly = "no",
      appendfsync = "everysec",
      ["maxmemory-policy"] = "allkeys-lru",
    }
    local health = open_store(server.url):check()
    assert.equal("redis", health.kind)
    assert.matches(
      "appendonly no, appendfsync everysec, maxmemory%-policy allkeys%-lru",
      health.detail
    )
    assert.matches(
      "`appendonly yes`, `appendfsync always`, `maxmemory%-policy noeviction`",
      health.warning
    )
    assert.equal("0", server:run_command "DBSIZE")
  end)
end)
