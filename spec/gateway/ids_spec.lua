local json = require "spec.support.json"
local role_case = require "spec.support.role_case"

local case = role_case.new()

local UUID = "7945522f-550c-492d-a3cd-5377e08969ea"
local ADDRESS = "A8U8TUZ8V7e4Mm7DVuXjXbE1cSVAsGd4fh78oGohres2"
local STEP = { type = "swap", protocol = "orca", timestamp = "2026-03-01T10:00:00Z" }
local ENTITY_ROUTES = {
  walletId = "GET /wallets/",
  agentId = "GET /agents/",
  txId = "GET /transactions/",
}

-- The tool, its id argument, its route, the platform's response for any id, and other arguments.
local EXAMPLES = {
  { "policy.list_wallet", "walletId", "GET /wallets/%s/policies", json.array() },
  { "tx.pending_approvals", "walletId", "GET /wallets/%s/pending-approvals", json.array() },
  { "risk.get_portfolio", "walletId", "GET /risk/portfolio/%s", json.null },
  { "agent.budget", "agentId", "GET /agents/%s/budget", json.null },
  { "strategy.paper_list", "agentId", "GET /strategy/paper/%s", json.array() },
  { "audit.events", "walletId", "GET /audit/events", json.array() },
  { "audit.events", "agentId", "GET /audit/events", json.array() },
  { "audit.events", "txId", "GET /audit/events", json.array() },
  { "policy.create", "walletId", "POST /policies", {}, { name = "n" } },
  { "policy.evaluate", "walletId", "POST /evaluate", {}, { type = "t", protocol = "p" } },
  { "risk.set_portfolio", "walletId", "PUT /risk/portfolio/%s", {} },
  { "agent.create", "walletId", "POST /agents", {}, { name = "n" } },
  {
    "strategy.backtest",
    "walletId",
    "POST /strategy/backtest",
    {},
    { name = "n", steps = { STEP } },
  },
}

describe("ids and policy rules:", function()
  lazy_setup(case.start)
  lazy_teardown(case.stop)
  before_each(case.reset)

  for _, example in ipairs(EXAMPLES) do
    local tool, name, route, data, args = table.unpack(example)
    it(("%s returns 400 until its %s exists"):format(tool, name), function()
      args = args or {}
      for _, id in ipairs { ADDRESS, UUID } do
        args[name] = id
        case.script_data(route:format(id), data)
        case.assert_rejected(tool, args, 400, ("Unknown %s %s"):format(name, id))
      end
      case.script_data(ENTITY_ROUTES[name] .. UUID, { id = UUID })
      case.get_data(tool, args)
    end)
  end

  it("tx.list_by_wallet returns 400 until its walletId exists", function()
    case.script_data(("GET /wallets/%s/transactions"):format(UUID), json.array())
    case.assert_rejected("tx.list_by_wallet", { walletId = UUID }, 400, "Unknown walletId")
    case.script_data("GET /wallets/" .. UUID, { id = UUID })
    assert.same({}, case.get_data("tx.list_by_wallet", { walletId = UUID }))
  end)

  it("wallet.overview returns 400, not empty lists, for an unknown walletId", function()
    case.script_data(("GET /wallets/%s/policies"):format(UUID), json.array())
    case.assert_rejected("wallet.overview", { walletId = UUID }, 400, "Unknown walletId")
  end)

  it("wallet.list rejects a walletId as publicKey", function()
    case.assert_rejected("wallet.list", { publicKey = UUID }, 400, "must be a base58 address")
    case.script_data("GET /wallets", json.array())
    case.get_data("wallet.list", { publicKey = ADDRESS })
    case.get_data("wallet.list", { publicKey = " " })
  end)

  it("a failed existence check is an upstream error, not an empty list", function()
    case.script_data("GET /wallets/w/policies", json.array())
    case.gateway:on("GET /api/v1/wallets/w", { status = 500, body = "Error" })
    case.assert_rejected("policy.list_wallet", { walletId = "w" }, 500, "500")
  end)

  it("a limit on a misspelt protocol, or a walletId in a blocklist, returns 400", function()
    case.script_data("GET /wallets/w", {})
    case.assert_rejected("risk.set_protocol", { protocol = "Orca" }, 400, "Unknown protocol Orca")
    case.assert_rejected("risk.get_protocol", { protocol = "Orca" }, 400, "Unknown protocol Orca")
    for text, rule in pairs {
      ["Unknown protocol Orca"] = { type = "protocol_risk", protocol = "Orca" },
      ["rules[0].addresses[1]"] = { type = "address_blocklist", addresses = { ADDRESS, UUID } },
    } do
      local args = { walletId = "w", name = "n", rules = { rule } }
      case.assert_rejected("policy.create", args, 400, text)
      case.assert_rejected("policy.update", { policyId = "p", rules = { rule } }, 400, text)
    end
  end)

  it("a wallet's second active rate_limit returns 400", function()
    local rule = { type = "rate_limit", maxTx = 5, windowSeconds = 1 }
    local active = { id = "p", walletId = "w", active = true, rules = { rule } }
    local inactive = { id = "q", walletId = "w", active = false, rules = { rule } }
    case.script_data("GET /wallets/w", {})
    case.script_data("GET /wallets/w/policies", { active, inactive })
    case.script_data("GET /policies/p/versions", { active })
    case.script_data("GET /policies/q/versions", { inactive })
    case.script_data("PUT /policies/p", {})
    local text = "2 active rate_limit rules"
    case.assert_rejected(
      "policy.create",
      { walletId = "w", name = "n", rules = { rule } },
      400,
      text
    )
    case.assert_rejected("policy.update", { policyId = "q", active = true }, 400, text)
    case.assert_rejected("policy.update", { policyId = "p", rules = { rule, rule } }, 400, text)
    case.send_write("policy.update", { policyId = "p", rules = { rule } })
  end)
end)
