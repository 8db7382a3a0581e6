-- Calls that solua holds, on two replicas of each store.
local approvals = require "spec.support.approvals"
local helpers = require "spec.support.helpers"
local json = require "spec.support.json"
local loop = require "spec.support.loop"
local redis = require "spec.support.redis"
local solua = require "spec.support.solua"
local upstream = require "spec.support.upstream"

local RECIPIENT = "9WzDXwBbmkg8ZTbNMqUxvQRAyrZzDsGYdLVL9zYtAWWM"

for _, backend in ipairs { "SQLite", "Redis" } do
  describe("a held call on " .. backend, function()
    local store, env, server, replica, gateway, agent, operator

    local function start_replica(extra_env)
      local variables = { SOLUA_STORE = env.SOLUA_STORE }
      for name, value in pairs(extra_env or {}) do
        variables[name] = value
      end
      return solua.serve {
        env = variables,
        state = server.state,
        tools = server.tools,
        gateway = gateway,
      }
    end

    local function call(tool, args, headers)
      return approvals.get_result(server, tool, args, headers or operator)
    end

    local function hold(tool, args, headers)
      return approvals.hold_call(server, tool, args or {}, headers or agent)
    end

    local function assert_fails(status, pattern, tool, args, headers)
      local response = server:call(tool, args, headers or operator)
      assert.equal(status, response.status, response.body)
      assert.matches(pattern, response.json.error)
      return response.json.details
    end

    local function list_writes()
      local bodies = {}
      for _, request in ipairs(gateway.requests) do
        bodies[#bodies + 1] = request.method == "POST" and (request.json or {}) or nil
      end
      return bodies
    end

    local function create_agent(name, ...)
      return approvals.create_token(server, name, "agent", "--any-wallet", ...)
    end

    lazy_setup(function()
      store = backend == "Redis" and redis.start() or nil
      env = { SOLUA_STORE = store and store.url }
      server = solua.serve { env = env, tools = approvals.TOOLS }
      server.command_env, gateway = env, server.gateway
      agent = create_agent("bot", "--unlimited")
      operator = approvals.create_token(server, "ops", "operator")
      replica = start_replica()
    end)

    lazy_teardown(function()
      replica:stop()
      server:stop()
      local _ <close> = store
    end)

    before_each(function()
      gateway:reset()
      gateway:on("POST /api/v1/send", upstream.ok { sent = true })
      gateway:on("GET /api/v1/wallets", upstream.ok(json.array()))
    end)

    for _, tool in ipairs { "always", "large", "route", "typed", "primitive", "caught", "outer" } do
      it(("sends nothing for %s until approved, and then one request"):format(tool), function()
        local id = hold(tool, { to = tool, size = 11 })
        assert.same({}, list_writes())
        assert.equal("succeeded", call("approval.approve", id).status)
        assert.equal(1, #list_writes())
        assert.equal(tool, list_writes()[1].to)
        assert.equal(tool ~= "route" and "bot" or nil, list_writes()[1].by)
        assert.same({ sent = true }, call("approval.get", id, agent).result)
        assert_fails(400, "not pending: its status is succeeded", "approval.approve", id)
      end)
    end

    it("runs at once if the approval function returns false, and not if it raises", function()
      assert.same({ sent = true }, call("large", { size = 10 }, agent))
      assert_fails(500, "compare", "large", { size = "ten" }, agent)
      assert.equal(1, #list_writes())
    end)

    it("withholds the result of a read tool until approved", function()
      local id = hold "secret"
      assert.is_nil(call("approval.get", id, agent).result)
      assert.same({ value = 42 }, call("approval.approve", id).result)
    end)

    it("runs once for 12 concurrent approvals on two replicas", function()
      local id, pending, success_count = hold("always", { to = "race" }), {}, 0
      for index = 1, 12 do
        pending[index] = (index % 2 == 0 and server or replica):start_call(
          "approval.approve",
          id,
          operator
        )
      end
      for _, request in ipairs(pending) do
        success_count = success_count + (request:await().status == 200 and 1 or 0)
      end
      assert.same({ 1, 1 }, { success_count, #list_writes() })
    end)

    it("returns one approvalId for the same arguments, on any replica", function()
      local id = hold("always", { to = "same", size = 1 })
      assert.same(id, approvals.hold_call(replica, "always", { size = 1, to = "same" }, agent))
      assert.not_same(id, hold("always", { to = "same", size = 2 }))
      assert.not_same(id, hold("always", { to = "same", size = 1 }, operator))
      call("approval.cancel", id, agent)
      assert.not_same(id, hold("always", { to = "same", size = 1 }))
    end)

    it("rejects approval by the requester, and by an agent", function()
      local id = hold("always", { to = "own" }, operator)
      assert_fails(403, "another operator", "approval.approve", id)
      assert_fails(403, "operator role", "approval.approve", hold "always", agent)
      assert.same({}, list_writes())
    end)

    it("never runs a rejected or a cancelled call", function()
      local rejected, cancelled = hold("always", { to = "a" }), hold("always", { to = "b" })
      call("approval.reject", { approvalId = rejected.approvalId, note = "Too much" })
      assert_fails(403, "Only its requester", "approval.cancel", cancelled)
      call("approval.cancel", cancelled, agent)
      assert_fails(400, "status is rejected", "approval.approve", rejected)
      assert_fails(400, "status is cancelled", "approval.approve", cancelled)
      local record = call("approval.get", rejected, agent)
      assert.same({ "ops", "Too much" }, { record.decidedBy, record.note })
      assert.equal("failed", call("journal.get", { id = record.holdEntryId }).status)
      assert.same({}, list_writes())
    end)

    it("hides a request from another agent, and limits each to 64 of 32 KiB", function()
      local id, other = hold "always", create_agent("other", "--unlimited")
      assert_fails(400, "No approval has", "approval.get", id, other)
      assert_fails(400, "No approval has", "approval.cancel", id, other)
      assert.equal(0, #call("approval.list", {}, other).approvals)
      assert_fails(413, "32768", "always", { to = ("x"):rep(32768) }, other)
      for index = 1, 64 do
        id = hold("always", { size = index }, other)
      end
      assert_fails(429, "64 calls", "always", { size = 65 }, other)
      assert.same(id, hold("always", { size = 64 }, other))
      assert.equal(64, #call("approval.list", {}, other).approvals)
      call("approval.cancel", id, other)
      hold("always", { size = 65 }, other)
    end)

    it("fails a tool that asks for approval after a write", function()
      assert.equal("outcome_unknown", server:call("late", {}, agent).json.details.kind)
      local details = server:call("outer_late", { to = "late" }, agent).json.details
      assert.same({ "outcome_unknown", true }, { details.kind, details.data.awaitingApproval })
    end)

    it("holds a nested call again when its approved caller reaches it", function()
      local record = call("approval.approve", hold("outer_held", { to = "twice" }))
      assert.same({ "superseded", {} }, { record.status, list_writes() })
      call("approval.approve", { approvalId = record.result.approvalId })
      assert.same({ { to = "twice", by = "bot" } }, list_writes())
    end)

    it("fails a run whose details differ from those approved", function()
      gateway:on("GET /api/v1/quote", upstream.ok "1", upstream.ok "2")
      assert_fails(403, "differ from those", "approval.approve", hold "quoted")
      assert.same({}, list_writes())
    end)

    it("fails a run after an indirect module changed", function()
      local id = hold "modular"
      server.tools:write("_lib/inner_module.lua", "return { version = 2 }")
      local changed <close> = start_replica()
      local response = changed:call("approval.approve", id, operator)
      assert.matches("was changed or removed", response.json.error)
      assert.equal("failed", call("approval.get", id, agent).status)
    end)

    for _, command in ipairs { "revoke", "rotate" } do
      it("fails a run after token " .. command, function()
        local id = hold("always", {}, create_agent(command, "--unlimited"))
        approvals.run_command(server, "token", command, command)
        assert_fails(403, "revoked or rotated", "approval.approve", id)
        assert.same({ "failed", {} }, { call("approval.get", id).status, list_writes() })
      end)
    end

    it("stays pending during a freeze, and runs after it", function()
      local id = hold("always", { to = "frozen" })
      approvals.run_command(server, "freeze")
      local response = server:call("approval.approve", id, operator)
      approvals.run_command(server, "unfreeze")
      assert.matches("still pending: .*frozen", response.json.error)
      assert.same({}, list_writes())
      assert.equal("succeeded", call("approval.approve", id).status)
    end)

    it("checks the limit at the run, and records the payment in one entry", function()
      local payer = create_agent("payer", "--limit", "SOL=3/day", "--approve-above", "SOL=1")
      local first = hold("pay", { lamports = 2000000000, to = RECIPIENT }, payer)
      local second = hold("pay", { lamports = 2000000001, to = RECIPIENT }, payer)
      local item = call("approval.list", {}, payer).approvals[1]
      assert.same(
        { "payer", "SOL", "2000000000", RECIPIENT },
        { item.caller, item.asset, item.amount, item.recipient }
      )
      assert.matches("approve%-above", item.reason)
      local record = call("approval.approve", first)
      assert_fails(403, "Spending limit exceeded", "approval.approve", second)
      assert.equal(1, #list_writes())
      local entries = helpers.map({ record.holdEntryId, record.runEntryId }, function(id)
        local entry = call("journal.get", { id = id }, payer)
        return { entry.approvalId, entry.status, entry.amount }
      end)
      assert.same(
        { { first.approvalId, "succeeded" }, { first.approvalId, "succeeded", "2000000000" } },
        entries
      )
    end)

    it("runs the call of a tokenless caller with its stored grant", function()
      local flags =
        { "--role", "agent", "--any-wallet", "--limit", "SOL=3/day", "--approve-above", "SOL=1" }
      local ids = helpers.map({ 2000000000, 2000000001 }, function(lamports)
        local result = solua.run(
          { "call", "pay", json.encode { lamports = lamports } },
          { flags = flags, env = env, state = server.state, tools = server.tools }
        )
        return { approvalId = assert(result.stdout:match '"approvalId": ?"(%x+)"', result.stderr) }
      end)
      call("approval.approve", ids[1])
      assert_fails(403, "Spending limit exceeded", "approval.approve", ids[2])
      assert.same({ { by = "cli" } }, list_writes())
    end)

    it("expires after SOLUA_APPROVAL_TTL, with no reader", function()
      local brief <close> = start_replica { SOLUA_APPROVAL_TTL = "1" }
      local id = approvals.hold_call(brief, "always", { to = "brief" }, agent)
      local entry_id = call("approval.get", id).holdEntryId
      loop.wait_until(function()
        return call("journal.get", { id = entry_id }).approvalStatus == "expired"
      end)
      assert_fails(400, "status is expired", "approval.approve", id)
    end)

    it("after kill -9, runs a call that had not written, and never one that had", function()
      local victim = start_replica { SOLUA_TIMEOUT = "3" }
      local unsent, sent = hold("slow", { to = "unsent" }), hold("always", { to = "sent" })
      gateway:on("POST /api/v1/send", "hang", upstream.ok { sent = true })
      gateway:on("GET /api/v1/quote", "hang", upstream.ok "1")
      local _ <close> = victim:start_call("approval.approve", unsent, operator)
      local _ <close> = victim:start_call("approval.approve", sent, operator)
      gateway:await(2)
      victim:kill()
      assert_fails(400, "status is running", "approval.approve", unsent)
      loop.wait_until(function()
        return call("approval.get", sent).status == "outcome_unknown"
          and call("approval.get", unsent).status == "pending"
      end, 20)
      assert_fails(400, "status is outcome_unknown", "approval.approve", sent)
      call("approval.approve", unsent)
      assert.same({ { to = "sent", by = "bot" }, { to = "unsent", by = "bot" } }, list_writes())
    end)
  end)
end
