-- Runs the programs of spec/drivers, which expose C interfaces over stdin and stdout.
local shell = require "spec.support.shell"
local solua = require "spec.support.solua"

local M = {}

function M.get_path(name)
  return solua.binary:match "^(.*)/" .. "/drivers/" .. name
end

-- Sends `requests` to the driver `name`, one per line, and returns one response line per request.
function M.send_requests(name, requests)
  local input_path = os.tmpname()
  local input <close> = assert(io.open(input_path, "wb"))
  assert(input:write(table.concat(requests, "\n"), "\n"):flush())
  local command = shell.quote { "exec", M.get_path(name) } .. " <" .. shell.quote { input_path }
  local output, responses = assert(io.popen(command)), {}
  for line in output:lines() do
    responses[#responses + 1] = line
  end
  os.remove(input_path)
  assert(output:close())
  assert(#responses == #requests, ("%d responses to %d requests"):format(#responses, #requests))
  return responses
end

return M
