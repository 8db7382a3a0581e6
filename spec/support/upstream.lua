-- A scripted HTTP server on loopback, that mocks the gateway, an RPC node or a tool's host.
--
--   local gateway = upstream.start()
--   gateway:on("GET /api/v1/wallets", upstream.ok { { id = "w1" } })
--   gateway:on("POST /api/v1/transactions", "drop", { status = 502, body = "Bad Gateway" })
--   ...
--   assert.equal("dev-api-key", gateway.requests[1].headers["x-api-key"])
--
-- A response is one of:
--   {status = 200, headers = {}, body = text or table, delay = seconds, close = true}
--   {raw = bytes, delay = seconds, close = true}
--   "drop"   close the connection without a byte
--   "hang"   send nothing, unless the spec later calls request.respond(response)
--   function(request) that returns a response
--
-- A request is {method, target, path, query, headers, body, json, raw, connection, respond}, where
-- `target` is the path with its query, `query` the text after "?", and `connection` counts from 1.
-- A request that nothing scripts gets a 501.
local Connection = require "spec.support.connection"
local json = require "spec.support.json"
local loop = require "spec.support.loop"
local socket = require "socket"

local M = {}

local Upstream = {}
Upstream.__index = Upstream

-- The gateway's envelope around `data`, with any extra fields.
function M.ok(data, extra_fields)
  local body = { status = "success", errorCode = json.null, failedAt = json.null }
  body.stage, body.traceId, body.data = "completed", "trace-1", data
  for name, value in pairs(extra_fields or {}) do
    body[name] = value
  end
  return { body = body }
end

local function respond(connection, request, response)
  if type(response) == "function" then
    return respond(connection, request, response(request))
  elseif response == "drop" then
    return connection:close()
  elseif response == "hang" then
    return
  end
  local function send()
    if response.raw then
      return connection:send(response.raw, response.close)
    end
    local line = ("HTTP/1.1 %d Scripted"):format(response.status or 200)
    connection:send_message(line, response.headers or {}, response.body or "", response.close)
  end
  if response.delay then
    loop.after(response.delay, send)
  else
    send()
  end
end

function Upstream:get_next_response(request)
  local responses = self.scripts[request.method .. " " .. request.target]
    or self.scripts[request.method .. " " .. request.path]
    or self.scripts["*"]
    or { { status = 501, body = "nothing scripts " .. request.line } }
  return #responses > 1 and table.remove(responses, 1) or responses[1]
end

function Upstream:accept(sock)
  local number = #self.connections + 1
  self.connections[number] = Connection.new(sock, function(connection)
    for request in connection.read_message, connection do
      request.method, request.target = request.line:match "^(%S+) (%S+)"
      request.path, request.query = request.target:match "^([^?]*)%??(.*)"
      request.connection = number
      function request.respond(response)
        respond(connection, request, response)
      end
      table.insert(self.requests, request)
      request.respond(self:get_next_response(request))
    end
  end)
end

-- Scripts "METHOD /path", "METHOD /path?query" or "*". Responses are used in order; the last repeats.
function Upstream:on(route, ...)
  self.scripts[route] = { ... }
  return self
end

-- Waits for the nth request (the first) and returns it.
function Upstream:await(n)
  return loop.wait_until(function()
    return self.requests[n or 1]
  end, nil, "a request to the upstream")
end

-- Clears the scripts and the requests. Connections stay open.
function Upstream:reset()
  self.scripts, self.requests = {}, {}
end

-- Closes the port and every connection, so that `url` refuses connections.
function Upstream:stop()
  loop.on_readable(self.listener, nil)
  self.listener:close()
  for _, connection in ipairs(self.connections) do
    connection:close()
  end
end
Upstream.__close = Upstream.stop

-- Returns {url, port, requests, connections}, on a free port unless one is given.
function M.start(port)
  local listener = assert(socket.bind("127.0.0.1", port or 0, 512))
  local self = setmetatable({ listener = listener, connections = {} }, Upstream)
  self.port = tonumber((select(2, listener:getsockname())))
  self.url = "http://127.0.0.1:" .. self.port
  self:reset()
  listener:settimeout(0)
  loop.on_readable(listener, function()
    for sock in listener.accept, listener do
      self:accept(sock)
    end
  end)
  return self
end

return M
