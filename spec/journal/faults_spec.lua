-- With the store full, corrupt or unavailable, no write is sent and no entry is lost.
local fixture = require "spec.journal.fixture"
local lfs = require "lfs"
local loop = require "spec.support.loop"
local redis = require "spec.support.redis"
local store_fixture = require "spec.store.fixture"
local suite_options = require "spec.support.suite_options"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local get_data, list_entries = fixture.get_data, fixture.list_entries
local it_slow = suite_options.run_slow and it or pending

-- A server that cannot read its tokens rejects anonymous callers, so each call has the API key.
local API_KEY = "journal-faults-spec-api-key-0123456789"

local function start_server(options)
  options.env = options.env or {}
  options.env.API_KEY = API_KEY
  local server = fixture.start_server(options)
  local start_call = server.start_call
  function server:start_call(tool, args)
    return start_call(self, tool, args, { ["x-api-key"] = API_KEY })
  end
  return server
end

local function assert_nothing_sent(server)
  local request_count = #server.gateway.requests
  for _, tool in ipairs { "demo.pay", "demo.send", "demo.nest" } do
    local response = server:call(tool, { amount = "7" })
    assert.is_true(response.status >= 500, response.body)
    assert.not_equal("outcome_unknown", response.json.details.kind)
  end
  assert.equal(request_count, #server.gateway.requests)
end

local function count_reservations(server)
  local count = 0
  for _, entry in ipairs(list_entries(server, { limit = 200 })) do
    count = count + (entry.reserved and 1 or 0)
  end
  return count
end

describe("the journal on SQLite", function()
  it("has an entry for each write that was sent before the disk filled", function()
    local state <close> = temp.create_directory()
    local wrapper = { "sh", "-c", 'trap "" XFSZ; exec prlimit --fsize=400000 "$@"', "sh" }
    local full = start_server { state = state, wrapper = wrapper }
    for _ = 1, 50 do
      full:call("demo.pay", { amount = "1" })
    end
    local sent_count = #full.gateway.requests
    -- A smaller transaction may still fit.
    for _ = 1, 10 do
      full:call("demo.send", {})
    end
    assert_nothing_sent(full)
    full:kill()
    local server <close> = start_server { state = state }
    assert.is_true(sent_count > 0 and sent_count < 50)
    assert.equal(sent_count, count_reservations(server))
  end)

  it("sends nothing while store.db is not a database, and resumes when it is restored", function()
    local server <close> = start_server {}
    get_data(server, "demo.pay", { amount = "1" })
    loop.wait_until(function()
      return list_entries(server)[1].delivered
    end)
    local path = server.state.path
    assert(os.rename(path, path .. ".saved"))
    assert(lfs.mkdir(path))
    server.state:write("store.db", ("garbage"):rep(1000))
    assert_nothing_sent(server)
    server.state:remove()
    assert(os.rename(path .. ".saved", path))
    loop.wait_until(function()
      return server:call("demo.pay", { amount = "2" }).status == 200
    end)
    assert.equal("3", get_data(server, "journal.summary", {}).totals[1].outflow)
  end)

  it("deletes a settled entry after SOLUA_JOURNAL_DAYS, and keeps an unsettled one", function()
    local state <close> = temp.create_directory()
    local env = { SOLUA_STATE = state.path, SOLUA_JOURNAL_DAYS = "2" }
    local driver = store_fixture.open_store(env, nil, "limits")
    finally(store_fixture.close_stores)
    local function send(operation, age_hours, request)
      request.uptime_ms, request.unix_ms = 0, (os.time() - age_hours * 3600) * 1000
      return driver:send(operation, nil, nil, request):receive()
    end
    local ids = {}
    for index, age_hours in ipairs { 50, 49, 47 } do
      ids[index] = send("reserve", age_hours, { units = "1", grant = { unlimited = true } }).id
      if index > 1 then
        send("settle", age_hours, { id = ids[index], outflow = { SOL = "1" } })
      end
    end
    local server <close> = start_server { env = env }
    for _, query in ipairs { {}, { caller = "spec" } } do
      local entries = list_entries(server, query)
      assert.same({ 2, ids[3], ids[1] }, { #entries, entries[1].id, entries[2].id })
    end
  end)
end)

describe("the journal on Redis", function()
  it_slow("sends nothing while Redis is full or down, and keeps its entries", function()
    local store <close> = redis.start()
    local server <close> = start_server { env = { SOLUA_STORE = store.url } }
    get_data(server, "demo.pay", { amount = "1" })
    store:run_command("CONFIG", "SET", "maxmemory", "1")
    assert_nothing_sent(server)
    store:kill()
    assert_nothing_sent(server)
    store:start()
    loop.wait_until(function()
      return server:call("demo.pay", { amount = "2" }).status == 200
    end)
    assert.equal("3", get_data(server, "journal.summary", {}).totals[1].outflow)
    assert.equal(2, count_reservations(server))
  end)

  it_slow("returns the result and keeps the reservation if Redis fails after the write", function()
    local store <close> = redis.start()
    local server <close> = start_server { env = { SOLUA_STORE = store.url } }
    server.gateway:on(fixture.SEND, "hang")
    local call = server:start_call("demo.pay", { amount = "1" })
    local request = server.gateway:await()
    store:kill()
    request.respond(upstream.ok {})
    assert.equal(200, call:await().status)
    store:start()
    local entry = loop.wait_until(function()
      return (server:call("journal.list", {}).json.data or {}).entries
    end)[1]
    assert.same({ "pending", { SOL = "1" } }, { entry.status, entry.reserved })
  end)
end)
