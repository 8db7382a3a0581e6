-- The contract that both backends implement, through the C interface and through real servers.
local fixture = require "spec.store.fixture"
local loop = require "spec.support.loop"
local redis = require "spec.support.redis"
local shell = require "spec.support.shell"
local solua = require "spec.support.solua"
local suite_options = require "spec.support.suite_options"
local temp = require "spec.support.temp"

local assert_failed, assert_succeeded = fixture.assert_failed, fixture.assert_succeeded

for _, backend in ipairs { "SQLite", "Redis" } do
  local it = (backend == "SQLite" or suite_options.run_slow) and it or pending

  describe("the " .. backend .. " store", function()
    local env, redis_server, directory

    local function open_store()
      return fixture.open_store(env)
    end

    local function start_server()
      return solua.serve { env = env, tools = fixture.TOOLS }
    end

    before_each(function()
      if backend == "Redis" then
        redis_server = redis.start()
        env = { SOLUA_STORE = redis_server.url }
      else
        directory = temp.create_directory()
        env = { SOLUA_STATE = directory.path .. "/state" }
      end
    end)

    after_each(function()
      local _ <close> = redis_server or directory
      fixture.close_stores()
    end)

    it("round-trips all 256 bytes, and distinguishes an empty value from a missing key", function()
      local store, all_bytes = open_store(), ""
      for byte = 0, 255 do
        all_bytes = all_bytes .. string.char(byte)
      end
      assert.same({ key = "k", version = 0 }, store:get "k")
      for _, value in ipairs { all_bytes, "", "12:34", "conflict" } do
        local version = assert_succeeded(store:put("k", value)).version
        assert.same({ key = "k", value = value, version = version }, store:get "k")
      end
    end)

    it("returns conflict for a put or a delete whose version is not the current one", function()
      local store = open_store()
      assert.equal("conflict", store:put("k", "a", { version = 1 }))
      local first = assert_succeeded(store:put("k", "a", { version = 0 }))
      assert.equal("conflict", store:put("k", "b", { version = 0 }))
      local second = assert_succeeded(store:put("k", "b", first))
      assert.equal("conflict", store:put("k", "c", first))
      assert.equal("conflict", store:delete("k", first))
      assert.equal("b", store:get_value "k")
      assert_succeeded(store:delete("k", second))
      assert.is_nil(store:get_value "k")
    end)

    it("never reuses a key's version after a delete, an expiry or a restart", function()
      local used_versions = {}
      local function put_new_key(store, ttl_ms)
        local result = assert_succeeded(store:put("k", "same", { version = 0, ttl_ms = ttl_ms }))
        assert.is_nil(used_versions[result.version])
        used_versions[result.version] = true
        return result.version
      end
      for _ = 1, 2 do
        local store = open_store()
        put_new_key(store)
        assert_succeeded(store:delete "k")
        local version = put_new_key(store, 1)
        loop.sleep(0.005)
        assert.equal("conflict", store:put("k", "same", { version = version }))
        store:close()
      end
    end)

    it("expires a value by the TTL of its latest put only", function()
      local store = open_store()
      store:put("expired", "v", { ttl_ms = 20 })
      store:put("long", "v", { ttl_ms = 600000 })
      store:put("renewed", "v", { ttl_ms = 20 })
      store:put("renewed", "v")
      loop.sleep(0.03)
      assert.is_nil(store:get_value "expired")
      store:put("sweeps", "v")
      assert.same({ "long", "renewed", "sweeps" }, store:list_keys "")
    end)

    it("lists one namespace's keys by literal prefix, in byte order", function()
      local store = open_store()
      for _, key in ipairs { "a/😀", "a/2", "a/10", "a/", "a0", "A/3", "a*", "a%", "a_" } do
        store:put(key, "v")
      end
      store:put("a/other", "v", { namespace = "spec:a" })
      assert.same({ "a/", "a/10", "a/2", "a/😀" }, store:list_keys "a/")
      for _, prefix in ipairs { "a*", "a%", "a_" } do
        assert.same({ prefix }, store:list_keys(prefix))
      end
      assert.same({}, store:list_keys "b")
    end)

    it("accepts a 512-byte key and a 1 MiB value, and rejects one more byte", function()
      local store, key, value = open_store(), ("k"):rep(512), ("v"):rep(1 << 20)
      assert_succeeded(store:put(key, value))
      assert_failed(store:put(key .. "k", "v"), "limit", "512 bytes, not 513")
      assert_failed(store:put(key, value .. "v"), "limit", "1048576 bytes, not 1048577")
      assert_failed(store:get "", "invalid", "not empty")
      assert.is_true(store:get_value(key) == value)
    end)

    it("matches an in-memory model over 400 seeded operations from two processes", function()
      local SORTED_KEYS = { "a", "ab", "b", "é" }
      local stores, model = { open_store(), open_store() }, {}
      local versions, is_used = { 0 }, { [0] = true }
      local seed = suite_options.seed
      local function pick_random(list)
        seed = seed * 48271 % 2147483647
        return list[seed % #list + 1]
      end
      for step = 1, 400 do
        local store, key, value = pick_random(stores), pick_random(SORTED_KEYS), tostring(step)
        local current = model[key] and model[key].version or 0
        local options = { version = pick_random { current, current, pick_random(versions) } }
        local is_delete = pick_random { true, false, false }
        local result = is_delete and store:delete(key, options) or store:put(key, value, options)
        assert.equal(options.version ~= current, result == "conflict")
        if options.version == current and is_delete then
          model[key] = nil
        elseif options.version == current then
          assert.is_nil(is_used[result.version])
          versions[#versions + 1], is_used[result.version] = result.version, true
          model[key] = { key = key, value = value, version = result.version }
        end
        local expected = {}
        for _, sorted_key in ipairs(SORTED_KEYS) do
          expected[#expected + 1] = model[sorted_key]
        end
        assert.same(expected, pick_random(stores):list "")
      end
    end)

    it("accepts exactly one of 8 concurrent puts at version 0", function()
      local stores, winners = {}, {}
      for index = 1, 8 do
        stores[index] = open_store()
      end
      for index, store in ipairs(stores) do
        store:send("put", "k", tostring(index), { version = 0 })
      end
      for index, store in ipairs(stores) do
        local result = store:receive()
        if result ~= "conflict" then
          assert_succeeded(result)
          table.insert(winners, tostring(index))
        end
      end
      assert.equal(1, #winners)
      assert.equal(winners[1], open_store():get_value "k")
    end)

    it("accepts 100 of 120 concurrent increments on two servers when the cap is 100", function()
      local first <close> = start_server()
      local second <close> = start_server()
      local calls, counts = {}, {}
      for index = 1, 120 do
        local server = index % 2 == 0 and first or second
        calls[index] = server:start_call("notes.add", { key = "k", cap = 100 })
      end
      for _, call in ipairs(calls) do
        local response = call:await()
        if response.status == 200 then
          table.insert(counts, response.json.data)
        else
          assert.equal("the cap is reached", response.json.error)
        end
      end
      table.sort(counts)
      assert.equal(100, #counts)
      for index, count in ipairs(counts) do
        assert.equal(index, count)
      end
    end)

    it("loses no acknowledged write to SIGKILL, and applies none twice", function()
      local acknowledged = { 0, 0, 0, 0, 0, 0, 0, 0 }
      for round = 0, 3 do
        local server <close> = start_server()
        for index, count in ipairs(acknowledged) do
          local stored = fixture.get_data(server, "notes.get", { key = tostring(index) })
          assert(stored == count or stored == count + 1, ("%d after %d"):format(stored, count))
          acknowledged[index] = stored
        end

        local calls, increment_count = {}, 30 + 7 * round
        local function start_increment(index)
          calls[index] = server:start_call("notes.add", { key = tostring(index) })
        end
        local function record_response(index, response)
          acknowledged[index] = acknowledged[index] + 1
          assert.equal(acknowledged[index], response.json.data, response.body)
        end
        for index in ipairs(acknowledged) do
          start_increment(index)
        end
        for step = 1, increment_count do
          local index = step % #calls + 1
          record_response(index, calls[index]:await())
          start_increment(index)
        end

        -- One command signals both processes, so that neither has time to finish its writes.
        local redis_pid = redis_server and redis_server.process.pid
        shell.run { "kill", "-s", "KILL", server.pid, redis_pid }
        server:wait()
        for index, call in ipairs(calls) do
          local response = call:await()
          if response and response.status == 200 then
            record_response(index, response)
          end
        end
        if redis_server then
          redis_server:kill()
          redis_server:start()
        end
      end
      assert.is_nil(assert_succeeded(open_store():check()).warning)
    end)

    it("propagates a new token, and then its revocation, to both servers", function()
      local first <close> = start_server()
      local second <close> = start_server()
      local added = solua.run({ "token", "add", "ci", "--role", "reader" }, { env = env })
      local headers = { ["x-api-key"] = added.stdout:match "%S+" }
      local function wait_for_status(status)
        for _, server in ipairs { first, second } do
          loop.wait_until(function()
            loop.sleep(0.02)
            return server:call("notes.plain", {}, headers).status == status
          end, nil, "status " .. status)
        end
      end
      wait_for_status(200)
      assert.equal(0, solua.run({ "token", "revoke", "ci" }, { env = env }).code)
      wait_for_status(401)
    end)
  end)
end
