--- Creates a platform transaction under the caller's grant: reserves, sends, and settles.
local cost = require "payment.cost"
local journal = require "journal"
local json = require "json"
local payment = require "payment"
local platform_key = require "payment.platform_key"
local replay = require "payment.replay"
local scope = require "scope"
local semantics = require "intent.semantics"
local settlement = require "payment.settlement"
local spending = require "spending"
local validation = require "intent.validation"
local wallet = require "intent.wallet"

local M = {}

-- stylua: ignore
local PAYMENT_FIELDS = {
  "intentType", "walletId", "agentId", "asset", "amount", "decimals", "recipient",
}

local function copy_table(source)
  local copy = {}
  for name, value in pairs(source) do
    copy[name] = value
  end
  return copy
end

--- The scope's cache has the wallet of a bound caller, which saves a request for each payment.
local function get_wallet_id(body, ctx)
  local wallet_ids = not body.walletId and scope.get_wallets() or {}
  return #wallet_ids == 1 and wallet_ids[1] or wallet.get_id(body, ctx)
end

--- Returns what the key of `body` must always be used with, and what makes two payments identical.
local function identify_payment(body, transfer, wallet_id)
  local identity = transfer and copy_table(transfer)
    or {
      type = body.type,
      protocol = body.protocol,
      intent = semantics.get_canonical_intent(body.intent),
      transaction = body.transaction,
      instructions = body.instructions,
    }
  identity.walletId = wallet_id or body.agentId
  return { identity, body.protocol, body.gasless == true, body.agentId or false }, identity
end

--- Returns the entry of an earlier call with the same key; or nil and the fields of this call's.
local function reserve_payment(body, ctx)
  local transfer = not validation.is_prebuilt(body) and cost.parse_transfer(body) or nil
  local is_restricted = spending.is_restricted(ctx)
  if is_restricted and not transfer and cost.is_transfer(body.type) then
    ctx.fail "intent.destination and intent.mint must be Solana addresses"
  elseif is_restricted and not transfer then
    local message = "solua cannot bound the outflow or the recipient of %s, so %s can use only "
      .. "transfer_sol and transfer_spl. Other types need --unlimited, with no --recipient or "
      .. "--approve-above"
    ctx.forbid(message:format(body.type, ctx.caller.name))
  end
  local wallet_id = is_restricted and get_wallet_id(body, ctx) or body.walletId
  local arguments, identity = identify_payment(body, transfer, wallet_id)
  local fields = { intentType = body.type, walletId = wallet_id, agentId = body.agentId }
  local request =
    { idempotencyKey = body.idempotencyKey, arguments = arguments, identity = identity }
  request.fields = fields
  if not transfer then
    -- An empty reservation keeps the entry open until its outflow is known.
    request.amounts = { { asset = "SOL", amount = 0 } }
    return spending.primitives.reserve(request), fields
  end

  local is_sol, max_fee = transfer.asset == "SOL", cost.get_max_fee(body.type, ctx)
  request.asset, request.amount = transfer.asset, transfer.amount
  request.recipient, request.walletId, request.maxFee = transfer.recipient, wallet_id, max_fee
  if is_restricted and not is_sol then
    request.decimals = cost.get_decimals(transfer.asset, wallet_id, ctx)
  end
  transfer.reserved = { SOL = is_sol and max_fee + transfer.amount or max_fee }
  return spending.reserve(request, ctx), transfer
end

--- For a request that the platform responded to with an earlier transaction: nothing was paid.
local function remove_payment_fields(entry_id)
  ---@type table<string, any>
  local changes = { outflow = {} }
  for _, name in ipairs(PAYMENT_FIELDS) do
    changes[name] = json.null
  end
  journal.update(entry_id, changes)
end

local function send_payment(path, body, entry, ctx)
  local entry_id, key, request = spending.get_entry_id(), body.idempotencyKey, copy_table(body)
  request.intent = body.intent or {} -- a copy would lose the order of its members
  request.intent.soluaId = entry_id
  -- The agent's route has no key.
  request.idempotencyKey = key and body.walletId and platform_key.get_key(key, body.walletId, ctx)

  return payment.post(path, request, ctx, function(record)
    record.idempotencyKey = record.idempotencyKey and key
    if not record.idempotentReplay then
      spending.record(settlement.get_changes(entry, record, ctx))
      return
    end
    remove_payment_fields(entry_id)
    local first_id = settlement.get_entry_id(record)
    if first_id and request.idempotencyKey == key then
      local first = journal.get(first_id)
      if not first or first.caller ~= ctx.caller.name then
        local message =
          "idempotencyKey %s is in use on the platform, and nothing was sent: use another"
        ctx.fail(message:format(key))
      end
    end
    spending.record { txId = record.id }
  end)
end

--- For a request that moves no funds. A repeated paper trade would use the agent's budget again.
local function send_without_payment(path, body, is_paper, ctx)
  local request = copy_table(body)
  request.idempotencyKey = nil
  local earlier = spending.primitives.reserve {
    idempotencyKey = is_paper and body.idempotencyKey or nil,
    arguments = request,
  }
  if earlier then
    return { mode = "paper", status = earlier.status, idempotentReplay = true }
  end
  return (payment.post(path, request, ctx))
end

--- Posts `body` to `path`, and returns as `payment.post` does. The tool must require a scope and a
--- limit, and have `cost.SETTINGS`.
---@param path string
---@param body table the arguments of tx.create or agent.execute
---@return table record
function M.create_transaction(path, body, ctx)
  local is_paper = body.intent ~= nil and body.intent.paperOnly == true
  if is_paper or body.type == "query_balance" then
    return send_without_payment(path, body, is_paper, ctx)
  end
  local earlier, entry = reserve_payment(body, ctx)
  if earlier then
    local record = replay.get_outcome(earlier, ctx)
    record.idempotencyKey = record.idempotencyKey and body.idempotencyKey
    return record
  end
  return (send_payment(path, body, entry, ctx))
end

return M
