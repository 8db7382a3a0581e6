local changes = require "solana.changes"
local codec = require "codec"
local compact = require "solana.compact"
local encoding = require "solana.encoding"
local output = require "output"
local report = require "solana.report"
local rpc = require "solana.rpc"
local s = require "schema"
local solana = require "solana"
local types = require "solana.types"

local OPTIONS = {
  encoding = "base64",
  commitment = "confirmed",
  replaceRecentBlockhash = true,
  innerInstructions = true,
}
local INEXACT_NOTE = "The node reports no balances, so the changes compare two moments, and include "
  .. "whatever else landed between them"
local PLACEHOLDER_BLOCKHASH = ("1"):rep(32)

local RESPONSE_SCHEMA = rpc.open_object {
  value = rpc.open_object {
    err = s.any(),
    logs = report.logs,
    fee = rpc.nullable(rpc.u64),
    loadedAddresses = encoding.loaded_addresses,
    preBalances = rpc.nullable(changes.sol_balances),
    postBalances = rpc.nullable(changes.sol_balances),
    preTokenBalances = rpc.nullable(changes.token_balances),
    postTokenBalances = rpc.nullable(changes.token_balances),
  },
}

--- Returns the simulation and the transaction. Reads lookup tables only if the node does not
--- report their addresses, or to name a missing table.
local function simulate_transaction(bytes)
  solana.decode_transaction(bytes)
  local params = { codec.base64_encode(bytes), OPTIONS }
  local ok, response =
    rpc.try(rpc.INVALID_PARAMS, rpc.call, "simulateTransaction", params, RESPONSE_SCHEMA)
  -- A transaction that fails before its tables are read has empty `loadedAddresses`.
  local loaded = ok and rpc.null_to_nil(response.value.loadedAddresses) or {}
  local is_loaded, transaction = pcall(solana.decode_transaction, bytes, loaded)
  transaction = is_loaded and transaction or solana.resolve_transaction(bytes)
  if not ok then
    error(response, 0)
  end
  return response.value, transaction
end

return {
  description = "Simulate a transaction without sending it: whether it would succeed, and the rest "
    .. "as solana.transaction. Pass transaction, or else instructions and signer. Signatures and "
    .. "the blockhash are not checked.",
  effect = "read",
  input = s.object {
    transaction = types.transaction:optional(),
    instructions = s.array(types.instruction, { min = 1, max = 64 }):optional(),
    signer = types.wallet
      :optional()
      :describe "The fee payer for instructions; default SOLUA_SIGNER",
    verbose = report.verbose,
  },
  output = output.object { wouldSucceed = "boolean", fee = "object" },
  run = function(args, ctx)
    local signer = args.signer or ctx.caller.grant.signer or solana.SIGNER
    if (args.transaction == nil) == (args.instructions == nil) then
      ctx.fail "Give either transaction or instructions"
    elseif args.transaction and args.signer then
      ctx.fail "signer goes only with instructions: a transaction names its own fee payer"
    elseif args.instructions then
      solana.key(signer or ctx.fail "signer is required with instructions", "signer")
    end
    local parts =
      { payer = signer, blockhash = PLACEHOLDER_BLOCKHASH, instructions = args.instructions }
    local bytes = args.transaction and codec.base64_decode(args.transaction, "transaction")
      or solana.build_transaction(parts)
    local run, transaction = simulate_transaction(bytes)
    local is_inexact = changes.add_missing_balances(run, #transaction.accounts, bytes)
    local result = report.format_execution(
      transaction,
      { bytes = bytes, meta = run, logs = run.logs, units = run.unitsConsumed }
    )
    result.wouldSucceed = not result.error
    if is_inexact then
      types.add_note(result, INEXACT_NOTE)
    end
    return args.verbose and result or compact.apply(result)
  end,
}
