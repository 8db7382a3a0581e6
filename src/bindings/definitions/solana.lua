---@meta solana
--- Solana's addresses, transactions and accounts, and its RPC. An address is base58 text, and a
--- malformed one raises `invalid` (400). Reads are at the `confirmed` commitment, except `rpc`
--- and `all`, which send `params` unchanged.
---@class solana
---@field SYSTEM_PROGRAM string
---@field TOKEN_PROGRAM string
---@field TOKEN_2022_PROGRAM string
---@field ASSOCIATED_TOKEN_PROGRAM string
---@field COMPUTE_BUDGET_PROGRAM string
---@field MEMO_PROGRAM string
---@field STAKE_PROGRAM string
---@field SIGNER? string The setting SOLUA_SIGNER
local solana = {}

--- Validates `address`, and returns its 32 bytes.
---@param address string
---@param name? string the argument name to use in an error
---@return string bytes
function solana.key(address, name) end

--- Returns whether `address` may have a private key. A program-derived address has none.
---@param address string
---@return boolean
function solana.is_on_curve(address) end

---@param program_id string
---@return string? name such as "Token-2022", for the programs that every cluster has
function solana.program_name(program_id) end

--- ```lua
--- local vault = solana.pda(PROGRAM, { "vault", solana.key(args.owner, "owner") })
--- ```
---@param program_id string
---@param seeds string[] up to 15, each of up to 32 bytes
---@return string address
---@return integer bump
function solana.pda(program_id, seeds) end

--- Derives an address as CreateAccountWithSeed does.
---@param base string
---@param seed string up to 32 bytes
---@param program_id string
---@return string address
function solana.seeded_address(base, seed, program_id) end

--- Derives the associated token account.
---@param owner string
---@param mint string
---@param program_id string the token program that owns the mint
---@return string address
function solana.token_address(owner, mint, program_id) end

---@class solana.AccountMeta
---@field pubkey string Absent if it is in a lookup table that was not read
---@field isSigner boolean
---@field isWritable boolean In a decoded transaction, false for a sysvar or a built-in program

---@class solana.Instruction
---@field programId string
---@field accounts solana.AccountMeta[]
---@field data string In base64

---@class solana.Transaction
---@field version "legacy"|"v0"|"v1"
---@field accounts solana.AccountMeta[] The fee payer first, then the other signers
---@field signatures (string|false)[] One for each signer; false where it has not signed
---@field message string The bytes that are signed
---@field blockhash string
---@field instructions solana.Instruction[]
---@field lookups? { table: string, writable: integer[], readonly: integer[] }[] Of v0
---@field config? table Of v1: its priority fee and limits

--- Makes no request, so keys from lookup tables are known only if `loaded` lists them.
---@param bytes string
---@param loaded? { writable: string[], readonly: string[] } a node's `loadedAddresses`
---@return solana.Transaction
function solana.decode_transaction(bytes, loaded) end

--- Decodes a transaction, and reads its lookup tables from the chain.
---@param bytes string
---@return solana.Transaction
function solana.resolve_transaction(bytes) end

--- Builds an unsigned legacy transaction.
---@param parts { payer: string, blockhash: string, instructions: solana.Instruction[] }
---@return string bytes
function solana.build_transaction(parts) end

--- Builds an instruction of a native program. `values` has its arguments and its accounts, by the
--- names that `decode_instruction` returns, and optionally `multisigSigners` and `remainingAccounts`.
--- ```lua
--- solana.instruction(solana.SYSTEM_PROGRAM, "transfer", { source = a, destination = b, lamports = 5 })
--- ```
---@param program_id string
---@param name string
---@param values table<string, any>
---@return solana.Instruction
function solana.instruction(program_id, name, values) end

--- Decodes an instruction of a native program. Returns nil for any other, or if `data` is invalid.
---@param program_id string
---@param data string bytes
---@param accounts? (string|{ pubkey?: string })[] shows whether the Stake program's optional sysvars are present
---@return { name: string, args: table, accounts: string[], extraBytes?: integer }?
function solana.decode_instruction(program_id, data, accounts) end

--- Decodes a stake or nonce account. Returns nil for any other.
---@param owner string
---@param data string bytes
---@return { type: "stake"|"nonce", state: string, [string]: any }?
function solana.decode_account(owner, data) end

---@class solana.Error
---@field message string
---@field instruction? integer Counted from 0
---@field programId? string With logs, the innermost program that failed
---@field code? integer The program's custom error code
---@field name? string From the program's IDL
---@field claim? string The IDL's error message, unverified

--- Formats a node's `err`.
---@param err any
---@param logs? string[]
---@param bytes? string the transaction
---@return solana.Error
function solana.explain_error(err, logs, bytes) end

