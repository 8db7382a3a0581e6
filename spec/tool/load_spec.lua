-- Reloading while 64 connections call continuously.
local client = require "spec.support.client"
local solua = require "spec.support.solua"
local suite_options = require "spec.support.suite_options"
local temp = require "spec.support.temp"

local CONNECTIONS = 64
local RELOADS = suite_options.run_slow and not suite_options.has_sanitizer and 1000 or 60

-- The version is read in three ways, which must be equal: from a module at load time, from the
-- schema's default, and from another tool.
local FILES = {
  ["demo/outer.lua"] = [[
    local s, version = require "schema", require "version"
    return {
      description = "d",
      effect = "read",
      input = s.object { listed = s.integer():default(version) },
      run = function(args, ctx) return { version, args.listed, ctx.call "demo.inner" } end,
    }]],
  ["demo/inner.lua"] = [[
    return { description = "d", effect = "read", run = function() return require "version" end }]],
  ["_lib/version.lua"] = "return 0",
}

local CALL = { path = "/mcp/call", body = '{"tool":"demo.outer"}' }

local function get_rss_kib(pid)
  local status <close> = assert(io.open("/proc/" .. pid .. "/status"))
  return tonumber(status:read("a"):match "RssAnon:%s*(%d+)")
end

describe("reloading under load #threads", function()
  it("fails no call, mixes no versions, and does not grow its RSS", function()
    local directory <close> = temp.create_directory(FILES)
    local server <close> = solua.serve { tools = directory, env = { SOLUA_WORKERS = "128" } }
    local connections, last_versions, halfway_rss_kib = {}, {}, nil
    for index = 1, CONNECTIONS do
      connections[index], last_versions[index] = client.connect(server.port):start(CALL), 0
    end

    local function check_response(index)
      local response = connections[index]:await()
      assert(response and response.status == 200, response and response.body)
      local outer, listed, inner = table.unpack(response.json.data)
      assert(outer == listed and outer == inner and outer >= last_versions[index], response.body)
      last_versions[index] = outer
      connections[index]:start(CALL)
    end

    local connection_index = 0
    for version = 1, RELOADS do
      directory:write("_lib/version.lua", "return " .. version)
      repeat
        connection_index = connection_index % CONNECTIONS + 1
        check_response(connection_index)
      until last_versions[connection_index] == version
      halfway_rss_kib = version == RELOADS // 2 and get_rss_kib(server.pid) or halfway_rss_kib
    end

    -- A short run is still warming up, and a sanitizer quarantines freed memory.
    if RELOADS == 1000 then
      assert.near(halfway_rss_kib, get_rss_kib(server.pid), 4096)
    end
    for _, connection in ipairs(connections) do
      assert.equal(200, connection:await().status)
      connection:close()
    end
  end)
end)
