local fixture = require "spec.store.fixture"
local helpers = require "spec.support.helpers"
local journal_fixture = require "spec.journal.fixture"
local loop = require "spec.support.loop"
local mime = require "mime"
local socket = require "socket"

local function build_step(operation, key, value, version)
  value = value and mime.b64(value)
  return { operation = operation, namespace = "spec", key = key, value = value, version = version }
end

local function transact(store, steps, discard)
  return store:send("transact", nil, nil, { steps = steps, discard = discard }):receive()
end

local function start_appends(store, count)
  return store:send("append", nil, nil, { count = count })
end

journal_fixture.describe_backends(require "busted", "a store transaction", function(backend, it)
  it("reads its own puts and deletes, and commits them together", function()
    local store = fixture.open_store(backend.env)
    store:put("old", "1")
    local results = transact(store, {
      build_step("put", "new", "2"),
      build_step("get", "new"),
      build_step("delete", "old"),
      build_step("get", "old"),
      build_step("put", "new", "3", 0),
    })
    assert.same({ "2", 0, "conflict" }, { results[2].value, results[4].version, results[5] })
    assert.same({ "new" }, store:list_keys "")
    assert.equal("2", store:get_value "new")
  end)

  it("changes no value or version when its body fails", function()
    local store = fixture.open_store(backend.env)
    store:put("old", "1")
    local before = store:list ""
    local steps = { build_step("put", "new", "2"), build_step("delete", "old") }
    fixture.assert_failed(transact(store, steps, true), "invalid", "discarded")
    table.insert(steps, build_step("put", "", "3"))
    fixture.assert_failed(transact(store, steps), "invalid", "not empty")
    assert.same(before, store:list "")
  end)

  it("is isolated and atomic on 8 threads in each of 2 processes #threads", function()
    local stores = { fixture.open_store(backend.env), fixture.open_store(backend.env) }
    for _, store in ipairs(stores) do
      start_appends(store, 40)
    end
    for _, store in ipairs(stores) do
      assert.same({ committed = 240, discarded = 80 }, store:receive())
    end
    assert.same({ 480, 480 }, { #stores[1]:get_value "a", #stores[2]:get_value "b" })
  end)

  it("is complete or absent after kill -9, and what was read stays", function()
    local reader, length = fixture.open_store(backend.env), 0
    for _ = 1, 5 do
      local writer = start_appends(fixture.open_store(backend.env), 100000)
      length = loop.wait_until(function()
        local current_length = #(reader:get_value "a" or "")
        return current_length > length + 20 and current_length
      end)
      writer:kill()
      local pair = transact(reader, { build_step("get", "a"), build_step("get", "b") })
      assert.equal(pair[1].value, pair[2].value)
      assert.is_true(#pair[1].value >= length)
    end
  end)
end)

journal_fixture.describe_backends(require "busted", "a store scan", function(backend, it)
  it("honours its bounds, direction and max_count, and does not count expired keys", function()
    local store = fixture.open_store(backend.env)
    for key in ("abcdefgh"):gmatch "." do
      store:put(key, key, { ttl_ms = key:find "[bcfg]" and 300 or 0 })
    end
    store:put("d2", "", { namespace = "other" })
    socket.sleep(0.35)
    local function scan(first, last, max_count, descending)
      local options = { ["end"] = last, max_count = max_count, descending = descending }
      return table.concat(
        helpers.map(store:send("list", first, nil, options):receive(), function(row)
          return row.key
        end)
      )
    end
    assert.equal("ade", scan("a", "h"))
    assert.equal("ad", scan("a", "z", 2))
    assert.equal("he", scan("a", "z", 2, true))
    assert.equal("ed", scan("d", "h", 3, true))
    assert.equal("", scan("b", "d", 1))
    assert.equal("", scan("h", "a", 1, true))
  end)
end)
