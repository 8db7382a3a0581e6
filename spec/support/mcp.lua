-- Builds MCP requests for the revisions that need no `_meta`.
local M = {}

function M.build_request(method, params)
  return { jsonrpc = "2.0", id = 1, method = method, params = params }
end

function M.build_call(name, args)
  return M.build_request("tools/call", { name = name, arguments = args })
end

return M
