local anchor = require "anchor"
local output = require "output"
local proposal_common = require "proposal_common"
local s = require "schema"
local types = require "anchor.types"

local new_accounts = s.array(s.string())
  :optional()
  :describe "Names of new keypair accounts; solua generates their one-time keys"

return {
  description = "Prepare and simulate an instruction from a program's Anchor IDL; anchor.describe "
    .. "returns its schema. Nothing is sent: it returns a proposal. Give its reviewUrl to the user, "
    .. "who signs with their own wallet, then call proposal.wait.",
  effect = "write",
  input = s.object {
    programId = types.program_id,
    instruction = s.string(),
    args = types.idl_object:describe 'A u64 is a string, as "1000"; an enum is {"Variant": {}}',
    accounts = types.idl_object:describe "Addresses by name. Omit those that can be derived",
    remainingAccounts = types.remaining_accounts,
    newAccounts = new_accounts,
    lookupTables = proposal_common.lookup_tables,
    priorityFee = proposal_common.priority_fee,
    batch = s.array(s.object {
      instruction = s.string():optional(),
      args = types.idl_object,
      accounts = types.idl_object,
    })
      :optional()
      :describe "Independent calls under one review; each adds to these args and accounts",
    signer = types.signer,
    fingerprint = types.fingerprint,
    idempotencyKey = proposal_common.idempotency_key,
  },
  output = output.object(output.PROPOSAL),
  run = anchor.prepare,
}
