local defi_schema = require "defi_schema"
local gateway = require "gateway"

return {
  description = "Quote a swap. To execute it, pass the result's intent to tx.create or "
    .. "agent.execute, with type swap. On devnet a quote is a 1:1 placeholder.",
  effect = "read",
  scope = "none",
  input = defi_schema.swap,
  run = function(args)
    local quote = gateway.post("/defi/quote", args)
    quote.intent = {
      inputMint = args.inputMint,
      outputMint = args.outputMint,
      amount = args.amount,
      slippageBps = args.slippageBps,
    }
    return quote
  end,
}
