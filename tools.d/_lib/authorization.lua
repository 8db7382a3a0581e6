--- Authorization checks that depend on a call's arguments.
local M = {}

--- Rejects a caller below operator.
---@param action string the subject of "... requires the operator role"
function M.require_operator(action, ctx)
  if ctx.caller.role ~= "operator" then
    ctx.forbid(action .. " requires the operator role")
  end
end

--- Returns the caller's name and role, for a record on the platform.
---@return string
function M.format_caller(ctx)
  return ("%s (role %s)"):format(ctx.caller.name, ctx.caller.role)
end

return M
