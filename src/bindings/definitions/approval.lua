---@meta approval

--- Calls that wait for an operator. Below operator, a caller reads only its own.
local approval = {}

---@class solua.Approval
---@field approvalId string
---@field status "pending"|"running"|"succeeded"|"failed"|"outcome_unknown"|"superseded"|"rejected"|"cancelled"|"expired"
---@field caller string The requester
---@field role solua.Role
---@field tool string
---@field via? string The outermost tool, if `ctx.call` reached `tool`
---@field arguments table
---@field reason string
---@field details? table
---@field createdAt string
---@field expiresAt string
---@field holdEntryId string The journal entry of the held call
---@field runEntryId? string The journal entry of the approved run
---@field decidedBy? string
---@field note? string Why it was rejected
---@field endedAt? string
---@field result? any
---@field resultOmitted? boolean The result is over 256 KiB
---@field error? solua.Failure

--- Returns if the running call is approved. Otherwise stores the call and ends it: neither `pcall`
--- nor a `<close>` handler runs. The approved run starts from the top, so call it before any write.
--- That run fails if its `details` differ from those that were approved.
---@param request { reason: string, details: table? }
function approval.require(request) end

---@param id string
---@return solua.Approval?
function approval.get(id) end

--- Returns the pending and running calls.
---@return solua.Approval[]
function approval.list() end

--- Runs a pending call as its requester, and raises the failure of that run. Needs an `admin` tool.
---@param id string
---@return solua.Approval
function approval.approve(id) end

--- Needs an `admin` tool.
---@param id string
---@param note? string
---@return solua.Approval
function approval.reject(id, note) end

--- Withdraws the caller's own pending call.
---@param id string
---@return solua.Approval
function approval.cancel(id) end

return approval
