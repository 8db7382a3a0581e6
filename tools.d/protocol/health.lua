local gateway = require "gateway"
local json = require "json"
local s = require "schema"
local types = require "types"

return {
  description = "Check one protocol's health. An unhealthy one is an error, with the reason.",
  effect = "read",
  scope = "none",
  input = s.object { protocol = types.segment },
  run = function(args)
    local ok, result = pcall(gateway.get, "/protocols/{protocol}/health", args)
    if ok then
      return result
    elseif type(result.data) == "table" and result.data.details then
      local reason = json.encode(result.data.details)
      result.message = ("%s is unhealthy (%s): %s"):format(args.protocol, reason, result.message)
    end
    error(result, 0)
  end,
}
