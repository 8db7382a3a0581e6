local escrow = require "escrow"

return {
  description = "Build unsigned instructions to create an escrow; tx.create sends them. Requires "
    .. "intent.recipient and intent.amount, in lamports.",
  effect = "read",
  scope = "none",
  input = escrow.build_creation_schema {
    "recipient",
    "amount",
    "escrowNumericId",
    "arbiter",
    "feeRecipient",
    "feeBasisPoints",
    "deadlineUnixSec",
    "autoReleaseAt",
    "terms",
  },
  run = escrow.create_handler("/escrow/create", "create_escrow"),
}
