---@meta anchor
--- Any program that has an Anchor IDL, on the chain or in `_idl/<programId>.json`. Values keep the
--- IDL's names. Integers of 64 bits or more are decimal strings (an integer or an amount is accepted as
--- an argument), keys are base58, `bytes` is base64, and an enum is `{ Variant = { fields } }`.
local anchor = {}

--- The same functions, for a tool that only returns the result: each returns serialized JSON.
---@type table<string, fun(request: table): any>
anchor.relay = {}

---@class anchor.Description
---@field programId string
---@field fingerprint string Changes when the IDL does
---@field publisher { name?: string, version?: string, description?: string } Unverified metadata
---@field instructions? string[]
---@field accounts? string[]
---@field events? string[]
---@field inputSchema? table With `instruction`: the schema of `args` and `accounts`
---@field schema? table With `account`: the schema of its data
---@field discriminatorAssumed? boolean The IDL lists no discriminator
---@field note? string

--- Returns a summary of the IDL, or the schema of one instruction or account type.
---@param request { programId: string, instruction?: string, account?: string, fingerprint?: string }
---@return anchor.Description
function anchor.describe(request) end

---@class anchor.Account
---@field exists boolean If not, `programId`, `account` and `data` are `json.null`
---@field address string
---@field programId string
---@field account string Its type
---@field data table
---@field absentFields? string[] The fields after the end of the data
---@field extraBytes? integer Unread bytes after the IDL's last field
---@field note? string

--- Reads an account by its owner's IDL. Pass `programId` and `account` before trusting the data:
--- it then raises if the account has another owner or type.
---@param request { address: string, programId?: string, account?: string }
---@return anchor.Account
function anchor.read(request) end

---@class anchor.Search
---@field programId string
---@field account string
---@field where? table<string, any> Fields, as dotted paths, and their required values
---@field limit? integer Default 20, at most 10,000
---@field offset? integer

---@class anchor.Page
---@field total integer
---@field nextOffset? integer
---@field accounts { address: string, data: table, absentFields?: string[], extraBytes?: integer, error?: string }[]
---@field discriminatorAssumed? boolean Set if nothing matched and the IDL lists no discriminator
---@field note? string

--- Returns a page of a program's accounts of one type.
---@param request anchor.Search
---@return anchor.Page
function anchor.accounts(request) end

--- Decodes an account's bytes, given in base64.
---@param request { programId: string, data: string, account?: string }
---@return { account: string, data: table, absentFields?: string[], extraBytes?: integer, note?: string }
function anchor.decode(request) end

---@class anchor.Call
---@field programId string
---@field instruction string
---@field args? table
---@field accounts? table Addresses that cannot be derived; `json.null` omits an optional account
---@field remainingAccounts? { pubkey: string, isSigner?: boolean, isWritable?: boolean }[]
---@field signer? string Default: SOLUA_SIGNER
---@field fingerprint? string Raises if the IDL's fingerprint differs

--- Builds an instruction, for `proposal.create` or `solana.simulate`.
---@param request anchor.Call
---@return solana.Instruction
function anchor.instruction(request) end

---@class anchor.Draft: anchor.Call
---@field note? string The tool's note for the reviewer
---@field idempotencyKey? string As for `proposal.create`
---@field lookupTables? string[] As for `proposal.create`
---@field priorityFee? integer As for `proposal.create`
---@field bounds? proposal.Bound[] As for `proposal.create`
---@field newAccounts? string[] The names of accounts that get a one-time key
---@field batch? table[] Creates a batch. Each item overrides `instruction`, `args`, `accounts`, `remainingAccounts` or `newAccounts`

--- Builds an instruction and creates a proposal for it.
---@param request anchor.Draft
---@return table proposal
function anchor.prepare(request) end

---@class anchor.Run
---@field instructions? { programId: string, accounts: table[], data?: string }[]
---@field inner? { programId: string, data?: string }[] Inner instructions, which may carry events
---@field mints? string[] Tokens to identify in the same round trip
---@field logs? string[]
---@field error? solana.Error

---@class anchor.NamedInstruction
---@field program string
---@field name string
---@field args table
---@field accounts string[]
---@field absentFields? string[] The arguments after the end of the data
---@field extraBytes? integer Of data after the arguments

---@class anchor.Names
---@field instructions (anchor.NamedInstruction|false)[]
---@field events { programId: string, name: string, data: table, absentFields?: string[], extraBytes?: integer, error?: string }[]
---@field error? { name: string, message?: string }
---@field tokens table<string, solana.TokenIdentity> By mint
---@field areTokensComplete? boolean False if a request for `mints` failed
---@field notice? string Show it with any name

--- Decodes instructions, events and the error. A missing or invalid IDL, or an RPC failure, only
--- omits names.
---@param run anchor.Run
---@return anchor.Names
function anchor.names(run) end

return anchor
