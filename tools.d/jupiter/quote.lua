local jupiter = require "jupiter"
local output = require "output"
local s = require "schema"

return jupiter.add_permissions {
  description = "Get Jupiter's price for a swap on mainnet: the output, the minimum after slippage, "
    .. "and the price impact. Tell the user of any warning about a token.",
  effect = "read",
  input = s.object(jupiter.create_fields()),
  output = output.object {
    input = "object",
    output = "object",
    minOutput = "object",
    priceImpactPercent = "number",
  },
  run = function(args, ctx)
    local pair = jupiter.fetch_pair(args, ctx)
    -- jupiter.swap can use only the Metis router.
    local query = { slippageBps = args.slippageBps, excludeRouters = "jupiterz,dflow,okx" }
    local body = jupiter.request_quote(ctx, "/order", pair, query)
    return jupiter.format_quote(pair, body, jupiter.compute_min_output(body, args.slippageBps))
  end,
}
