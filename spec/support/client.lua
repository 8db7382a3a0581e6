-- An HTTP client for a loopback port. A response is {status, headers, body, json, raw}.
--
--   local response = client.request(port, { method = "POST", path = "/mcp", body = { id = 1 } })
--
--   local pending = client.start(port, { path = "/health" })   -- start several, await them later
--   local response = pending:await()
--
--   local connection = client.connect(port)                    -- keep-alive, streams, raw bytes
--   connection:send "GET /health HTTP/1.1\r\n\r\n"
--   connection:await()        connection.received        connection.closed        connection:close()
--
-- A request is {method, path, headers, body}. The method is GET, or POST if there is a body. A
-- table body is sent as JSON. A header set to false is omitted.
local Connection = require "spec.support.connection"
local loop = require "spec.support.loop"
local socket = require "socket"

local M = {}

local ClientConnection = setmetatable({}, Connection)
ClientConnection.__index = ClientConnection
ClientConnection.__close = Connection.close

function M.connect(port)
  local connection = Connection.new(assert(socket.connect("127.0.0.1", port)))
  connection.port = port
  return setmetatable(connection, ClientConnection)
end

-- Sends a request and returns the connection.
function ClientConnection:start(request)
  local headers = { host = "127.0.0.1:" .. self.port }
  for name, value in pairs(request.headers or {}) do
    headers[name:lower()] = value
  end
  self.method = request.method or (request.body and "POST" or "GET")
  self:send_message(("%s %s HTTP/1.1"):format(self.method, request.path), headers, request.body)
  return self
end

-- Waits for the next response. Returns nil if the server closes without a complete one.
function ClientConnection:await(seconds)
  local response
  loop.wait_until(function()
    response = self:read_message(self.method == "HEAD")
    return response or self.closed
  end, seconds, "a response")
  if self.single_use then
    self:close()
  end
  return response
end

-- Sends a request on a connection of its own, which `await` closes.
function M.start(port, request)
  local connection = M.connect(port)
  connection.single_use = true
  return connection:start(request)
end

function M.request(port, request)
  return assert(M.start(port, request):await(), "the server closed without a response")
end

return M
