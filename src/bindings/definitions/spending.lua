---@meta spending

--- Applies the caller's grant to a payment that a tool makes itself, and records the payment in the
--- call's journal entry. The tool's effect must be `write` or `admin`.
---
--- ```lua
--- local first = spending.reserve({ asset = "SOL", amount = args.lamports, recipient = args.to,
---   idempotencyKey = args.idempotencyKey }, ctx)
--- if first then return { status = first.status, signature = first.signature } end
--- spending.record { signature = send_payment(args) }
--- ```
local spending = {}

--- Internal, for the bundled tools.
---@type table<string, function>
spending.primitives = {}

---@class (exact) solua.Payment
---@field asset string `SOL`, or a mint's address
---@field amount solua.AmountLike In base units
---@field decimals? integer Of the mint. Required if `is_restricted`; never take it from the caller
---@field recipient? string Checked against `--recipient`
---@field walletId? string Checked against the caller's scope
---@field maxFee? solua.AmountLike An upper bound on fees and rent, in lamports. Default 0
---@field idempotencyKey? string
---@field identity? table Equal for duplicates. Default: walletId, asset, amount and recipient
---@field arguments? table Must be equal in each call with `idempotencyKey`. Default: `identity`
---@field fields? table Other fields for the journal entry

--- Checks the recipient, the approval threshold, duplicates and limits, and reserves the amount and
--- `maxFee`. Call it once, before the tool's first write. If the tool succeeds, the whole
--- reservation is spent; if it certainly fails, none is.
---@param payment solua.Payment
---@param ctx solua.Context
---@return table? first The entry of an earlier call with the same key. The tool must then not pay
function spending.reserve(payment, ctx) end

--- Adds `fields`, such as `txId` and `signature`, to the entry when the call ends. `outflow` maps
--- each asset to the base units that really left, and replaces the reservation.
---@param fields table
function spending.record(fields) end

--- Returns whether the caller has limits, recipients or an approval threshold, or cannot spend.
---@param ctx { caller: solua.Caller }
---@return boolean
function spending.is_restricted(ctx) end

--- Raises `forbidden` unless the caller's `--recipient` options allow `recipient`, as `reserve` does.
---@param recipient? string
---@param ctx { caller: solua.Caller }
function spending.check_recipient(recipient, ctx) end

--- Returns the id of the running call's journal entry.
---@return string
function spending.get_entry_id() end

--- Returns the caller's limits, as `{ asset, amount, period, used, remaining }` in whole tokens.
---@param decimals? table<string, integer> By mint. For any other mint, a limit has `usedBaseUnits`
---@return table[]
function spending.get_limits(decimals) end

return spending
