local guide = require "payment_guide"

return {
  uri = "solua://guides/payments",
  title = "Paying safely",
  description = "Which tool pays, how to retry, and what to do after each outcome.",
  mimeType = "text/markdown",
  role = "agent",
  run = function()
    return guide
  end,
}
