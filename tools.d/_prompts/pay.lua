local guide = require "payment_guide"
local json = require "json"
local s = require "schema"

local REQUEST = [[
Make this payment, following the guide below. The amount is in whole tokens.

%s

%s]]

return {
  title = "Pay safely",
  description = "Make one payment within your limits, with no risk of paying twice.",
  role = "agent",
  tools = { "caller.get" },
  input = s.object {
    amount = s.string({ pattern = [[^\d+(\.\d+)?$]] }):describe "In whole tokens, such as 0.5",
    recipient = s.string({ min = 1, max = 100 }):describe "An address",
    token = s.string({ min = 1, max = 44 }):default("SOL"):describe "SOL, or a mint's address",
  },
  run = function(args)
    return REQUEST:format(json.encode(args), guide)
  end,
}
