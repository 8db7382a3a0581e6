---@meta proposal
--- Instructions that wait for a user to review and sign them. No Lua can sign or send one.
--- Below operator, a caller reaches only its own proposals.
local proposal = {}

---@alias proposal.Status "pending"|"submitted"|"confirmed"|"failed"|"rejected"|"expired"|"partial"

---@class proposal.Summary
---@field proposalId string
---@field status proposal.Status
---@field cluster string
---@field signer string
---@field expiresAt string
---@field reviewUrl string Whoever has it can see, sign and reject this one proposal
---@field signature? string
---@field error? string
---@field transactions? proposal.BatchTransaction[] For a batch

---@class proposal.BatchTransaction
---@field firstGroup integer A zero-based index
---@field groupCount integer
---@field status proposal.Status
---@field signature? string
---@field error? string

---@class proposal.Simulation
---@field ok boolean
---@field fee string In lamports
---@field priorityFee? string The part of `fee` that solua added
---@field unitsConsumed? integer
---@field unitLimit? integer The limit that solua added
---@field changes table[] Each has `kind`, `account` and `text`, and most `before` and `after`
---@field error? string
---@field errorName? string What the program's publisher calls the error
---@field logs? string[] On failure, the last log lines
---@field logsTruncated? boolean The node truncated the log

---@class proposal.Proposal: proposal.Summary
---@field instructions? solana.Instruction[] Omitted for a batch
---@field lookupTables? string[]
---@field newAccounts? string[]
---@field simulation proposal.Simulation
---@field idempotentReplay? boolean An earlier call with the same key created it

--- Has either `maxDecrease` or `minIncrease`, in base units.
---@class proposal.Bound
---@field asset string "SOL" or a mint
---@field maxDecrease? string
---@field minIncrease? string

---@class proposal.Options
---@field signer? string Pays the fee, and is the only wallet that signs. SOLUA_SIGNER by default
---@field lookupTables? string[] Addresses of lookup tables; builds v0
---@field newAccounts? string[] Addresses from `proposal.new_account`
---@field priorityFee? integer In lamports, for each transaction. By default, from recent fees
---@field bounds? proposal.Bound[] Limits on the signer's balances. No other asset may decrease
---@field note? string Shown in the review as the tool's unverified text
---@field ttl? integer Seconds for which it can be signed: 3600 by default, 86400 at most
---@field idempotencyKey? string A call that repeats it, with the same tool arguments, gets the first proposal
---@field deduplicateByArguments? boolean With no key, a duplicate has the same tool and arguments, whatever its instructions

---@class proposal.Draft: proposal.Options
---@field instructions? solana.Instruction[]
---@field transaction? string An unsigned transaction in base64, in place of `instructions`

---@class proposal.BatchDraft: proposal.Options
---@field groups solana.Instruction[][] Each is atomic, and must not depend on another
---@field groupName? string What errors call `groups`

--- Generates a one-time key for an account that a proposal creates. List it in `newAccounts`.
---@return string address
function proposal.new_account() end

--- Packs the groups into as few transactions as fit, as one proposal. Raises an error that names
--- the group, and stores nothing, if one is invalid or fails its simulation.
---@param draft proposal.BatchDraft
---@return proposal.Proposal
function proposal.create_batch(draft) end

--- Simulates the instructions and stores them. Without `bounds`, a simulation that fails raises
--- nothing: check `simulation.ok`. The tool's effect must not be `read`.
---@param draft proposal.Draft
---@return proposal.Proposal
function proposal.create(draft) end

--- Returns the proposal that an earlier call created with `idempotency_key` and the same arguments,
--- or nil. Call it before checks that the first proposal's execution would make fail.
---@param idempotency_key? string
---@return proposal.Proposal?
function proposal.replay(idempotency_key) end

--- Returns the proposal. If it is submitted, first queries the transaction's status.
---@param id string
---@return proposal.Proposal
function proposal.get(id) end

--- Sets a pending proposal's status to `rejected`.
---@param id string
---@return proposal.Proposal
function proposal.cancel(id) end

--- Lists proposals, newest first, 20 by default. Each also has `caller` and `tool`.
---@param options? { status?: proposal.Status, limit?: integer }
---@return proposal.Summary[]
function proposal.list(options) end

return proposal
