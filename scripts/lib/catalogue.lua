-- Converts the output of `solua list --json`, on stdin, to the Markdown of docs/tools.md.
local tools = assert(require("dkjson").decode(io.read "a"))

local INTRODUCTION = [[
# Tools

The %d tools bundled with solua. `scripts/catalogue` generates this page from `tools.d`, and `solua list --json` gives
each tool's full schema. An argument with `?` is optional. MCP lists each name with `_` for `.`.

A `reader` may call the `read` tools, an `agent` also the `write` ones, and an `operator` all of them: see [Roles](tokens.md#roles).]]

---@param schema table
---@return string
local function format_arguments(schema)
  local names, optional, is_required = {}, {}, {}
  for index, name in ipairs(schema.required or {}) do
    names[index], is_required[name] = "`" .. name .. "`", true
  end
  for name in pairs(schema.properties) do
    optional[#optional + 1] = not is_required[name] and "`" .. name .. "`?" or nil
  end
  table.sort(optional)
  return table.concat(table.move(optional, 1, #optional, #names + 1, names), ", ")
end

print(INTRODUCTION:format(#tools))
local group
for _, tool in ipairs(tools) do
  if group ~= tool.name:match "^[^.]*" then
    group = tool.name:match "^[^.]*"
    print(
      ("\n## %s\n\n| Tool | Effect | Arguments | Description |\n|---|---|---|---|"):format(group)
    )
  end
  local link = ("[`%s`](../tools.d/%s.lua)"):format(tool.name, (tool.name:gsub("%.", "/")))
  local description = tool.description:gsub("[|<*]", "\\%0"):gsub("%s+", " ")
  print(
    ("| %s | %s | %s | %s |"):format(
      link,
      tool.effect,
      format_arguments(tool.inputSchema),
      description
    )
  )
end
