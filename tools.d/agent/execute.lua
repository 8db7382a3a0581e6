local cost = require "payment.cost"
local creation = require "payment.create"
local intents = require "intent.schema"
local positions = require "intent.positions"
local s = require "schema"
local submission = require "intent.submission"
local types = require "types"
local wallet = require "intent.wallet"

local paper_only = s.boolean():describe "Record a paper trade: no funds move, but budget is used"

return {
  description = "Move funds from an agent's wallet, within its intents, manifest and budget, and "
    .. "the wallet's policies. Returns as tx.create does. Pass an idempotencyKey, so that "
    .. "repeating the call cannot pay twice. Failures also consume the agent's budget.",
  effect = "write",
  scope = { agent = "agentId" },
  requires = { "scope", "limit" },
  settings = cost.SETTINGS,
  input = s.object {
    agentId = types.path_id,
    type = types.intent_type,
    protocol = types.name,
    intent = intents.build_schema({ paperOnly = paper_only }):describe(intents.GUIDE),
    idempotencyKey = types.idempotency_key,
    gasless = types.optional_boolean:describe "The platform pays the fee",
  },
  run = function(args, ctx)
    submission.prepare(args, ctx)
    if args.type == positions.TYPE then
      return positions.query(wallet.get_id(args, ctx), args.protocol, ctx)
    end

    return creation.create_transaction("/agents/{agentId}/execute", args, ctx)
  end,
}
