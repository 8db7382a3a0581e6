-- Tool directories that are deep, cyclic or partly unreadable.
local lfs = require "lfs"
local loop = require "spec.support.loop"
local shell = require "spec.support.shell"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"

local TOOL = 'return { description = "d", effect = "read", run = function() return "ok" end }'

-- Root ignores permissions unless it drops these capabilities.
local function get_unprivileged_wrapper()
  local id <close> = assert(io.popen "id -u")
  return id:read "n" == 0 and { "setpriv", "--bounding-set=-dac_override,-dac_read_search" } or {}
end

describe("a tool directory", function()
  local server, directory

  local function start_server(files)
    directory = temp.create_directory(files)
    server = solua.serve { tools = directory, wrapper = get_unprivileged_wrapper() }
  end

  local function set_mode(mode, name)
    shell.run { "chmod", mode, directory.path .. "/" .. name }
  end

  local function reload_errors()
    return server:post("/admin/reload").json.data.errors
  end

  local function wait_until_removed(name)
    loop.wait_until(function()
      return server:call(name).status == 404
    end, nil, name .. " to be removed")
  end

  after_each(function()
    server:stop()
    shell.run { "chmod", "-R", "u+rwx", directory.path }
    directory:remove()
  end)

  for _, mode in ipairs { "000", "400", "100" } do
    it("prefers its _lib modules to built-in ones, except inside a built-in module", function()
      start_server {
        ["_lib/time.lua"] = 'return { name = "own time" }',
        ["_lib/codec.lua"] = 'return { name = "own codec" }',
        ["demo/names.lua"] = [[
        local codec, content, time = require "codec", require "content", require "time"
        return { description = "d", effect = "read", run = function()
          return { time.name, codec.name, content.image("abc", "image/png").data }
        end }]],
      }
      assert.same({ "own time", "own codec", "YWJj" }, server:call("demo.names").json.data)
    end)

    it("removes a deleted tool, and retains those in a subdirectory with mode " .. mode, function()
      start_server { ["demo/inner/a.lua"] = TOOL, ["demo_2/a.lua"] = TOOL, ["top.lua"] = TOOL }
      set_mode(mode, "demo")
      assert.equal(1, #reload_errors())
      directory:delete "demo_2/a.lua"
      directory:delete "top.lua"
      wait_until_removed "demo_2.a"
      wait_until_removed "top"
      assert.equal("ok", server:call("demo.inner.a").json.data)

      set_mode("700", "demo")
      loop.wait_until(function()
        return #reload_errors() == 0
      end)
    end)
  end

  it("removes a tool that is deleted from a directory that cannot be listed", function()
    start_server { ["demo/a.lua"] = TOOL, ["demo/b.lua"] = TOOL }
    set_mode("300", "demo")
    directory:delete "demo/a.lua"
    wait_until_removed "demo.a"
    assert.equal("ok", server:call("demo.b").json.data)
  end)

  it("serves a tool 40 directories deep", function()
    start_server { [("d/"):rep(40) .. "a.lua"] = TOOL }
    assert.same({}, reload_errors())
    assert.equal("ok", server:call(("d."):rep(40) .. "a").json.data)
  end)

  it("reports a link to a parent directory and a link to itself as loops", function()
    start_server { ["demo/a.lua"] = TOOL }
    assert(lfs.link("..", directory.path .. "/demo/parent", true))
    assert(lfs.link("self", directory.path .. "/demo/self", true))
    local response = server:post "/admin/reload"
    assert.equal(2, #response.json.data.errors)
    assert.matches("demo/parent[^}]*link that loops back", response.body)
    assert.matches("demo/self[^}]*link that loops;", response.body)
    directory:delete "demo/a.lua"
    wait_until_removed "demo.a"
  end)
end)
