--- Formats the manual page, in roff.
---@type solua.Reference
local reference = ...

local HEAD = [[
.TH SOLUA 1 "" "solua %s"
.nh
.ad l
.SH NAME
solua \- serve sandboxed Lua tools to AI agents
.SH SYNOPSIS
.B solua
.I COMMAND
.RI [ OPTION ...]
.SH DESCRIPTION
Each tool is a short Lua file, which solua reloads as it changes, and serves over REST and MCP.
The console is at the server's own address.
.PP
Every command takes
.BR \-\-help ,
those flags under SETTINGS that it uses, and
.BI \-\-env\-file " FILE"
to read settings from lines of NAME=value.
.SH COMMANDS
]]

local TAIL = [[
.SH EXIT STATUS
0 for success, 1 for failure, and 2 for a usage error.
.SH FILES
.TP
.I /etc/solua/solua.env
The systemd service's settings.
.TP
.I /etc/solua/tools.d
Its own tools.
.TP
.I /var/lib/solua
Its state.
.TP
.IR PREFIX /share/solua
The bundled tools, and the Lua definitions for editors.
.TP
.IR PREFIX /share/doc/solua
The full documentation.
]]

local ESCAPES = { ["-"] = "\\-", ["\\"] = "\\e", ["'"] = "\\(aq", ["`"] = "\\(ga", ["."] = "\\&." }

local parts = { HEAD:format(reference.version) }

--- Appends `request` verbatim, then `text` escaped for roff. Appends nothing if `text` is nil.
---@param request string
---@param text? string
local function add_text(request, text)
  if text then
    table.insert(parts, request .. text:gsub(".", ESCAPES) .. "\n")
  end
end

for _, command in ipairs(reference.commands) do
  add_text(".SS\n", ("solua %s %s"):format(command.name, command.usage))
  add_text("", command.summary .. ".")
  add_text(".PP\n", command.details)
  for _, option in ipairs(command.options) do
    add_text(".TP\n.B\n", ("--%s %s"):format(option.flag, option.value or ""))
    add_text("", option.help)
  end
end
add_text(".SH SETTINGS\n", "A flag overrides the environment, which overrides an env file.")
for _, setting in ipairs(reference.settings) do
  add_text(".TP\n.B\n", setting.variable .. (setting.flag and ", --" .. setting.flag or ""))
  add_text("", setting.help)
  add_text("", setting.choices and ("(one of %s)"):format(setting.choices))
  add_text("", setting.default and ("(default %s)"):format(setting.default))
end
return table.concat(parts) .. TAIL
