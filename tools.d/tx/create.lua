local cost = require "payment.cost"
local creation = require "payment.create"
local intents = require "intent.schema"
local positions = require "intent.positions"
local s = require "schema"
local semantics = require "intent.semantics"
local submission = require "intent.submission"
local types = require "types"

local instruction = s.object {
  programId = types.address,
  keys = s.array(
    s.object { pubkey = types.address, isSigner = s.boolean(), isWritable = s.boolean() }
  ),
  data = types.base64,
}

return {
  description = "Move funds: build, check against policy, sign, send and confirm a transaction. "
    .. "Returns its record; or, with awaitingApproval, an id that an operator must approve; "
    .. "or, with queued, an id for tx.wait. Pass an idempotencyKey, so that repeating "
    .. "the call cannot pay twice.",
  effect = "write",
  scope = { wallet = "walletId" },
  requires = { "scope", "limit", "unbound" },
  settings = cost.SETTINGS,
  input = s.object {
    walletId = types.uuid,
    type = types.intent_type,
    protocol = types.name,
    intent = intents.build_schema():describe(intents.GUIDE),
    idempotencyKey = types.idempotency_key,
    gasless = types.optional_boolean:describe "The platform pays the fee",
    agentId = types.uuid:optional():describe "Operators only. A label: no agent limit applies",
    transaction = types.base64
      :optional()
      :describe "Operators only. Base64, sent in place of the intent",
    instructions = s.array(instruction)
      :optional()
      :describe "Operators only. Sent in place of the intent",
  },
  run = function(args, ctx)
    semantics.reject_paper_only(args.intent, ctx)
    submission.prepare(args, ctx)
    if args.type == positions.TYPE then
      return positions.query(args.walletId, args.protocol, ctx)
    end

    return creation.create_transaction("/transactions", args, ctx)
  end,
}