---@class solana.Account
---@field address string
---@field exists boolean If not, it has only `address`, `slot` and `lamports`, which is 0
---@field slot integer
---@field lamports solua.Amount
---@field owner string
---@field executable boolean
---@field size integer Of all its data
---@field data string The requested bytes
---@field token? solana.TokenIdentity From `identify_tokens`

---@class solana.AccountOptions
---@field offset? integer With `length`, the part of the data to fetch
---@field length? integer
---@field commitment? "processed"|"confirmed"|"finalized"
---@field min_slot? integer A node that is behind this slot is waited for

--- Fetches up to 20,000 accounts, in the order of `addresses`. Raises if a request fails.
---@param addresses string[]
---@param options? solana.AccountOptions
---@return solana.Account[]
function solana.accounts(addresses, options) end

---@class solana.TokenIdentity
---@field name? string
---@field symbol? string
---@field identity? "canonical"|"issuer_claim" Recognized by address, or read from unverified metadata
---@field imitates? string The symbol of the canonical token that the metadata resembles
---@field warning? string Set with `imitates`

--- Fetches accounts as `accounts` does, each with its `token`, in one round trip.
---@param mints string[]
---@return solana.Account[]
function solana.identify_tokens(mints) end

---@class solana.AccountChange
---@field before solana.Account
---@field after solana.Account
---@field mint? solana.Account The mint of a token account

--- Simulates a transaction, and returns the state of each writable account before and after it.
---@param bytes string the serialized transaction
---@return table<integer, solana.AccountChange>? changes by index in `Transaction.accounts`; nil if it fails
function solana.simulate_accounts(bytes) end

---@class solana.Mint
---@field programId string
---@field supply solua.Amount
---@field decimals integer
---@field mintAuthority? string
---@field freezeAuthority? string
---@field extensions? table<string, table> By the names of the RPC's jsonParsed encoding

---@param program_id string the account's owner
---@param data string
---@return solana.Mint? mint nil if `data` is not of that type
function solana.decode_mint(program_id, data) end

--- Formats base units as a wallet displays them: multiplied, if the mint is scaled or interest-bearing.
---@param program_id string the mint account's owner
---@param data string the mint account's data
---@param units solua.AmountLike
---@param unix_time integer the Clock sysvar's timestamp
---@return string? ui_amount nil if the mint's multiplier is invalid
---@return number? multiplier
function solana.format_ui_amount(program_id, data, units, unix_time) end

--- Formats `after - before`, with a `-` for a decrease. Returns nil if they are equal.
---@param before solua.AmountLike
---@param after solua.AmountLike
---@param decimals integer
---@return string? base_units
---@return string? decimal
function solana.format_change(before, after, decimals) end

--- The inverse of `format_ui_amount`. Rounds down, so the result is never displayed as more.
---@param program_id string the mint account's owner
---@param data string the mint account's data
---@param ui_units solua.AmountLike the displayed amount, as `amount.parse(text, decimals)` returns it
---@param unix_time integer the Clock sysvar's timestamp
---@return solua.Amount? units nil if the multiplier is invalid, or the result exceeds 2^64 - 1
function solana.to_base_units(program_id, data, ui_units, unix_time) end

---@class solana.TokenAccount
---@field address? string From `token_accounts`
---@field programId string
---@field mint string
---@field owner string
---@field amount solua.Amount
---@field frozen boolean
---@field native boolean Whether it holds wrapped SOL
---@field delegate? string
---@field delegatedAmount? solua.Amount
---@field closeAuthority? string
---@field extensions? table<string, table>

---@param program_id string the account's owner
---@param data string
---@return solana.TokenAccount? account nil if `data` is not of that type
function solana.decode_token_account(program_id, data) end

--- Lists a wallet's token accounts under both programs, in a stable order. `mint` must exist.
---@param owner string
---@param options? { mint?: string, skip_empty?: boolean, offset?: integer, limit?: integer }
---@return solana.TokenAccount[] page
---@return integer total
function solana.token_accounts(owner, options) end

--- Calls any method that reads or simulates. A `null` result is nil.
---@param method string
---@param params? table
---@param timeout? number In seconds, with retries. Default: the remainder of the call's time
---@return any result
function solana.rpc(method, params, timeout) end

--- Sends `requests` in parallel, each `{method, params}`. Raises if any fails.
---@param requests table[]
---@return any[] results
function solana.all(requests) end

---@return "mainnet"|"devnet"|"testnet"|"localnet" name
---@return string genesis_hash
function solana.cluster() end

--- Requests an airdrop. This is a write, and is rejected on mainnet.
---@param address string
---@param lamports solua.AmountLike
---@return string signature
function solana.airdrop(address, lamports) end

---@param block_time number seconds since 1970, such as `ctx.now()`; a fraction is dropped
---@return string time as "2027-01-05T07:57:43Z"
function solana.format_time(block_time) end

return solana
