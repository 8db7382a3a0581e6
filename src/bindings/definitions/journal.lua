---@meta journal
--- The record of every `write` and `admin` call. Below operator, each function accesses only the
--- caller's own entries.
local journal = {}

---@alias journal.Status "pending"|"awaiting_approval"|"succeeded"|"failed"|"outcome_unknown"

--- The fields that a tool may set. It may add its own, up to 4096 bytes of JSON.
---@class journal.Fields
---@field status? journal.Status
---@field reason? string Truncated to 500 bytes
---@field walletId? string
---@field asset? string "SOL", or a mint's address
---@field amount? string In base units
---@field decimals? integer
---@field recipient? string
---@field intentType? string The platform's type of the transaction
---@field txId? string
---@field signature? string
---@field outflow? table<string, string> Base units by asset. Setting it settles the reservation
---@field resolvedAt? string When the outcome became known, if after the call ended

---@class journal.Entry: journal.Fields
---@field id string Ids sort by time
---@field time string
---@field caller string
---@field role string
---@field tool string
---@field traceId string
---@field status journal.Status
---@field deadline string The call cannot run past this time
---@field parentId? string The entry of the tool that called this one
---@field replayOf? string The entry whose idempotency key this call repeated
---@field proposalId? string
---@field errorKind? string
---@field endedAt? string Absent while the call runs, and after a crash
---@field delivered? boolean Whether the response was written to the client's connection
---@field reserved? table<string, string> The upper bound of `outflow`

---@class journal.Range
---@field caller? string
---@field sinceMs? integer Unix time, inclusive
---@field untilMs? integer Unix time, exclusive

---@class journal.Query: journal.Range
---@field tool? string
---@field status? journal.Status
---@field walletId? string
---@field open? boolean Only entries that are pending, awaiting approval or unsettled
---@field cursor? string The `nextCursor` of the previous page
---@field limit? integer 50 by default, 200 at most

--- Returns one page, newest first. A short or empty page may still have a `nextCursor`.
---@param query? journal.Query
---@return { entries: journal.Entry[], nextCursor?: string }
function journal.list(query) end

---@param id string
---@return journal.Entry?
function journal.get(id) end

---@class journal.Total
---@field day string In UTC
---@field caller string
---@field asset string
---@field payments integer
---@field outflow string In base units, with fees and rent
---@field decimals? integer

--- Returns the settled outflows of each UTC day that overlaps `range`, oldest first.
---@param range journal.Range
---@return { firstDay: string, lastDay: string, totals: journal.Total[] }
function journal.get_totals(range) end

--- Resolves an entry after its call has ended. A settled entry with a known outcome is unchanged.
---@param id string
---@param fields journal.Fields
---@return journal.Entry? entry nil if there is no such entry
function journal.update(id, fields) end

return journal
