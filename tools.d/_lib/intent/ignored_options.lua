--- Detects option-like members that the platform ignores while it moves funds.
local M = {}

-- Each pattern is matched against a name in lower case, without its punctuation.
local OPTIONS = {
  {
    -- stylua: ignore
    patterns = {
      "dryrun", "^dry$", "simulat", "^sim$", "simonly", "^paper", "^ispaper", "preview", "rehears",
      "^test$", "^istest$", "^testmode$", "^testonly$", "^testrun$", "^validateonly$",
      "^checkonly$", "^estimateonly$", "^quoteonly$", "^buildonly$", "^noop$", "^whatif$",
      "^broadcast$", "^send$", "^submit$", "^execute$",
    },
    advice = "real funds would move: use strategy.paper_execute, "
      .. "or agent.execute with intent.paperOnly",
  },
  {
    patterns = { "^memos?$", "^memo[^r]", "memos?$", "^memoref", "^memorand", "^destinationtag$" },
    advice = "no memo would be sent: use solana.transfer or solana.transfer_token with memo, "
      .. "or intent.terms for a new escrow",
  },
  {
    patterns = { "idempot", "^idemkey$", "dedup" },
    advice = "a repeated call would pay again: use the idempotencyKey argument, outside intent",
  },
  {
    patterns = { "^gasless$" },
    advice = "the wallet would pay the fee: use the gasless argument, outside intent",
  },
}

local function find_advice(name)
  local normalized = name:lower():gsub("%W", "")
  for _, option in ipairs(OPTIONS) do
    for _, pattern in ipairs(option.patterns) do
      if normalized:find(pattern) then
        return option.advice
      end
    end
  end
end

--- Rejects an ignored option at any depth of `object`.
---@param object table
---@param path string the name of `object` in error messages
---@param exempt? table<string, boolean> top-level members that are not checked
function M.check(object, ctx, path, exempt)
  for name, value in pairs(object) do
    if not (exempt and exempt[name]) then
      local is_member = type(name) == "string"
      local member_path = is_member and path .. "." .. name or ("%s[%d]"):format(path, name - 1)
      local advice = is_member and find_advice(name)
      if advice then
        ctx.fail(("%s would be ignored, and %s"):format(member_path, advice))
      elseif type(value) == "table" then
        M.check(value, ctx, member_path)
      end
    end
  end
end

return M
