local registration = require "registration"
local web3mcp = require "web3mcp"

---@return string status
---@return string? reason
local function get_status(entry)
  local ok, described = pcall(web3mcp.discover, entry.programId)
  if not ok then
    local failure = described --[[@as solua.Failure]]
    return failure.kind == "invalid" and "stopped" or "unknown", failure.message
  elseif described.fingerprint ~= entry.fingerprint then
    return "stopped", "Its config or code has changed; an operator must register it again"
  end
  return "active"
end

return {
  description = "List the Web3MCP programs registered on this cluster, each with its tools and "
    .. "its status: active, stopped (it has changed) or unknown (the chain could not be read).",
  effect = "read",
  run = function()
    local entries = registration.list "web3mcp" --[[@as table[] ]]
    for _, entry in ipairs(entries) do
      entry.status, entry.reason = get_status(entry)
    end
    return entries
  end,
}
