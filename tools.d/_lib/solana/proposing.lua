--- Builds the tools that propose a transaction for the user's own wallet.
local output = require "output"
local proposal = require "proposal"
local proposal_common = require "proposal_common"
local s = require "schema"
local transfer = require "solana.transfer"

local M = {}

---@class solana.ProposingTool
---@field description string
---@field fields table<string, table> The schemas of its own arguments
---@field new_account? string The result field for the address of the draft's one-time key
---@field build fun(args: table, ctx: solua.Context, signer: string): table, table? Returns a draft for `proposal.create` or `create_batch`, and extra result fields

---@param tool solana.ProposingTool
---@param args table
---@param ctx solua.Context
---@return table
local function create_proposal(tool, args, ctx)
  local signer = transfer.get_payer(args, ctx)
  local draft, extra_fields = tool.build(args, ctx, signer)
  draft.signer, draft.idempotencyKey, draft.priorityFee =
    signer, args.idempotencyKey, args.priorityFee
  local result = (draft.groups and proposal.create_batch or proposal.create)(draft) --[[@as table]]
  -- A concurrent call with the same key may have created it from other data, such as another quote.
  for name, value in pairs(not result.idempotentReplay and extra_fields or {}) do
    result[name] = value
  end
  return result
end

---@param tool solana.ProposingTool
---@return table
function M.create_tool(tool)
  local fields = tool.fields
  fields.signer = transfer.signer
  fields.priorityFee = proposal_common.priority_fee
  fields.idempotencyKey = proposal_common.idempotency_key
  return {
    description = tool.description .. " " .. transfer.NEXT_STEP,
    effect = "write",
    input = s.object(fields),
    output = output.object(output.PROPOSAL),
    run = function(args, ctx)
      -- Once the first proposal has landed, the checks in `build` may no longer pass.
      local result = proposal.replay(args.idempotencyKey) or create_proposal(tool, args, ctx)
      if tool.new_account then
        result[tool.new_account] = result.newAccounts[1]
      end
      return result
    end,
  }
end

return M
