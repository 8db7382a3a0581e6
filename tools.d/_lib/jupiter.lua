--- Requests to Jupiter's Swap API v2, and the checks of its quotes.
local accounts = require "solana.accounts"
local amount = require "amount"
local http = require "http"
local json = require "json"
local rpc = require "solana.rpc"
local s = require "schema"
local scaling = require "solana.scale"
local solana = require "solana"
local transfer = require "solana.transfer"
local types = require "solana.types"

local M = {}

local BPS_PER_UNIT, MAX_MESSAGE_BYTES = 10000, 300

local UNITS = s.string { pattern = "^[0-9]{1,20}$" }
local QUOTE = rpc.open_object {
  inputMint = s.string(),
  outputMint = s.string(),
  inAmount = UNITS,
  outAmount = UNITS,
}

--- Returns the schemas of a quote's arguments.
---@return table<string, table>
function M.create_fields()
  return {
    inputMint = types.mint:describe 'The mint of the token to sell, or "SOL"',
    outputMint = types.mint:describe 'The mint of the token to buy, or "SOL"',
    amount = types.decimal:describe 'To sell, as a wallet displays it: "1.5"',
    slippageBps = s.integer({ min = 0, max = 5000 }):default(50):describe "50 is 0.5%",
  }
end

--- Lets `tool` reach the API, and disables it while the API key is unset.
---@param tool table
---@return table tool
function M.add_permissions(tool)
  tool.optional, tool.secrets = true, { "JUPITER_API_KEY" }
  tool.settings = { JUPITER_API_URL = "https://api.jup.ag/swap/v2" }
  tool.hosts = { "$JUPITER_API_URL" }
  return tool
end

---@param format string
---@param ... any
local function raise_upstream(format, ...)
  error { kind = "upstream", message = format:format(...) }
end

--- Raises `upstream` unless `body` matches `schema`.
---@param body any
---@param schema table
function M.check_response(body, schema)
  local is_valid, message = s.validate(schema, body == nil and json.null or body)
  if not is_valid then
    raise_upstream("Jupiter's response is malformed: %s", message)
  end
end

---@class jupiter.Pair
---@field input solana.Scale
---@field output solana.Scale
---@field units solua.Amount To sell

--- Reads both mints from the chain, and converts `args.amount` to base units.
---@param args table
---@param ctx solua.Context
---@return jupiter.Pair
function M.fetch_pair(args, ctx)
  local names, mints = { "inputMint", "outputMint" }, {}
  for index, name in ipairs(names) do
    mints[index] = args[name] == "SOL" and transfer.WRAPPED_SOL_MINT or args[name]
    solana.key(mints[index], name)
  end
  if mints[1] == mints[2] then
    types.raise_invalid "inputMint and outputMint must differ"
  end
  local found = solana.identify_tokens(mints)
  for index, name in ipairs(names) do
    if not accounts.check_mint(found[index], name) then
      types.raise_invalid("%s does not exist on %s", name, (solana.cluster()))
    end
  end
  local scales = scaling.fetch_scales(ctx, found)
  local units = scaling.read_amount(scales[mints[1]], args.amount, "amount")
  if units <= 0 then
    types.raise_invalid "amount must be more than 0"
  end
  return { input = scales[mints[1]], output = scales[mints[2]], units = units }
end

--- Requests a quote for `pair`, and rejects a response that is for another pair or amount.
---@param ctx solua.Context
---@param path "/order"|"/build"
---@param pair jupiter.Pair
---@param query table the other parameters
---@return table body
function M.request_quote(ctx, path, pair, query)
  query.inputMint, query.outputMint = pair.input.account.address, pair.output.account.address
  query.amount = pair.units
  local response = http.request {
    url = ctx.settings.JUPITER_API_URL:gsub("/+$", "") .. path,
    query = query,
    headers = { ["x-api-key"] = ctx.secrets.JUPITER_API_KEY },
  }
  local body = response.json
  if response.status ~= 200 then
    local reason = type(body) == "table" and (body.error or body.message)
    local is_quotable = type(reason) == "string" and #reason <= MAX_MESSAGE_BYTES
    error {
      kind = response.status == 400 and "invalid" or "upstream",
      status = response.status,
      message = ("Jupiter responded with HTTP %d%s"):format(
        response.status,
        is_quotable and ": " .. json.encode(reason) or ""
      ),
    }
  end
  M.check_response(body, QUOTE)
  if
    body.inputMint ~= query.inputMint
    or body.outputMint ~= query.outputMint
    or body.inAmount ~= tostring(pair.units)
  then
    raise_upstream "Jupiter's quote is for other mints or another amount than requested"
  elseif not pcall(amount.of, body.outAmount) then
    raise_upstream "Jupiter's response is malformed: outAmount exceeds 2^64 - 1"
  end
  return body
end

--- Returns the quoted output less the slippage, rounded down. Jupiter's own threshold is not
--- trusted, because it could be lower.
---@param body table from `request_quote`
---@param slippage_bps integer
---@return solua.Amount
function M.compute_min_output(body, slippage_bps)
  local units, kept_bps = amount.of(body.outAmount), BPS_PER_UNIT - slippage_bps
  -- In two parts, so that the product cannot overflow.
  return units // BPS_PER_UNIT * kept_bps + units % BPS_PER_UNIT * kept_bps // BPS_PER_UNIT
end

---@param scale solana.Scale
---@param units solua.AmountLike
---@return table
local function format_token_amount(scale, units)
  local result =
    scaling.add_ui_amount({ mint = scale.account.address, amount = amount.of(units) }, scale)
  return accounts.add_identity(result, scale.account.token)
end

---@param pair jupiter.Pair
---@param body table from `request_quote`
---@param min_output solua.Amount
---@return table
function M.format_quote(pair, body, min_output)
  -- /order reports percentage points, and /build a ratio.
  local ratio = tonumber(body.priceImpactPct)
  return {
    input = format_token_amount(pair.input, pair.units),
    output = format_token_amount(pair.output, body.outAmount),
    minOutput = scaling.add_ui_amount({ amount = min_output }, pair.output),
    priceImpactPercent = tonumber(body.priceImpact) or ratio and ratio * 100,
  }
end

return M
