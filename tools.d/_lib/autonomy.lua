--- The schema and checks of a platform agent's scheduled steps and rules.
local ids = require "ids"
local ignored_options = require "intent.ignored_options"
local positions = require "intent.positions"
local s = require "schema"
local semantics = require "intent.semantics"
local types = require "types"
local validation = require "intent.validation"

local M = {}

local seconds = s.integer({ min = 1, max = 86400 }):optional()
local max_runs = types.positive_integer:optional()

local function build_action_schema(fields)
  fields.type = types.intent_type
  fields.protocol = types.name
  fields.intent = types.open_object:optional()
  fields.gasless = types.optional_boolean
  fields.paperOnly = types.optional_boolean
  return s.object(fields)
end

local step = build_action_schema { id = types.label, cooldownSeconds = seconds, maxRuns = max_runs }

local condition = s.object {
  metric = s.enum { "tick", "balance_lamports", "known_wallets_count" },
  op = s.enum { "gt", "gte", "lt", "lte", "eq" },
  value = s.number(),
}

local rule = s.object {
  id = types.label,
  when = s.array(condition, { min = 1 }):describe "All must be true",
  ["then"] = build_action_schema {},
  cooldownSeconds = seconds,
  maxRuns = max_runs,
}

local autonomy = s.object {
  enabled = types.optional_boolean:describe "Default false",
  mode = s.enum({ "execute", "paper" }):optional():describe "Default execute",
  cadenceSeconds = seconds:describe "Default 30",
  maxActionsPerHour = s.integer({ min = 1, max = 3600 }):optional():describe "Default 60",
  steps = s.array(step):optional(),
  rules = s.array(rule):optional(),
}

M.schema = autonomy:optional():describe(
  "Runs after agent.start. An intent is as in tx.create; its strings may contain {{tick}}, "
    .. "{{balanceLamports}}, or the wallet ids {{walletId}}, {{knownWallet0}} and {{knownWallet1}}."
)

M.execution_mode = s.enum({ "autonomous", "supervised" }):optional():describe(
  "Default autonomous. supervised only disables autonomy steps and rules. It holds no payment: "
    .. "agent.execute pays immediately in both modes. To require approval, create a spending_limit "
    .. "policy with requireApprovalAboveLamports."
)

local function get_table(parent, name)
  return type(parent) == "table" and type(parent[name]) == "table" and parent[name] or {}
end

local function check_action(action, ctx, path)
  if action.type == positions.TYPE then
    ctx.fail(
      path
        .. ".type cannot be query_positions, which stops the platform saving transactions: "
        .. "call tx.positions and tx.escrows instead"
    )
  end
  ignored_options.check(action, ctx, path, { intent = true, gasless = true, paperOnly = true })
  validation.check(action, ctx, path .. ".intent")
  if validation.is_object(action.intent) then
    semantics.add_escrow_index_members(action)
  end
end

--- Checks the action of each step and rule in `args.autonomy`, which may be unvalidated JSON.
---@param args {autonomy?: any}
function M.check(args, ctx)
  local steps, rules = get_table(args.autonomy, "steps"), get_table(args.autonomy, "rules")
  for index in ipairs(steps) do
    check_action(get_table(steps, index), ctx, ("autonomy.steps[%d]"):format(index - 1))
  end
  for index in ipairs(rules) do
    check_action(
      get_table(rules[index], "then"),
      ctx,
      ("autonomy.rules[%d].then"):format(index - 1)
    )
  end
end

--- Checks the stored steps and rules of agent `agent_id`, which another client may have written.
---@param agent_id string
function M.check_stored(agent_id, ctx)
  local agent = ids.get_agent(agent_id, ctx)
  local ok, failure = pcall(M.check, agent, ctx)
  if not ok then
    local message = "Replace the stored autonomy of agent %s with agent.capabilities_update: %s"
    ctx.fail(message:format(agent_id, (failure --[[@as solua.Failure]]).message or failure))
  end
end

--- Checks a capabilities update. One that allows query_positions, and keeps the stored autonomy,
--- can activate a stored step of that type in a running agent.
---@param agent_id string
---@param update {autonomy?: any, allowedIntents?: any} may be unvalidated JSON
function M.check_update(agent_id, update, ctx)
  M.check(update, ctx)
  for _, intent_type in ipairs(get_table(update, "allowedIntents")) do
    if intent_type == positions.TYPE and not update.autonomy then
      return M.check_stored(agent_id, ctx)
    end
  end
end

return M
