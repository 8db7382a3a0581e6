--- Formats the function `_solua_words`, a table of completion candidates, for the shell `topic`.
---@type solua.Reference
local reference = ...

local BASH = {
  head = "_solua_words() {\n  case $1 in\n",
  row = "    '%s') echo '%s' ;;\n",
  tail = "    *) return 1 ;;\n  esac\n}\n\n",
}
local SHELLS = {
  bash = BASH,
  zsh = { head = "#compdef solua\n" .. BASH.head, row = BASH.row, tail = BASH.tail },
  fish = {
    head = "function _solua_words\n  switch $argv[1]\n",
    row = "    case '%s'; echo '%s'\n",
    tail = "    case '*'; return 1\n  end\nend\n\n",
  },
}

local shell = SHELLS[reference.topic]
local rows = {}

---@param key string
---@param candidates string[]
local function add_row(key, candidates)
  if #candidates > 0 then
    table.insert(rows, shell.row:format(key, table.concat(candidates, " ")))
  end
end

--- Returns the first word of each choice in `choices`, which `separator` delimits.
---@param choices string
---@param separator string
---@return string[]
local function list_first_words(choices, separator)
  local words = {}
  for choice in choices:gmatch("[^" .. separator .. "]+") do
    table.insert(words, choice:match "%S+")
  end
  return words
end

local command_names = {}
for _, command in ipairs(reference.commands) do
  local flags = {}
  for _, options in ipairs { command.options, command.settings } do
    for _, option in ipairs(options) do
      table.insert(flags, "--" .. option.flag)
    end
  end
  add_row("options " .. command.name, flags)
  -- A usage starts with TOOL, with choices as "add NAME | list", or with a file name.
  if command.usage:find "^TOOL" then
    add_row("after " .. command.name, { "TOOL" })
  elseif command.usage:find "^%l" then
    add_row("after " .. command.name, list_first_words(command.usage, "|"))
  end
  table.insert(command_names, command.name)
end
add_row("commands", { table.concat(command_names, " "), "--help", "--version" })
for _, setting in ipairs(reference.settings) do
  if setting.flag and setting.choices then
    add_row("values --" .. setting.flag, list_first_words(setting.choices, ","))
  end
end
add_row("values --role", { "reader", "agent", "operator" })
add_row("options", { "--env-file", "--help" })
return shell.head .. table.concat(rows) .. shell.tail
