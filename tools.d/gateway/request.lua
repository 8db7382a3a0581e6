local autonomy = require "autonomy"
local cost = require "payment.cost"
local creation = require "payment.create"
local gateway = require "gateway"
local ignored_options = require "intent.ignored_options"
local json = require "json"
local original = require "payment.original"
local positions = require "intent.positions"
local s = require "schema"
local semantics = require "intent.semantics"
local types = require "types"
local validation = require "intent.validation"
local wallet = require "intent.wallet"

local BODY_METHODS = { POST = true, PUT = true, PATCH = true }

local function parse_entity_id(path)
  return path:match "^/+[^/]+/+([^/]+)"
end

-- The journal reads these members. The gateway validates the rest.
local function check_member_types(body, ctx)
  for _, name in ipairs { "walletId", "agentId", "type", "idempotencyKey" } do
    if body[name] ~= nil and (type(body[name]) ~= "string" or #body[name] > 128) then
      ctx.fail(("body.%s must be a string of at most 128 bytes"):format(name))
    end
  end
  if body.intent ~= nil and not validation.is_object(body.intent) then
    ctx.fail("body.intent must be an object, received " .. json.encode(body.intent))
  end
end

local function create_transaction(path, body, ctx)
  check_member_types(body, ctx)
  local exempt = { intent = true, gasless = true, idempotencyKey = true }
  ignored_options.check(body, ctx, "body", exempt)
  semantics.reject_paper_only(body.intent, ctx)
  validation.check(body, ctx)
  if body.type == positions.TYPE then
    return positions.query(body.walletId, body.protocol, ctx)
  end
  return creation.create_transaction(path, body, ctx)
end

local function execute_as_agent(path, body, ctx)
  check_member_types(body, ctx)
  ignored_options.check(body, ctx, "body", { intent = true, gasless = true, idempotencyKey = true })
  validation.check(body, ctx)
  if body.type == positions.TYPE then
    local wallet_id = wallet.get_id({ agentId = parse_entity_id(path) }, ctx)
    return positions.query(wallet_id, body.protocol, ctx)
  end
  body.agentId, body.walletId = parse_entity_id(path), nil
  return creation.create_transaction("/agents/{agentId}/execute", body, ctx)
end

local function resume_transaction(path, body, ctx)
  ignored_options.check(body, ctx, "body")
  local record = gateway.get("/transactions/{txId}", { txId = parse_entity_id(path) })
  return original.resume_transaction(path:lower():match "(%a+)/*$", record, ctx)
end

local function reject_transaction(path, _, ctx)
  return ctx.call("tx.reject", { txId = parse_entity_id(path) })
end

-- The POST routes that send or cancel a payment, by the pattern of their normalized path.
local PAYMENT_ROUTES = {
  ["^/transactions$"] = create_transaction,
  ["^/agents/[^/]+/execute$"] = execute_as_agent,
  ["^/transactions/[^/]+/approve$"] = resume_transaction,
  ["^/transactions/[^/]+/retry$"] = resume_transaction,
  ["^/transactions/[^/]+/reject$"] = reject_transaction,
}

--- Returns `path` as a lenient router or proxy reads it: in lower case, with no empty segment.
local function normalize_path(path)
  return (path:lower():gsub("/+", "/"):gsub("/$", ""))
end

local function find_payment_handler(route)
  for pattern, handler in pairs(PAYMENT_ROUTES) do
    if route:find(pattern) then
      return handler
    end
  end
end

local function check_autonomy(route, path, body, ctx)
  local action = route:match "^/agents/[^/]+/([^/]+)$"
  if action == "start" or action == "resume" then
    autonomy.check_stored(parse_entity_id(path), ctx)
  elseif action == "capabilities" then
    autonomy.check_update(parse_entity_id(path), body, ctx)
  else
    autonomy.check(body, ctx)
  end
end

return {
  description = "Call any gateway route under /api/v1. Prefer a named tool, which checks its "
    .. "arguments. DELETE /api/v1/agents deletes every agent.",
  effect = "admin",
  generic = true,
  settings = cost.SETTINGS,
  input = s.object {
    path = s.string { max = 500, pattern = "^/api/v1/[a-zA-Z0-9/_:-]*$" },
    method = s.enum({ "GET", "POST", "PUT", "PATCH", "DELETE" }):default "GET",
    query = s.map(s.any_of { s.string(), s.number(), s.boolean() }):optional(),
    body = types.open_object:optional():describe "For POST, PUT and PATCH",
  },
  run = function(args, ctx)
    local path, body = args.path:sub(#"/api/v1" + 1), args.body or {}
    local route = normalize_path(path)
    local handle_payment = args.method == "POST" and find_payment_handler(route)
    if route:find "^/api/v1/" then
      ctx.fail("path has /api/v1 twice: " .. args.path)
    elseif args.method == "DELETE" and next(body) then
      ctx.fail "body is not sent with DELETE, so it cannot filter the deletion: omit it"
    elseif handle_payment and next(args.query or {}) then
      ctx.fail(("query is ignored by %s, which moves funds: omit it"):format(args.path))
    elseif handle_payment then
      return handle_payment(path, body, ctx)
    elseif BODY_METHODS[args.method] and route:find "^/agents" then
      check_autonomy(route, path, body, ctx)
    end
    return (
      gateway.request {
        method = args.method,
        path = path,
        query = args.query,
        body = BODY_METHODS[args.method] and body or nil,
      }
    )
  end,
}
