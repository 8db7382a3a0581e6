local json = require "spec.support.json"
local role_case = require "spec.support.role_case"

local case = role_case.new()

local ID = role_case.BOUND_AGENT_ID
local PAUSE = ("POST /agents/%s/pause"):format(ID)

local function script_agent(fields)
  fields.id, fields.walletId = ID, "w"
  case.script_data("GET /agents", { fields, { id = "other", walletId = "x" } })
end

local function script_budget(lamports)
  local budget = lamports and { budgetLamports = lamports } or json.null
  case.script_data(("GET /agents/%s/budget"):format(ID), budget)
end

describe("agents:", function()
  lazy_setup(case.start)
  lazy_teardown(case.stop)
  before_each(function()
    case.reset()
    script_agent { status = "running", allowedIntents = { "swap" }, budgetLamports = 1 }
    script_budget(7)
    case.script_data(PAUSE, { status = "paused" })
  end)

  it("no route activates a stored query_positions step or rule", function()
    local action, path = { type = "query_positions", protocol = "p" }, "/api/v1/agents/" .. ID
    local update = { allowedIntents = { "query_positions" } }
    for _, autonomy in ipairs { { steps = { action } }, { rules = { { ["then"] = action } } } } do
      script_agent { status = "paused", allowedIntents = { "swap" }, autonomy = autonomy }
      for _, call in ipairs {
        { "agent.start", { agentId = ID } },
        { "agent.resume", { agentId = ID } },
        { "agent.capabilities_update", { agentId = ID, allowedIntents = update.allowedIntents } },
        { "gateway.request", { method = "POST", path = path .. "/start" } },
        { "gateway.request", { method = "POST", path = path .. "/resume/" } },
        { "gateway.request", { method = "PUT", path = path .. "/capabilities", body = update } },
      } do
        case.assert_rejected(call[1], call[2], 400, "type cannot be query_positions")
      end
    end
    case.script_data(("PUT /agents/%s/capabilities"):format(ID), { id = ID })
    case.get_data("agent.capabilities_update", { agentId = ID, budgetLamports = 0 })
  end)

  it("agent.start returns 400 for a stored step with intent.dryRun", function()
    script_agent { autonomy = { steps = { { type = "swap", intent = { dryRun = true } } } } }
    case.assert_rejected("agent.start", { agentId = ID }, 400, "steps[0].intent.dryRun")
  end)

  it("policy.evaluate, autoFund and fundLamports return 403 below operator", function()
    case.set_caller "unbound"
    local args = { walletId = "w", type = "transfer_sol", protocol = "system-program" }
    case.assert_rejected("policy.evaluate", args, 403, "operator")
    case.assert_rejected("wallet.create", { autoFund = true }, 403, "autoFund requires")
    case.assert_rejected("wallet.create", { fundLamports = 1 }, 403, "fundLamports requires")
    case.script_data("POST /wallets", { id = "w" })
    case.send_write("wallet.create", { autoFund = false })
  end)

  it("a bound token cannot pause or paper-trade as another agent or wallet", function()
    case.set_caller "bound"
    case.assert_rejected("agent.pause", { agentId = "other" }, 403, ID)
    local trade = { agentId = "other", walletId = "x", type = "query_balance", protocol = "p" }
    case.assert_rejected("strategy.paper_execute", trade, 403, ID)
    trade.agentId = ID
    case.assert_rejected("strategy.paper_execute", trade, 403, "wallet x is not in the scope")
    trade.walletId = "w"
    case.script_data("POST /strategy/paper/execute", {})
    case.send_write("strategy.paper_execute", trade)
  end)

  it("agent.pause names the caller, with or without a reason", function()
    case.set_caller "bound"
    local request = case.send_write("agent.pause", { agentId = ID, reason = " " })
    assert.same({ reason = "paused by bound (role agent)" }, request.json)
    request = case.send_write("agent.pause", { agentId = ID, reason = " x" })
    assert.same({ reason = "paused by bound (role agent): x" }, request.json)
  end)

  it("agent.pause retains an earlier reason, to which only an operator appends", function()
    script_agent { status = "paused", pausedReason = "incident 7" }
    local args = { agentId = ID, reason = "maintenance" }
    case.set_caller "bound"
    assert.equal("incident 7", case.get_data("agent.pause", args).pausedReason)
    assert.same({}, case.list_writes())
    case.set_caller "ana"
    local expected = "incident 7; paused by ana (role operator): maintenance"
    assert.equal(expected, case.send_write("agent.pause", args).json.reason)
  end)

  it("an operator's agent.pause is sent when the agent cannot be read", function()
    case.gateway:reset()
    case.gateway:on("*", { status = 500, body = "Error" })
    case.script_data(PAUSE, { status = "paused" })
    case.send_write("agent.pause", { agentId = ID })
  end)

  it("agent.capabilities_update preserves allowedIntents when it is omitted", function()
    case.script_data(("PUT /agents/%s/capabilities"):format(ID), {})
    local args = { agentId = ID, budgetLamports = 9 }
    local request = case.send_write("agent.capabilities_update", args)
    assert.same({ allowedIntents = { "swap" }, budgetLamports = 9 }, request.json)
  end)

  it("agent.get returns the enforced budget, and short heartbeats on request", function()
    local heartbeats = {}
    for tick = 1, 3 do
      heartbeats[tick] = { context = { tick = tick, recentTransactions = ("x"):rep(300000) } }
    end
    case.script_data("GET /agents/" .. ID, { id = ID }, { heartbeats = heartbeats })
    local agent = case.get_data("agent.get", { agentId = ID })
    assert.same({ 7 }, { agent.budgetLamports, agent.heartbeats })
    agent = case.get_data("agent.get", { agentId = ID, heartbeats = 2 })
    assert.same({ { context = { tick = 2 } }, { context = { tick = 3 } } }, agent.heartbeats)
  end)

  it("agent.manifest_verify returns 400 for an agent with no manifest", function()
    case.assert_rejected("agent.manifest_verify", { agentId = ID }, 400, "has no manifest")
  end)

  for _, action in ipairs { "allocate", "rebalance" } do
    local tool = "treasury." .. action
    it(tool .. " moves only budget that another agent has", function()
      case.script_data("POST /treasury/" .. action, {})
      local args = { sourceAgentId = ID, targetAgentId = "other", lamports = 7 }
      case.send_write(tool, args)
      script_budget(6)
      case.assert_rejected(tool, args, 400, "lamports 7 exceeds")
      script_budget(nil)
      case.assert_rejected(tool, args, 400, "has no budget limit")
      args.targetAgentId = ID
      case.assert_rejected(tool, args, 400, "must differ")
    end)
  end
end)
