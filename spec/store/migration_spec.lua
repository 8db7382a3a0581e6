-- The stores in spec/fixtures/format_1 were written by solua 0.1.0, with only their expiry times
-- changed. Each token's secret is "secret-of-NAME".
local auth_fixture = require "spec.auth.fixture"
local helpers = require "spec.support.helpers"
local loop = require "spec.support.loop"
local mock_rpc = require "spec.support.mock_rpc"
local process = require "spec.support.process"
local redis = require "spec.support.redis"
local solua = require "spec.support.solua"
local store_fixture = require "spec.store.fixture"
local suite_options = require "spec.support.suite_options"
local temp = require "spec.support.temp"

local TOOLS = {
  ["notes/get.lua"] = helpers.create_tool("read", [[return require("store").get "greeting"]]),
  ["notes/caller.lua"] = helpers.create_tool("read", "return ctx.caller"),
}
local TOKEN_COUNT, KILL_COUNT = 5, 20

local function run_with_input(command, input)
  local result = process.start(command, { stdin = input }):wait()
  assert.same({ 0, "" }, { result.code, result.stderr })
  return result.stdout:match "^%s*(.-)%s*$"
end

local function get_headers(name)
  return { authorization = "Bearer secret-of-" .. name }
end

for backend, file in pairs { SQLite = "store.sql", Redis = "store.redis" } do
  local it = (backend == "SQLite" or suite_options.run_slow) and it or pending

  describe("a format 1 store on " .. backend, function()
    local dump, options, redis_server, cli

    local function run_sql(sql)
      return run_with_input({ "sqlite3", options.state.path .. "/store.db" }, sql)
    end

    local function restore_dump()
      if redis_server then
        run_with_input({ "redis-cli", "-p", redis_server.port }, "FLUSHALL\n" .. dump)
        return
      end
      for _, name in ipairs(store_fixture.list_directory(options.state.path)) do
        options.state:delete(name)
      end
      run_sql(dump)
    end

    local function get_format()
      return redis_server and redis_server:run_command("HGET", "solua:meta", "format")
        or run_sql "PRAGMA user_version"
    end

    before_each(function()
      local input <close> = assert(io.open("spec/fixtures/format_1/" .. file))
      dump = input:read "a"
      redis_server = backend == "Redis" and redis.start() or nil
      options = { state = temp.create_directory(), tools = TOOLS }
      options.rpc = mock_rpc.start(dump:match "(%w+)/vault")
      options.rpc:on("getHealth", { result = "ok" })
      options.env = { SOLUA_STORE = redis_server and redis_server.url }
      cli = auth_fixture.create_cli(options)
      restore_dump()
    end)

    after_each(function()
      local _ <close> = redis_server
      options.rpc:stop()
      options.state:remove()
    end)

    local function assert_contents(server)
      local function get_data(tool, args, name)
        return store_fixture.get_data(server, tool, args, get_headers(name or "admin"))
      end
      assert.same(
        { anyWallet = true, unlimited = true },
        get_data("notes.caller", {}, "unbound").grant
      )
      assert.same(
        { agent = "a0000000-0000-4000-8000-000000000001", unlimited = true },
        get_data("notes.caller", {}, "bound").grant
      )
      assert.equal(403, server:call("tx.retry", {}, get_headers "bound").status)
      assert.equal(403, server:call("wallet.list", {}, get_headers "viewer").status)
      assert.equal(401, server:call("notes.get", {}, get_headers "retired").status)
      assert.equal(401, server:call("notes.get").status)
      assert.equal('{"text":"héllo","count":3}', get_data("notes.get", {}, "viewer"))

      local statuses = {}
      for id in dump:gmatch(redis_server and "names:proposals 0 '(%x+)" or "'proposals', '(%x+)") do
        local status = get_data("proposal.get", { proposalId = id }).status
        table.insert(statuses, status == "expired" and "pending" or status)
      end
      table.sort(statuses)
      assert.same({ "pending", "rejected" }, statuses)
      assert.equal(4, #get_data("web3mcp.list")[1].tools)
    end

    it(
      "serves its tokens, values, proposals and registrations before and after migration",
      function()
        local server <close> = solua.serve(options)
        assert_contents(server)
        local tokens = cli.get_json "token list --json"
        cli.run "freeze unbound"
        cli.run "unfreeze unbound"
        assert.equal("1", get_format())
        cli.run "token add zeta --role reader"
        assert.equal("2", get_format())
        assert.same(tokens, { table.unpack(cli.get_json "token list --json", 1, TOKEN_COUNT) })
        assert_contents(server)
        local restarted <close> = solua.serve(options)
        assert_contents(restarted)
      end
    )

    it("flags each agent token until it gets --limit or --unlimited", function()
      local function list_flagged()
        local output, names = cli.start("doctor"):wait().stdout, {}
        for name in output:gmatch "warn +tokens +(%S+) was migrated" do
          table.insert(names, name)
        end
        assert.equal(#names, select(2, cli.run("token list"):gsub("MIGRATED", "")))
        return names
      end
      cli.run "token update bound --rate 5"
      assert.same({ "bound", "unbound" }, list_flagged())
      cli.run "token update bound --unlimited"
      assert.same({ "unbound" }, list_flagged())
      cli.run "token revoke unbound"
      cli.run "token add unbound --role agent --reuse --limit SOL=1/day"
      assert.same({}, list_flagged())
    end)

    it("loses no change when 8 processes race to migrate it", function()
      local runs = { cli.start "token revoke unbound" }
      for index = 2, 8 do
        runs[index] = cli.start("token add --role reader new-" .. index)
      end
      for _, run in ipairs(runs) do
        local result = run:wait()
        assert.equal(0, result.code, result.stderr)
      end
      assert.equal(TOKEN_COUNT + 7, #cli.get_json "token list --json")
      cli.assert_rejected("token show unbound", "No active token")
    end)

    it("is either unchanged or fully migrated after SIGKILL", function()
      local started_at = loop.now()
      cli.run "token add zeta --role reader"
      local duration_s = loop.now() - started_at
      for index = 1, KILL_COUNT do
        restore_dump()
        local timeout_s = ("%.4f"):format(duration_s * index / KILL_COUNT)
        cli
          .start("token add zeta --role reader", { wrapper = { "timeout", "-sKILL", timeout_s } })
          :wait()
        local token_count = #cli.get_json "token list --json"
        assert.equal(get_format() == "2" and TOKEN_COUNT + 1 or TOKEN_COUNT, token_count)
      end
    end)
  end)
end
