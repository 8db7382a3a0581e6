local gateway = require "gateway"
local ids = require "ids"
local required_fields = require "intent.required_fields"
local s = require "schema"
local types = require "types"
local validation = require "intent.validation"

return {
  description = "Record a paper trade for an agent. No funds move and no budget is used.",
  effect = "write",
  scope = { agent = "agentId", wallet = "walletId" },
  requires = { "scope" },
  input = s.object {
    agentId = types.uuid,
    walletId = types.uuid,
    type = types.intent_type,
    protocol = types.name,
    intent = types.open_object:optional():describe "As in tx.create; stored without validation",
  },
  run = function(args, ctx)
    required_fields.check_present(args, ctx)
    validation.check_size(args, ctx)
    local wallet_id = ids.get_agent(args.agentId, ctx).walletId
    if args.walletId ~= wallet_id then
      ctx.fail(("walletId %s is not the agent's wallet, %s"):format(args.walletId, wallet_id))
    end
    return (gateway.post("/strategy/paper/execute", args))
  end,
}
