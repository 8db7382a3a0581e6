-- The exchanges recorded from the Agentic Wallet platform and its Node MCP server, in order.
--
-- Each is {case, call, call_text, request?, response?, original, note?}: the body posted to
-- /mcp/call (also as text, which keeps every digit), the Node server's request to the gateway,
-- the gateway's response, and the Node server's. A note marks where it was wrong:
-- "request:" do not send this, "reply:" do not respond this way.
local json = require "spec.support.json"

local recordings = {}

for line in io.lines "spec/fixtures/recorded.jsonl" do
  local recording = json.decode(line)
  recording.call_text = line:match '"call":(.-),"request":'
  for name, value in pairs(recording) do
    recording[name] = value ~= json.null and value or nil
  end
  table.insert(recordings, recording)
end

return recordings
