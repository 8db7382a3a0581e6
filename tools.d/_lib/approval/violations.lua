--- Finds the rules that now forbid a held payment. The platform checks nothing on approval, and its
--- evaluate route consumes the daily and rate limits, so the deny rules are evaluated here.
local agents = require "agents"
local gateway = require "gateway"
local records = require "approval.records"
local solana = require "solana"

local M = {}

local DAY_SECONDS = 24 * 3600

local function contains(list, value)
  for _, item in ipairs(list) do
    if item == value then
      return true
    end
  end
  return false
end

local function to_number(value)
  return tonumber(tostring(value)) or 0
end

-- The amount that policy reads. It is a float, as on the platform, so that a sum cannot overflow.
local function get_amount(record)
  local intent = record.intent or {}
  return math.max(0, to_number(intent.amountLamports or intent.lamports or intent.amount) + 0.0)
end

local function check_maximum(label, value, rule, name)
  if rule[name] and value > to_number(rule[name]) then
    return ("%s %.0f exceeds %s %s"):format(label, value, name, rule[name])
  end
end

local function check_allowed(label, values, allowed)
  for _, value in ipairs(allowed and #allowed > 0 and values or {}) do
    if value ~= "" and not contains(allowed, value) then
      return ("%s %s is not in the allowlist"):format(label, value)
    end
  end
end

-- Returns the inputs of the rules. `history` and `balance` are requested on first use.
local function create_inputs(record, ctx)
  local intent = record.intent or {}
  local loaders = {
    history = function()
      return records.list_recent(record.walletId)
    end,
    balance = function()
      local path = "/wallets/{walletId}/balance"
      return to_number(gateway.get(path, { walletId = record.walletId }).lamports)
    end,
  }
  local inputs = {
    record = record,
    amount = get_amount(record),
    destination = intent.destination or intent.recipient or intent.counterparty or "",
    mint = intent.mint or intent.tokenMint or "",
    pool = intent.pool or "",
    slippage_bps = to_number(intent.slippageBps),
    now = solana.format_time(math.floor(ctx.now())),
  }
  return setmetatable(inputs, {
    __index = function(_, name)
      inputs[name] = loaders[name]()
      return inputs[name]
    end,
  })
end

local function is_today(time, inputs)
  return (time or ""):sub(1, 10) == inputs.now:sub(1, 10)
end

-- Today's payments, including approved ones, which the platform's daily counter omits.
local function sum_paid_today(inputs)
  local total = 0
  for _, record in ipairs(inputs.history) do
    local stage = records.find_stage(record, "submitting") or records.find_stage(record, "signing")
    local is_unsent = record.status == "failed" and not records.find_stage(record, "submitting")
    if stage and not is_unsent and is_today(stage.at, inputs) then
      total = total + get_amount(record)
    end
  end
  return total
end

-- Calls `visit(record, time)` for each policy evaluation that did not deny its transaction.
local function visit_evaluations(inputs, visit)
  for _, record in ipairs(inputs.history) do
    local history = record.stageHistory or {}
    for index, stage in ipairs(history) do
      if stage.status == "policy_eval" and (history[index + 1] or {}).status ~= "failed" then
        visit(record, stage.at)
      end
    end
  end
end

--- By rule type: returns why the rule denies the payment, and whether only solua enforces that.
---@type table<string, fun(rule: table, inputs: table, ctx: solua.Context): string?, boolean?>
local CHECKS = {}

-- A payment made today can have been held since yesterday.
local function is_history_truncated(inputs, ctx)
  return #inputs.history == records.MAX_RECENT_COUNT
    and records.is_within(inputs.history[1].createdAt, 2 * DAY_SECONDS, ctx)
end

function CHECKS.spending_limit(rule, inputs, ctx)
  local reason = check_maximum("amount", inputs.amount, rule, "maxLamportsPerTx")
  if reason or not rule.maxLamportsPerDay then
    return reason
  elseif is_history_truncated(inputs, ctx) then
    return "the wallet has too many recent transactions to check maxLamportsPerDay", true
  end
  local total = sum_paid_today(inputs) + inputs.amount
  return check_maximum("today's total", total, rule, "maxLamportsPerDay"), true
end

function CHECKS.address_allowlist(rule, inputs)
  return check_allowed("destination", { inputs.destination }, rule.addresses)
end

function CHECKS.address_blocklist(rule, inputs)
  if contains(rule.addresses, inputs.destination) then
    return ("destination %s is blocklisted"):format(inputs.destination)
  end
end

function CHECKS.program_allowlist(rule, inputs)
  return check_allowed("program", inputs.record.programIds, rule.programIds)
end

function CHECKS.token_allowlist(rule, inputs)
  return check_allowed("mint", { inputs.mint }, rule.mints)
end

function CHECKS.protocol_allowlist(rule, inputs)
  return check_allowed("protocol", { inputs.record.protocol }, rule.protocols)
end

function CHECKS.time_window(rule, inputs)
  local hour, first, last = tonumber(inputs.now:sub(12, 13)), rule.startHourUtc, rule.endHourUtc
  if (hour - first) % 24 > (last - first) % 24 then
    return ("UTC hour %d is outside the time_window %d-%d"):format(hour, first, last)
  end
end

function CHECKS.max_slippage(rule, inputs)
  return check_maximum("slippageBps", inputs.slippage_bps, rule, "maxBps")
end

function CHECKS.protocol_risk(rule, inputs)
  if rule.protocol ~= inputs.record.protocol then
    return nil
  end
  local concentration_bps = rule.maxPoolConcentrationBps
      and inputs.balance > 0
      and math.min(10000, math.floor(inputs.amount / inputs.balance * 10000 + 0.5))
    or 0
  return check_maximum("slippageBps", inputs.slippage_bps, rule, "maxSlippageBps")
    or check_maximum("pool concentration", concentration_bps, rule, "maxPoolConcentrationBps")
    or check_allowed("pool", { inputs.pool }, rule.allowedPools)
    or check_allowed("program", inputs.record.programIds, rule.allowedPrograms)
end

-- The platform measures loss from the balances that it read for today's transactions.
function CHECKS.portfolio_risk(rule, inputs)
  if not (rule.maxDailyLossLamports or rule.maxDrawdownLamports) then
    return nil
  end
  local opening, peak = nil, inputs.balance
  for _, record in ipairs(inputs.history) do
    if record.preBalanceLamports and is_today(record.createdAt, inputs) then
      opening = opening or to_number(record.preBalanceLamports)
      peak = math.max(peak, to_number(record.preBalanceLamports))
    end
  end
  local loss = math.max(0, (opening or 0) - inputs.balance) + inputs.amount
  local drawdown = peak - math.max(0, inputs.balance - inputs.amount)
  return check_maximum("today's loss", loss, rule, "maxDailyLossLamports")
    or check_maximum("drawdown", drawdown, rule, "maxDrawdownLamports")
end

--- By rule type: the counters that a retry consumes a second time. Returns why it would be denied.
---@type table<string, fun(rule: table, inputs: table, ctx: solua.Context): string?>
local RETRY_CHECKS = {}

function RETRY_CHECKS.rate_limit(rule, inputs, ctx)
  local count = 0
  visit_evaluations(inputs, function(record, time)
    local is_counted = record.agentId == inputs.record.agentId
      and records.is_within(time, rule.windowSeconds, ctx)
    count = count + (is_counted and 1 or 0)
  end)
  if count >= rule.maxTx then
    return ("the rate_limit of %d in %d s is reached"):format(rule.maxTx, rule.windowSeconds)
  end
end

function RETRY_CHECKS.spending_limit(rule, inputs)
  local threshold = rule.requireApprovalAboveLamports or math.huge
  if not rule.maxLamportsPerDay or inputs.amount >= threshold then
    return nil
  end
  local total = inputs.amount
  visit_evaluations(inputs, function(record, time)
    local amount = get_amount(record)
    total = total + (is_today(time, inputs) and amount < inputs.min_threshold and amount or 0)
  end)
  return check_maximum("the platform's daily counter", total, rule, "maxLamportsPerDay")
end

local CONCENTRATION_TYPES = { "swap", "stake", "unstake", "lend_supply", "lend_borrow" }

-- Returns nil for a route that the gateway does not implement: localnet has no agents or risk limits.
local function read_if_implemented(read, ...)
  local ok, result = pcall(read, ...)
  if not ok and result.status ~= 501 then
    error(result)
  end
  return ok and result or nil
end

-- The rules of the wallet's active policies, then its risk limits, which have the same fields.
local function list_rules(record)
  local rules, wallet = {}, { walletId = record.walletId }
  for _, policy in ipairs((gateway.get("/wallets/{walletId}/policies", wallet))) do
    for _, rule in ipairs(policy.active and policy.rules or {}) do
      rules[#rules + 1] = rule
    end
  end
  local protocol =
    read_if_implemented(gateway.get, "/risk/protocols/{protocol}", { protocol = record.protocol })
  if protocol then
    protocol.type = "protocol_risk"
    if not contains(CONCENTRATION_TYPES, record.type) then
      protocol.maxPoolConcentrationBps = nil
    end
    rules[#rules + 1] = protocol
  end
  local portfolio = read_if_implemented(gateway.get, "/risk/portfolio/{walletId}", wallet)
  if portfolio then
    portfolio.type = "portfolio_risk"
    rules[#rules + 1] = portfolio
  end
  return rules
end

local function check_agent(record)
  local agent = record.agentId and read_if_implemented(agents.find_agent, record.agentId)
  local manifest = agent and agent.capabilityManifest
  if not agent then
    return nil
  elseif agent.status == "paused" then
    return ("agent %s is paused: %s"):format(agent.id, agent.pausedReason or "no reason")
  end
  return check_allowed("the agent's intent", { record.type }, agent.allowedIntents)
    or #agent.allowedIntents == 0 and "the agent has no allowedIntents"
    or manifest and check_allowed("the manifest's intent", { record.type }, manifest.allowedIntents)
    or manifest
      and check_allowed("the manifest's protocol", { record.protocol }, manifest.allowedProtocols)
end

--- Returns why the payment is now forbidden, and why a retry would fail it permanently.
---@param record table a held transaction
---@return string[] reasons
---@return string[] retry_reasons
function M.find_violations(record, ctx)
  local inputs, rules = create_inputs(record, ctx), list_rules(record)
  local reasons, retry_reasons = { check_agent(record) or nil }, {}
  inputs.min_threshold = math.huge
  for _, rule in ipairs(rules) do
    local threshold = rule.requireApprovalAboveLamports or math.huge
    inputs.min_threshold = math.min(inputs.min_threshold, threshold)
  end
  for _, rule in ipairs(rules) do
    local reason, is_local
    if CHECKS[rule.type] then
      reason, is_local = CHECKS[rule.type](rule, inputs, ctx)
    end
    reasons[#reasons + 1] = reason
    retry_reasons[#retry_reasons + 1] = not is_local and reason
      or RETRY_CHECKS[rule.type] and RETRY_CHECKS[rule.type](rule, inputs, ctx)
      or nil
  end
  return reasons, retry_reasons
end

return M
