local M = {}

-- Joins a list of arguments into a command line that the shell reads back as those arguments.
function M.quote(arguments)
  local quoted = {}
  for index, argument in ipairs(arguments) do
    quoted[index] = "'" .. tostring(argument):gsub("'", [['\'']]) .. "'"
  end
  return table.concat(quoted, " ")
end

-- Runs a quick command that must succeed.
function M.run(arguments)
  assert(os.execute(M.quote(arguments)))
end

return M
