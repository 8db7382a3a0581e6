--- The upper bound on what a platform transfer costs its wallet.
local amount = require "amount"
local codec = require "codec"
local gateway = require "gateway"
local semantics = require "intent.semantics"
local store = require "store"

local M = {}

--- The `settings` of a tool that pays. The platform has a setting of the same name, which the
--- gateway does not report. This default is five times the platform's.
M.SETTINGS = { SOLANA_PRIORITY_FEE_MAX_MICROLAMPORTS = 1000000 }

local SIGNATURE_FEE_LAMPORTS = 5000
-- For the recipient's token account, at Solana's highest rent rate.
local TOKEN_ACCOUNT_RENT_LAMPORTS = 2039280
local DECIMALS_TTL_SECONDS = 3600

-- The platform builds these types itself, with a fixed compute unit limit. A protocol's adapter
-- builds every other type.
local TRANSFERS = {
  transfer_sol = { compute_units = 120000, rent_lamports = 0 },
  transfer_spl = { compute_units = 195000, rent_lamports = TOKEN_ACCOUNT_RENT_LAMPORTS },
}

--- Returns whether solua can bound the outflow of `intent_type`.
---@param intent_type any
---@return boolean
function M.is_transfer(intent_type)
  return TRANSFERS[intent_type] ~= nil
end

local function is_address(value)
  local ok, bytes = pcall(codec.base58_decode, value)
  return ok and #bytes == 32
end

---@class payment.Transfer
---@field asset string "SOL", or a mint's address
---@field amount solua.Amount
---@field recipient string
---@field reserved? table<string, solua.AmountLike> The upper bound of the outflow, once reserved

--- Returns the asset, amount and recipient of `action`, or nil unless it is a well-formed transfer.
---@param action {type?: any, intent?: table} may be unvalidated JSON
---@return payment.Transfer?
function M.parse_transfer(action)
  local intent = action.intent
  if not TRANSFERS[action.type] or type(intent) ~= "table" then
    return nil
  end
  local is_sol = action.type == "transfer_sol"
  local asset = is_sol and "SOL" or intent.mint or intent.tokenMint
  local recipient = intent.destination or intent.recipient
  local units = is_sol and (intent.lamports or intent.amountLamports)
    or not is_sol and (intent.amount or intent.amountRaw)
  local ok, parsed = pcall(amount.of, semantics.normalize_integer(units))
  if ok and (is_sol or is_address(asset)) and type(recipient) == "string" and #recipient <= 64 then
    return { asset = asset, amount = parsed, recipient = recipient }
  end
end

--- Returns the maximum fee, priority fee and rent of a transfer, in lamports.
---@param intent_type string
---@return solua.Amount
function M.get_max_fee(intent_type, ctx)
  local transfer = TRANSFERS[intent_type]
  local price = amount.of(math.ceil(ctx.settings.SOLANA_PRIORITY_FEE_MAX_MICROLAMPORTS))
  local priority_fee = (price * transfer.compute_units + 999999) // 1000000
  return priority_fee + SIGNATURE_FEE_LAMPORTS + transfer.rent_lamports
end

--- Returns the decimals of `mint` on the platform's cluster, or fails the call. SOLANA_RPC_URL may
--- be another cluster, where the same address has other decimals.
---@param mint string
---@param wallet_id string
---@return integer
function M.get_decimals(mint, wallet_id, ctx)
  local cached = store.get("decimals:" .. mint)
  if cached then
    return cached
  end
  for _, token in ipairs(gateway.get("/wallets/{walletId}/tokens", { walletId = wallet_id }).tokens) do
    if token.mint == mint and math.type(token.decimals) == "integer" then
      store.set("decimals:" .. mint, token.decimals, { ttl = DECIMALS_TTL_SECONDS })
      return token.decimals
    end
  end
  local message = "Wallet %s has no token account for the mint %s, so its decimals are unknown "
    .. "and nothing was sent: see wallet.tokens"
  return ctx.fail(message:format(wallet_id, mint))
end

return M
