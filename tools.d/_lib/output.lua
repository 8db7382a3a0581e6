--- Builds the output schemas of bundled tools.
---
--- A schema requires no member and allows others, so that a truncated result still matches it. It
--- lists only top-level members, which keeps the MCP listing small.
local M = {}

---@alias output.Type "string"|"integer"|"number"|"boolean"|"object"|"string[]"|"object[]"

--- Returns the schema of an object that may have the members of each table.
---@param ... table<string, output.Type>
---@return table
function M.object(...)
  local properties = {}
  for _, members in ipairs { ... } do
    for name, type_name in pairs(members) do
      local item_type = type_name:match "^(%a+)%[%]$"
      properties[name] = item_type and { type = "array", items = { type = item_type } }
        or { type = type_name }
    end
  end
  return { type = "object", properties = properties }
end

--- The members that several tools share.
M.PROPOSAL = { proposalId = "string", status = "string", reviewUrl = "string" }
M.APPROVAL = { approvalId = "string", source = "string", status = "string" }
M.REGISTRATION = { as = "string", programId = "string", tools = "string[]" }

return M
