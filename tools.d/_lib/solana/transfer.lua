--- The arguments, checks and instructions that the tools which pay a recipient share.
local accounts = require "solana.accounts"
local amount = require "amount"
local json = require "json"
local s = require "schema"
local scaling = require "solana.scale"
local solana = require "solana"
local types = require "solana.types"

local M = {}

local MAX_TTL_SECONDS = 3600
local MAX_UNITS = amount.of "18446744073709551615"
local TOKEN_PROGRAMS = { solana.TOKEN_PROGRAM, solana.TOKEN_2022_PROGRAM }

M.WRAPPED_SOL_MINT = "So11111111111111111111111111111111111111112"

M.NEXT_STEP = "Nothing is sent: give reviewUrl to the user to sign, then call proposal.wait."

M.signer = types.address:optional():describe "The wallet that pays and signs. Default: SOLUA_SIGNER"
M.sol = types.decimal:describe 'In SOL, not lamports: "0.25"'
M.amount = types.decimal:describe 'In tokens as a wallet displays them, not base units: "12.5"'
M.memo = s.string({ min = 1, max = 256 }):optional():describe "Public, on chain"
M.reference = s.any_of({ s.string(), s.array(s.string(), { min = 1, max = 8 }) })
  :optional()
  :describe "The reference address, or addresses, of a Solana Pay request"
M.allow_off_curve = s.boolean()
  :optional()
  :describe "True only if the user confirms that to is a program's vault (a PDA), such as a multisig's"

--- Returns `args.signer`, or else the caller's `--signer`, or else SOLUA_SIGNER.
---@param args { signer?: string }
---@return string
function M.get_payer(args, ctx)
  local signer = args.signer or ctx.caller.grant.signer or solana.SIGNER
  if not signer then
    types.raise_invalid "signer is required: the wallet that will sign (or set SOLUA_SIGNER)"
  end
  ---@cast signer string
  solana.key(signer, "signer")
  return signer
end

--- Converts the argument `name` to base units: of `scale`'s token, or else of SOL. Rejects 0.
---@param value any
---@param name string
---@param scale? solana.Scale
---@return solua.Amount
function M.read_units(value, name, scale)
  local units = scale and scaling.read_amount(scale, value, name)
    or types.read_amount(value, 9, name)
  if units <= 0 then
    types.raise_invalid("%s must be more than 0", name)
  end
  return units
end

--- Returns `total + units`. Rejects the argument `name` if that overflows.
---@param total solua.AmountLike
---@param units solua.Amount
---@param name string
---@return solua.Amount
function M.add_units(total, units, name)
  if units > MAX_UNITS - total then
    types.raise_invalid("%s is too large: the total exceeds 2^64 - 1 base units", name)
  end
  return units + total
end

--- Rejects a recipient from which funds cannot be recovered. The chain does not show whether an
--- off-curve address is a program's vault or a closed token account, so the caller must state it.
---@param account solana.Account
---@param name string
---@param allow_off_curve? boolean
function M.check_recipient(account, name, allow_off_curve)
  accounts.check_wallet(account, name)
  if account.executable then
    types.raise_invalid("%s is a program, not a wallet", name)
  elseif accounts.is_reserved_address(account.address) then
    types.raise_invalid(
      "%s is a reserved address, not a wallet: no key or program can sign for it",
      name
    )
  elseif not (allow_off_curve or solana.is_on_curve(account.address)) then
    types.raise_invalid(
      "%s is off the Ed25519 curve, so it has no private key and the funds may be lost: it may be a "
        .. "closed token account or a program's data. Ask the user for the recipient's wallet. Set "
        .. "allowOffCurve only if the user confirms that it is a program's vault",
      name
    )
  end
end

--- A wallet and its associated token account for one mint.
---@class solana.Holder
---@field wallet solana.Account
---@field mint string
---@field program string
---@field address string Of the token account
---@field token? solana.TokenAccount nil unless the account exists and the wallet still owns it

--- Fetches `mint`, each of `wallets` and its associated token account in one round trip. The mint's
--- program is not known yet, so the accounts of both programs are requested.
---@param ctx solua.Context
---@param mint string
---@param wallets string[]
---@return solana.Scale
---@return solana.Holder[]
function M.fetch_holders(ctx, mint, wallets)
  solana.key(mint, "mint")
  local addresses = { mint, scaling.CLOCK_SYSVAR }
  for _, wallet in ipairs(wallets) do
    table.insert(addresses, wallet)
    for _, program in ipairs(TOKEN_PROGRAMS) do
      table.insert(addresses, solana.token_address(wallet, mint, program))
    end
  end
  local found = solana.accounts(addresses)
  if not accounts.check_mint(found[1], "mint") then
    ctx.fail(("There is no mint at %s on %s"):format(mint, solana.cluster()))
  end
  local program, holders = found[1].owner, {}
  for index, wallet in ipairs(wallets) do
    local account = found[3 * index + (program == TOKEN_PROGRAMS[1] and 1 or 2)]
    local token = accounts.decode_token_account(account)
    holders[index] = {
      wallet = found[3 * index],
      mint = mint,
      program = program,
      address = account.address,
      token = token and token.owner == wallet and token or nil,
    }
  end
  return scaling.fetch_scales(ctx, { found[1] }, found[2])[mint], holders
