--- Formats --help: for the command named `topic`, or for the program.

---@class solua.ReferenceOption
---@field flag? string without the dashes
---@field value? string the value's placeholder; nil for a boolean flag
---@field help string

---@class solua.ReferenceSetting: solua.ReferenceOption
---@field variable string
---@field default? string
---@field choices? string comma-separated

---@class solua.ReferenceCommand
---@field name string
---@field usage string
---@field summary string
---@field details? string
---@field options solua.ReferenceOption[]
---@field settings solua.ReferenceSetting[] those that the command accepts as flags

---@class solua.Reference
---@field topic? string
---@field version string
---@field commands solua.ReferenceCommand[]
---@field settings solua.ReferenceSetting[]
local reference = ...

local COMMON_OPTIONS = {
  { flag = "env-file", value = "FILE", help = "Read settings from lines of NAME=value" },
  { flag = "help", help = "Show this help" },
}

local lines = {}

local function add_line(format, ...)
  table.insert(lines, format:format(...) .. "\n")
end

---@param ... solua.ReferenceOption[]
local function add_options(...)
  add_line "\nOptions:"
  for _, options in ipairs { ... } do
    for _, option in ipairs(options) do
      add_line("  %-22s %s", ("--%s %s"):format(option.flag, option.value or ""), option.help)
    end
  end
end

---@param command solua.ReferenceCommand
local function add_command_help(command)
  add_line("Usage: solua %s %s\n\n%s.", command.name, command.usage, command.summary)
  if command.details then
    add_line("\n%s", command.details)
  end
  add_options(command.options, COMMON_OPTIONS, command.settings)
end

local function add_program_help()
  add_line "solua serves sandboxed Lua tools to AI agents.\n\nUsage: solua COMMAND [OPTION...]\n"
  for _, command in ipairs(reference.commands) do
    add_line("  %-12s %s", command.name, command.summary)
  end
  add_options(COMMON_OPTIONS, { { flag = "version", help = "Show the version" } })
  add_line "\nSettings, from the environment or as flags:"
  for _, setting in ipairs(reference.settings) do
    local flag = setting.flag and "--" .. setting.flag or ""
    local default = setting.default and (" (default %s)"):format(setting.default) or ""
    add_line("  %-24s %-20s %s%s", setting.variable, flag, setting.help, default)
  end
end

for _, command in ipairs(reference.commands) do
  if command.name == reference.topic then
    add_command_help(command)
  end
end
if not reference.topic then
  add_program_help()
end
return table.concat(lines)
