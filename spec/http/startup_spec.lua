local client = require "spec.support.client"
local helpers = require "spec.support.helpers"
local loop = require "spec.support.loop"
local socket = require "socket"
local solua = require "spec.support.solua"

describe("start-up #threads", function()
  -- It does not wait for the log line, which follows the start of every worker.
  it("serves 8 requests that arrive as soon as the port accepts connections", function()
    local port = helpers.find_free_port()
    local server <close> = solua.start({ "serve" }, { env = { PORT = tostring(port) } })
    loop.wait_until(function()
      assert(server.process:is_alive(), server:log())
      local probe = socket.connect("127.0.0.1", port)
      return probe and probe:close()
    end, nil, "the port")
    local calls = {}
    for index = 1, 8 do
      calls[index] = client.start(port, { path = "/mcp/call", body = { tool = "caller.get" } })
    end
    for _, call in ipairs(calls) do
      assert.equal(200, call:await().status)
    end
  end)
end)