end

--- Returns a list with the instruction that creates `holder`'s token account, unless it exists. That
--- instruction fails if the account has been assigned to another owner.
---@param payer string
---@param holder solana.Holder
---@return solana.Instruction[]
function M.build_account_creation(payer, holder)
  return holder.token and {}
    or {
      solana.instruction(solana.ASSOCIATED_TOKEN_PROGRAM, "createIdempotent", {
        payer = payer,
        account = holder.address,
        owner = holder.wallet.address,
        mint = holder.mint,
        tokenProgram = holder.program,
      }),
    }
end

--- Returns a draft with no instructions, for an amount of `scale`'s token. It expires before a
--- scheduled change of multiplier, after which the same base units are another displayed amount.
--- With interest, a repeated call has other base units.
---@param scale solana.Scale
---@return table
function M.create_draft(scale)
  local change_time = scaling.get_scheduled_change(scale)
  return {
    ttl = change_time and math.min(change_time - scale.unix_time, MAX_TTL_SECONDS),
    deduplicateByArguments = (scale.mint.extensions or {}).interestBearingConfig ~= nil,
  }
end

---@class solana.Payment
---@field to string
---@field amount? any
---@field sol? any In place of `amount`
---@field memo? string
---@field reference? string|string[]
---@field allowOffCurve? boolean

--- Solana Pay finds a payment by the read-only accounts that follow the transfer's own.
---@param reference? string|string[]
---@param name string
---@return table[]?
local function list_references(reference, name)
  local metas = {}
  for index, address in ipairs(type(reference) == "table" and reference or { reference }) do
    solana.key(address --[[@as string]], name)
    metas[index] = { pubkey = address }
  end
  return metas[1] and metas
end

---@param ctx solua.Context
---@param payer string
---@param mint solana.Mint
---@param source solana.Holder
local function check_source(ctx, payer, mint, source)
  local hook = mint.extensions and mint.extensions.transferHook
  if hook and (hook.programId or json.null) ~= json.null then
    ctx.fail "This token has a transfer hook, whose extra accounts this tool cannot resolve"
  elseif not source.token then
    ctx.fail(("%s has no associated token account for this mint"):format(payer))
  end
end

--- Checks each of `payments`, and builds its instructions, in one round trip.
---@param ctx solua.Context
---@param payer string
---@param mint? string nil for SOL
---@param payments solana.Payment[]
---@param list_name? string the argument that has the payments, for errors; nil if they are the arguments
---@return solana.Instruction[][] groups one for each payment
---@return table total {lamports, sol}, or {amount, uiAmount}
---@return table draft with no instructions
function M.build_payments(ctx, payer, mint, payments, list_name)
  local function format_name(index, field)
    return list_name and ("%s[%d].%s"):format(list_name, index - 1, field) or field
  end
  local wallets = {}
  for index, payment in ipairs(payments) do
    solana.key(payment.to, format_name(index, "to"))
    wallets[index] = payment.to
  end
  local scale, holders, recipients
  if mint then
    table.insert(wallets, payer)
    scale, holders = M.fetch_holders(ctx, mint, wallets)
  else
    recipients = solana.accounts(wallets, { length = accounts.HEADER_BYTES })
  end

  local groups, total = {}, amount.of(0)
  for index, payment in ipairs(payments) do
    local holder, field = mint and holders[index], payment.sol and "sol" or "amount"
    local recipient = holder and holder.wallet or recipients[index]
    M.check_recipient(recipient, format_name(index, "to"), payment.allowOffCurve)
    local units = M.read_units(payment[field], format_name(index, field), scale)
    local references = list_references(payment.reference, format_name(index, "reference"))
    total = M.add_units(total, units, format_name(index, field))

    local group = holder and M.build_account_creation(payer, holder) or {}
    -- Solana Pay and the memoTransfer extension need the memo directly before the transfer.
    group[#group + 1] = payment.memo
      and solana.instruction(solana.MEMO_PROGRAM, "memo", { text = payment.memo })
    group[#group + 1] = holder
        and solana.instruction(holder.program, "transferChecked", {
          source = holders[#holders].address,
          mint = mint,
          destination = holder.address,
          authority = payer,
          amount = units,
          decimals = scale.mint.decimals,
          remainingAccounts = references,
        })
      or solana.instruction(solana.SYSTEM_PROGRAM, "transfer", {
        source = payer,
        destination = payment.to,
        lamports = units,
        remainingAccounts = references,
      })
    groups[index] = group
  end
  if not mint then
    return groups, { lamports = total, sol = total:format(9) }, {}
  end
  check_source(ctx, payer, scale.mint, holders[#holders])
  return groups, scaling.add_ui_amount({ amount = total }, scale), M.create_draft(scale)
end

return M
