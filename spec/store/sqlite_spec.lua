-- The SQLite backend and its faults, through the C interface and through real servers.
local fixture = require "spec.store.fixture"
local lfs = require "lfs"
local process = require "spec.support.process"
local shell = require "spec.support.shell"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"

local assert_failed, assert_succeeded = fixture.assert_failed, fixture.assert_succeeded
local get_data, open_store, TOOLS = fixture.get_data, fixture.open_store, fixture.TOOLS

-- Root ignores file permissions unless it drops CAP_DAC_OVERRIDE.
local IS_ROOT = lfs.attributes("/proc/self", "uid") == 0
local ENFORCE_PERMISSIONS = IS_ROOT and { "setpriv", "--bounding-set=-dac_override" } or {}

local USER_VERSION_OFFSET, APPLICATION_ID_OFFSET = 60, 68

local function write_uint32(bytes, offset, value)
  return bytes:sub(1, offset) .. (">I4"):pack(value) .. bytes:sub(offset + 5)
end

describe("the SQLite store", function()
  local directory, state_path, database_path, env

  local function create_database()
    local store = open_store(env)
    assert_succeeded(store:put("k", "old"))
    store:close()
  end

  before_each(function()
    directory = temp.create_directory()
    state_path = directory.path .. "/state"
    database_path, env = state_path .. "/store.db", { SOLUA_STATE = state_path }
  end)

  after_each(function()
    local _ <close> = directory
    fixture.close_stores()
  end)

  it("creates nothing before the first write, and then only owner-only files", function()
    local store = open_store(env)
    assert.is_nil(store:get_value "k")
    assert.same({}, store:list "")
    assert.matches("created on the first write", store:check().detail)
    local server <close> = solua.serve { env = env, tools = TOOLS }
    assert.equal(0, get_data(server, "notes.get", { key = "k" }))
    server:stop()
    assert.equal(0, solua.run({ "stdio" }, { env = env, tools = TOOLS }).code)
    assert.is_nil((lfs.attributes(state_path)))

    assert_succeeded(store:put("k", "v"))
    assert.equal("rwx------", lfs.attributes(state_path, "permissions"))
    for _, name in ipairs(fixture.list_directory(state_path)) do
      assert.equal("rw-------", lfs.attributes(state_path .. "/" .. name, "permissions"))
    end
  end)

  it("reads a value from a copy of store.db alone, taken after the last process exits", function()
    create_database()
    local copy <close> = temp.create_directory { ["store.db"] = directory:read "state/store.db" }
    assert.equal("old", open_store({ SOLUA_STATE = copy.path }):get_value "k")
  end)

  it("stays under 2 MB after 10 MB of writes with a TTL of 1 ms", function()
    local store = open_store(env)
    for index = 1, 100 do
      assert_succeeded(store:put(tostring(index), ("v"):rep(100000), { ttl_ms = 1 }))
    end
    store:close()
    assert.is_true(lfs.attributes(database_path, "size") < 2000000)
  end)

  for _, case in ipairs {
    {
      "a file of format 3",
      "format 3, from a newer solua",
      function(bytes)
        return write_uint32(bytes, USER_VERSION_OFFSET, 3)
      end,
    },
    {
      "another application's database",
      "not a solua database",
      function(bytes)
        return write_uint32(bytes, APPLICATION_ID_OFFSET, 0)
      end,
    },
    {
      "a text file",
      "is corrupt.*restore a backup",
      function()
        return ("not a database\n"):rep(500)
      end,
    },
    {
      "an empty file",
      "is corrupt",
      function()
        return ""
      end,
    },
    {
      "a truncated file",
      "is corrupt",
      function(bytes)
        return bytes:sub(1, 6000)
      end,
    },
    {
      "a file with corrupt pages",
      "is corrupt",
      function(bytes)
        return bytes:sub(1, 4096) .. ("\xaa"):rep(#bytes - 4096)
      end,
    },
  } do
    local description, pattern, corrupt = table.unpack(case)
    it(
      "rejects " .. description .. " without modifying it, and recovers after a restore",
      function()
        create_database()
        local valid_bytes = directory:read "state/store.db"
        local corrupt_bytes = corrupt(valid_bytes)
        directory:write("state/store.db", corrupt_bytes)
        local reader, writer = open_store(env), open_store(env)
        for _, result in ipairs {
          writer:check(),
          writer:list "",
          writer:put("k", "new"),
          reader:get "k",
        } do
          assert_failed(result, "unreachable", pattern)
        end
        writer:close()
        assert.is_true(directory:read "state/store.db" == corrupt_bytes)
        assert(os.remove(database_path))
        directory:write("state/store.db", valid_bytes)
        assert.equal("old", reader:get_value "k")
      end
    )
  end

  it("serves storeless tools while store.db is corrupt", function()
    directory:write("state/store.db", "corrupt")
    env.API_KEY = "the-real-key"
    local server <close> = solua.serve { env = env, tools = TOOLS }
    local headers = { ["x-api-key"] = env.API_KEY }
    assert.equal("ok", get_data(server, "notes.plain", {}, headers))
    assert_failed(
      server:call("notes.add", { key = "k" }, headers).json,
      "unreachable",
      "is corrupt"
    )
  end)

  it("starts empty after store.db is deleted, and ignores the old WAL", function()
    local store = open_store(env)
    assert_succeeded(store:put("old", "v"))
    assert(os.remove(database_path))
    assert_succeeded(store:put("new", "v"))
    assert.same({ "new" }, open_store(env):list_keys "")
  end)

  it("fails a put on a full disk, retains the old value, and recovers with free space", function()
    create_database()
    local store = open_store(env, { "prlimit", "--fsize=100000:unlimited" })
    assert_failed(store:put("k", ("v"):rep(200000)), "unreachable", "the disk is full")
    assert.equal("old", store:get_value "k")
    shell.run { "prlimit", "--pid=" .. store.process.pid, "--fsize=unlimited" }
    assert_succeeded(store:put("k", ("v"):rep(200000)))
    assert_succeeded(store:check())
  end)

  it("stores exactly the acknowledged writes of 200 concurrent calls as the disk fills", function()
    local server <close> = solua.serve { env = env, tools = TOOLS }
    get_data(server, "notes.add", { key = "first" })
    shell.run { "prlimit", "--pid=" .. server.pid, "--fsize=150000:unlimited" }
    local keys, calls, responses, failure_count = {}, {}, {}, 0
    for index = 1, 200 do
      keys[index] = (index .. ("k"):rep(500)):sub(1, 500)
      calls[index] = server:start_call("notes.add", { key = keys[index] })
    end
    for index, call in ipairs(calls) do
      responses[index] = assert(call:await())
    end
    server:kill()
    local store = open_store(env)
    for index, response in ipairs(responses) do
      if response.status ~= 200 then
        assert_failed(response.json, "unreachable", "the disk is full")
        failure_count = failure_count + 1
      end
      local expected = response.json.data and tostring(response.json.data)
      assert.equal(expected, store:get_value(keys[index], { namespace = "group.notes" }))
    end
    assert.is_true(failure_count > 0)
  end)

  it("reads, and fails writes at their deadlines, while sqlite3 holds the write lock", function()
    create_database()
    local lock_owner <close> = process.start({ "sqlite3", database_path }, { stdin = true })
    lock_owner:write "BEGIN IMMEDIATE; SELECT 'locked';\n"
    lock_owner:read_line()
    env.SOLUA_TIMEOUT = "1"
    local server <close> = solua.serve { env = env, tools = TOOLS }
    local writes = {}
    for index = 1, 4 do
      writes[index] = server:start_call("notes.add", { key = "k" })
    end
    assert.equal(0, get_data(server, "notes.get", { key = "k" }))
    for _, write in ipairs(writes) do
      local kind = write:await().json.details.kind
      assert(kind == "busy" or kind == "timeout", kind)
    end
    lock_owner:close_stdin()
    lock_owner:wait()
    assert.equal(1, get_data(server, "notes.add", { key = "k" }))
  end)

  it(
    "reads, and fails a write as busy, while another process holds the directory's flock",
    function()
      create_database()
      local lock_owner <close> = process.start({ "flock", state_path, "cat" }, { stdin = true })
      lock_owner:write "locked\n"
      lock_owner:read_line()
      local store = open_store(env)
      assert_failed(store:put("k", "new", { timeout_ms = 200 }), "busy", "locked")
      assert.equal("old", store:get_value "k")
      lock_owner:close_stdin()
      assert_succeeded(store:put("k", "new"))
    end
  )

  it("retains every write and bounds the WAL while three processes write 30 MB", function()
    create_database()
    local stores, keys = { open_store(env), open_store(env), open_store(env) }, {}
    local function create_value(key)
      return key:rep(200000 // #key + 1):sub(1, 200000)
    end
    for index = 1, 50 do
      for writer, store in ipairs(stores) do
        if index > 1 then
          assert_succeeded(store:receive())
        end
        table.insert(keys, writer .. ":" .. index)
        store:send("put", keys[#keys], create_value(keys[#keys]))
      end
    end
    for _, store in ipairs(stores) do
      assert_succeeded(store:receive())
    end
    assert.is_true(lfs.attributes(database_path .. "-wal", "size") < 10000000)
    for _, key in ipairs(keys) do
      assert.is_true(stores[1]:get_value(key) == create_value(key), key)
    end
    local result = process.start({ "sqlite3", database_path, "PRAGMA integrity_check" }):wait()
    assert.equal("ok\n", result.stdout)
  end)

  it("leaves no partial file when the disk is full at the first write", function()
    local store = open_store(env, { "prlimit", "--fsize=5000" })
    assert_failed(store:put("k", "v"), "unreachable", "the disk is full")
    assert.same({}, fixture.list_directory(state_path))
  end)

  it("reads, and fails writes as read-only, until SOLUA_STATE becomes writable", function()
    create_database()
    local empty_path = directory.path .. "/empty"
    assert(lfs.mkdir(empty_path))
    shell.run { "chmod", "-R", "a-w", state_path, empty_path }
    finally(function()
      shell.run { "chmod", "-R", "u+w", state_path, empty_path }
    end)
    for _, path in ipairs { state_path, empty_path, empty_path .. "/child" } do
      local store = open_store({ SOLUA_STATE = path }, ENFORCE_PERMISSIONS)
      assert_failed(store:put("k", "new"), "unreachable", "read%-only.*SOLUA_STATE")
      assert_failed(store:check(), "unreachable", "read%-only")
    end
    assert.equal("old", open_store(env, ENFORCE_PERMISSIONS):get_value "k")

    local store = open_store({ SOLUA_STATE = empty_path }, ENFORCE_PERMISSIONS)
    assert_failed(store:put("k", "v"), "unreachable", "read%-only")
    shell.run { "chmod", "700", empty_path }
    assert_succeeded(store:put("k", "v"))
  end)

  it("fails a put when SOLUA_STATE is unset or is a regular file", function()
    local store = open_store {}
    assert.is_nil(store:get_value "k")
    assert_failed(store:put("k", "v"), "unreachable", "set SOLUA_STATE")
    local result = open_store({ SOLUA_STATE = directory:write("file", "") }):put("k", "v")
    assert_failed(result, "unreachable", "Not a directory")
  end)
end)
