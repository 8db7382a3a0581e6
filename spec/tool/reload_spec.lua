local lfs = require "lfs"
local loop = require "spec.support.loop"
local shell = require "spec.support.shell"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"

local function create_tool(expression)
  return ('return { description = "d", effect = "read", run = function(_, ctx) return %s end }'):format(
    expression
  )
end

describe("reload", function()
  local server, directory

  local function start_server(files)
    directory = temp.create_directory(files)
    server = solua.serve { tools = directory }
  end

  local function wait_for_result(name, expected)
    loop.wait_until(function()
      local response = server:call(name).json
      return (response.data or response.details.kind) == expected
    end, nil, ("%s to return %s"):format(name, expected))
  end

  local function get_report(name)
    for _, report in ipairs(server:get("/admin/tools").json.data) do
      if report.name == name then
        return report
      end
    end
  end

  local function wait_for_error(name)
    return loop.wait_until(function()
      return (get_report(name) or {}).error
    end, nil, "an error for " .. name)
  end

  local function rename_file(from, to)
    assert(os.rename(directory.path .. "/" .. from, directory.path .. "/" .. to))
  end

  local function create_symlink(target, name)
    assert(lfs.link(target, directory.path .. "/" .. name, true))
  end

  after_each(function()
    server:stop()
    directory:remove()
  end)

  it("loads each of 30 consecutive writes of the same size", function()
    start_server { ["demo/a.lua"] = create_tool(100) }
    for version = 101, 130 do
      directory:write("demo/a.lua", create_tool(version))
      wait_for_result("demo.a", version)
    end
  end)

  it("loads a file that an editor saves by renaming, and ignores its temporary files", function()
    start_server { ["demo/a.lua"] = create_tool(1) }
    for _, name in ipairs { ".a.lua.swp", "#a.lua#", "4913", "_draft.lua", "a_spec.lua" } do
      directory:write("demo/" .. name, "not Lua")
    end
    create_symlink("someone@host.1", "demo/.#a.lua")
    rename_file("demo/a.lua", "demo/a.lua~")
    directory:write("demo/a.lua.tmp", create_tool(2))
    rename_file("demo/a.lua.tmp", "demo/a.lua")
    wait_for_result("demo.a", 2)
    assert.same({}, server:post("/admin/reload").json.data.errors)
    assert.not_matches("removed", server:log())
  end)

  it("detects created, renamed and deleted directories", function()
    start_server {}
    directory:write("one/two/a.lua", create_tool(1))
    wait_for_result("one.two.a", 1)
    rename_file("one", "other")
    wait_for_result("other.two.a", 1)
    wait_for_result("one.two.a", "unknown_tool")
    directory:write("other/two/a.lua", create_tool(2))
    wait_for_result("other.two.a", 2)
    directory:delete "other"
    wait_for_result("other.two.a", "unknown_tool")
  end)

  it("loads the tools of the new branch after git checkout", function()
    start_server { ["demo/a.lua"] = create_tool(1), ["demo/old.lua"] = create_tool(1) }
    local function run_git(...)
      shell.run {
        "git",
        "-C",
        directory.path,
        "-c",
        "user.name=spec",
        "-c",
        "user.email=spec@localhost",
        "-c",
        "commit.gpgsign=false",
        ...,
      }
    end
    run_git("init", "--quiet", "--initial-branch=first")
    run_git("add", ".")
    run_git("commit", "--quiet", "--message=first")
    run_git("checkout", "--quiet", "-b", "second")
    rename_file("demo/old.lua", "demo/new.lua")
    directory:write("demo/a.lua", create_tool(2))
    run_git("add", "--all")
    run_git("commit", "--quiet", "--message=second")
    wait_for_result("demo.old", "unknown_tool")
    run_git("checkout", "--quiet", "first")
    wait_for_result("demo.a", 1)
    wait_for_result("demo.old", 1)
    wait_for_result("demo.new", "unknown_tool")
    assert.not_matches('"removed","tool":"demo.a"', server:log(), 1, true)
  end)

  it("loads the new version after a ConfigMap swaps ..data", function()
    start_server { ["..v1/demo/a.lua"] = create_tool(1), ["..v1/flat.a.lua"] = create_tool(1) }
    create_symlink("..v1", "..data")
    create_symlink("..data/demo", "demo")
    create_symlink("..data/flat.a.lua", "flat.a.lua")
    wait_for_result("demo.a", 1)
    for version = 2, 4 do
      directory:write(("..v%d/demo/a.lua"):format(version), create_tool(version))
      directory:write(("..v%d/flat.a.lua"):format(version), create_tool(version))
      create_symlink("..v" .. version, "..data_tmp")
      rename_file("..data_tmp", "..data")
      directory:delete("..v" .. version - 1)
      wait_for_result("demo.a", version)
      wait_for_result("flat.a", version)
    end
  end)

  it("detects by polling a write through a hard link, which sends no event", function()
    start_server { ["demo/a.lua"] = create_tool(1) }
    local other_directory <close> = temp.create_directory()
    assert(lfs.link(directory.path .. "/demo/a.lua", other_directory.path .. "/hard-link"))
    other_directory:write("hard-link", create_tool(2))
    wait_for_result("demo.a", 2)
  end)

  it(
    "reloads only the tools that require a changed module, directly, indirectly or dynamically",
    function()
      start_server {
        ["_lib/inner.lua"] = "return 1",
        ["_lib/deep/outer.lua"] = 'return (require "inner")',
        ["demo/direct.lua"] = "local n = require('inner') " .. create_tool "n",
        ["demo/indirect.lua"] = create_tool 'require "deep.outer"',
        ["demo/computed.lua"] = create_tool 'require("in" .. "ner")',
        ["demo/apart.lua"] = '-- require "inner"\n' .. create_tool '"require nothing"',
      }
      local loaded_at = get_report("demo.apart").loadedAt
      directory:write("_lib/inner.lua", "return 2")
      for _, name in ipairs { "direct", "indirect", "computed" } do
        wait_for_result("demo." .. name, 2)
      end
      assert.equal(loaded_at, get_report("demo.apart").loadedAt)
    end
  )

  it("serves the last valid version while a file is partially written", function()
    local source = create_tool '"second"'
    start_server { ["demo/a.lua"] = create_tool '"first"' }
    local digest = get_report("demo.a").digest
    for length = 0, #source - 1, 3 do
      directory:write("demo/a.lua", source:sub(1, length))
      assert.equal(1, #server:post("/admin/reload").json.data.errors)
      assert.equal("first", server:call("demo.a").json.data)
    end
    assert.equal(digest, get_report("demo.a").digest)
    assert.matches("/demo/a.lua:1: ", get_report("demo.a").error)
    directory:write("demo/a.lua", source)
    wait_for_result("demo.a", "second")
    assert.is_nil(get_report("demo.a").error)
  end)

  it("serves a tool with its previous module while the new one is invalid or deleted", function()
    start_server { ["_lib/n.lua"] = "return 1", ["demo/a.lua"] = create_tool 'require "n"' }
    for _, invalid_source in ipairs { "return (", "error 'no'", "local M = {}" } do
      directory:write("_lib/n.lua", invalid_source)
      server:post "/admin/reload"
      assert.matches("demo/a.lua:1: _lib/n.lua", get_report("demo.a").error)
      assert.equal(1, server:call("demo.a").json.data)
    end
    directory:write("_lib/n.lua", "return 2")
    wait_for_result("demo.a", 2)
    directory:delete "_lib"
    assert.matches('no module "n"', wait_for_error "demo.a")
    assert.equal(2, server:call("demo.a").json.data)
    directory:write("_lib/n.lua", "return 3")
    wait_for_result("demo.a", 3)
  end)

  it(
    "serves the previous version of an invalid module that is required only at call time",
    function()
      start_server {
        ["_lib/n.lua"] = "return 1",
        ["_lib/lazy.lua"] = 'return function(more) return more and require "absent" or require "n" end',
        ["demo/lazy.lua"] = create_tool 'require("lazy")()',
        ["demo/computed.lua"] = create_tool 'require(("N"):lower())',
      }
      directory:write("_lib/n.lua", "return (")
      server:post "/admin/reload"
      for _, name in ipairs { "demo.lazy", "demo.computed" } do
        assert.equal(1, server:call(name).json.data)
      end
      directory:write("_lib/n.lua", "return 2")
      wait_for_result("demo.lazy", 2)
      wait_for_result("demo.computed", 2)
    end
  )

  it("completes an in-flight call with the tool versions from its start", function()
    local outer = create_tool 'require("gateway").get "/wait" and ctx.call "demo.inner"'
    start_server { ["demo/outer.lua"] = outer, ["demo/inner.lua"] = create_tool(1) }
    server.gateway:on("*", "hang")
    local pending = server:start_call "demo.outer"
    local request = server.gateway:await()
    directory:write("demo/inner.lua", create_tool(2))
    directory:delete "demo/outer.lua"
    wait_for_result("demo.inner", 2)
    request.respond { body = { data = true } }
    assert.equal(1, pending:await().json.data)
  end)

  it(
    "overrides a tool from a later directory, hides it while invalid, and restores it on deletion",
    function()
      start_server { ["wallet/get.lua"] = "broken" }
      assert.equal(404, server:call("wallet.get").status)
      directory:write("wallet/get.lua", create_tool '"mine"')
      wait_for_result("wallet.get", "mine")
      directory:delete "wallet/get.lua"
      wait_for_result("wallet.get", "invalid")
    end
  )

  it("does not apply a later directory's _lib to the bundled tools", function()
    start_server {
      ["_lib/types.lua"] = 'return "mine"',
      ["demo/a.lua"] = create_tool 'require "policy_schema" and require "types"',
    }
    assert.equal("mine", server:call("demo.a").json.data)
    assert.equal("walletId is required", server:call("wallet.get").json.error)
  end)

  it("retains the existing tool when a new name collides with it", function()
    start_server { ["demo_b/c.lua"] = create_tool(1) }
    directory:write("demo/b_c.lua", create_tool(2))
    assert.matches("collides with demo_b/c.lua", wait_for_error "demo.b_c")
    assert.equal(1, server:call("demo_b_c").json.data)
    directory:delete "demo_b"
    wait_for_result("demo_b_c", 2)
  end)

  it(
    "retries an invalid file on SIGHUP, and lists each file's path and digest in /admin/tools",
    function()
      start_server { ["demo/a.lua"] = create_tool(1), ["demo/broken.lua"] = 'print "tried"' }
      local report = get_report "demo.a"
      local sum <close> = assert(io.popen(shell.quote { "sha256sum", report.file }))
      assert.equal(directory.path .. "/demo/a.lua", report.file)
      assert.equal(sum:read(64), report.digest)
      assert.matches("^%d+%-%d+%-%d+T[%d:.]+Z$", report.loadedAt)

      assert.not_matches("tried.*tried", server:log())
      server:signal "HUP"
      loop.wait_until(function()
        return server:log():find "tried.*tried"
      end)
    end
  )
end)
