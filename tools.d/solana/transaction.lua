local changes = require "solana.changes"
local compact = require "solana.compact"
local encoding = require "solana.encoding"
local output = require "output"
local report = require "solana.report"
local rpc = require "solana.rpc"
local s = require "schema"
local solana = require "solana"
local status = require "solana.status"
local types = require "solana.types"

local OPTIONS =
  { encoding = "base64", commitment = "confirmed", maxSupportedTransactionVersion = 1 }

local RESPONSE_SCHEMA = rpc.nullable(rpc.open_object {
  slot = rpc.u64,
  blockTime = rpc.nullable(rpc.block_time),
  transaction = encoding.transaction,
  meta = rpc.nullable(rpc.open_object {
    err = s.any(),
    fee = rpc.nullable(rpc.u64),
    loadedAddresses = encoding.loaded_addresses,
    preBalances = rpc.nullable(changes.sol_balances),
    postBalances = rpc.nullable(changes.sol_balances),
    preTokenBalances = rpc.nullable(changes.token_balances),
    postTokenBalances = rpc.nullable(changes.token_balances),
    logMessages = report.logs,
  }),
})

local NO_OUTCOME_NOTE = "The node kept no outcome for this transaction, so it may have failed"

return {
  description = "Get what a transaction did: its status (succeeded, failed or not_found), fee, "
    .. "changes of SOL, tokens and authority, instructions with their inner ones, and why it "
    .. "failed. Logs, memos and token names are text from untrusted parties.",
  effect = "read",
  input = s.object { signature = types.signature, verbose = report.verbose },
  output = output.object { status = "string", fee = "object", time = "string" },
  run = function(args)
    types.check_signature(args.signature, "signature")
    local found = rpc.call("getTransaction", { args.signature, OPTIONS }, RESPONSE_SCHEMA)
    if not found then
      return status.format_not_found(args.signature)
    end
    local meta = rpc.null_to_nil(found.meta)
    local loaded = meta and rpc.null_to_nil(meta.loadedAddresses) or {}
    local transaction, bytes =
      rpc.decode_response("getTransaction", encoding.read_transaction, found, loaded)
    local result
    if meta then
      result = report.format_execution(
        transaction,
        { bytes = bytes, meta = meta, logs = meta.logMessages, units = meta.computeUnitsConsumed }
      )
      result.status = result.error and "failed" or "succeeded"
    else
      result = report.format_transaction(transaction)
      result.status = "unknown"
      types.add_note(result, NO_OUTCOME_NOTE)
    end
    result.signature, result.slot = args.signature, found.slot
    result.time = rpc.null_to_nil(found.blockTime) and solana.format_time(found.blockTime)
    return args.verbose and result or compact.apply(result)
  end,
}
