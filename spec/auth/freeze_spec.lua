local fixture = require "spec.auth.fixture"
local redis = require "spec.support.redis"
local solua = require "spec.support.solua"
local suite_options = require "spec.support.suite_options"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local AGENT_ID = "a0000000-0000-4000-8000-000000000001"
local PAUSE_PATH = "/api/v1/agents/" .. AGENT_ID .. "/pause"

for _, backend in ipairs { "SQLite", "Redis" } do
  local it = (backend == "SQLite" or suite_options.run_slow) and it or pending

  describe("solua freeze, with two replicas on " .. backend, function()
    local options, gateway, redis_server, cli, replicas, headers

    before_each(function()
      gateway = upstream.start():on("*", upstream.ok { id = AGENT_ID, status = "running" })
      redis_server = backend == "Redis" and redis.start() or nil
      options = { gateway = gateway, state = temp.create_directory(), tools = fixture.TOOLS }
      options.env = { SOLUA_STORE = redis_server and redis_server.url }
      cli, headers = fixture.create_cli(options), {}
      for name, role in pairs { one = "agent", two = "agent", admin = "operator" } do
        headers[name] = cli.get_headers(("token add %s --role %s"):format(name, role))
      end
      replicas = { solua.serve(options), solua.serve(options) }
    end)

    after_each(function()
      local _ <close> = redis_server
      for _, resource in ipairs { replicas[1], replicas[2], gateway } do
        resource:stop()
      end
      options.state:remove()
    end)

    local function count_writes()
      local count = 0
      for _, request in ipairs(gateway.requests) do
        count = count + (request.method == "POST" and 1 or 0)
      end
      return count
    end

    -- `expected` maps a token's name to the status of its write on each replica.
    local function assert_write_statuses(expected)
      for name, status in pairs(expected) do
        for _, replica in ipairs(replicas) do
          local write_count = count_writes()
          assert.equal(status, replica:call("demo.write", {}, headers[name]).status, name)
          assert.equal(write_count + (status == 200 and 1 or 0), count_writes())
        end
      end
    end

    it("stops every agent's writes until unfreeze, but no read and no operator", function()
      assert.matches("^Frozen: every caller below operator\nStore: ", (cli.run "freeze"))
      assert_write_statuses { one = 403, two = 403, admin = 200 }
      assert.equal(200, replicas[1]:call("demo.caller", {}, headers.one).status)
      cli.assert_rejected("call demo.write --role agent", "solua unfreeze")
      cli.run "unfreeze"
      assert_write_statuses { one = 200, two = 200 }
    end)

    it("stops only the named token, also after a general unfreeze and a rotation", function()
      cli.run "freeze one"
      assert_write_statuses { one = 403, two = 200 }
      assert.matches("\none [^\n]*FROZEN[^\n]*\ntwo [^F]*$", (cli.run "token list"))
      cli.run "freeze"
      assert.matches("^Frozen: one\n", (cli.run "unfreeze"))
      headers.one = cli.get_headers "token rotate one"
      for _, replica in ipairs(replicas) do
        fixture.wait_for_status(replica, headers.one, 200)
      end
      assert_write_statuses { one = 403, two = 200 }
      cli.run "unfreeze one"
      assert_write_statuses { one = 200 }
    end)

    it("rejects an unknown name, an operator, and unfreezing a token that is not frozen", function()
      cli.assert_rejected("freeze three", "No active token is named three")
      cli.assert_rejected("freeze admin", "admin is an operator")
      cli.assert_rejected("unfreeze one", "one has no freeze of its own")
      assert_write_statuses { one = 200 }
    end)

    for line, status in pairs { freeze = 403, ["freeze one"] = 403, ["token revoke one"] = 401 } do
      it(("`%s` stops a running call that has not sent its write"):format(line), function()
        gateway:on("GET /api/v1/wait", "hang")
        local call = replicas[2]:start_call("demo.write", { wait = true }, headers.one)
        local request = gateway:await()
        cli.run(line)
        request.respond(upstream.ok {})
        assert.equal(status, call:await().status)
        assert.equal(0, count_writes())
      end)
    end

    it("with the store unavailable, sends an operator's agent.pause and no other write", function()
      if redis_server then
        redis_server:kill()
      else
        assert(
          os.rename(options.state:write("corrupt", "corrupt"), options.state.path .. "/store.db")
        )
      end
      local response = replicas[1]:call("demo.write", {}, headers.one)
      assert.equal("unreachable", response.json.details.kind)
      response = replicas[1]:call("agent.pause", { agentId = AGENT_ID }, headers.admin)
      assert.equal(200, response.status, response.body)
      assert.same({ 1, PAUSE_PATH }, { count_writes(), gateway.requests[#gateway.requests].path })
    end)
  end)
end
