-- A TCP connection driven by the loop, with the HTTP/1.1 framing that client and upstream share.
--
-- `received` holds the bytes not yet consumed as a message; `closed` is set once either side closes.
local json = require "spec.support.json"
local loop = require "spec.support.loop"

local Connection = {}
Connection.__index = Connection

-- `on_data(connection)`, if given, runs after each read.
function Connection.new(sock, on_data)
  local self = setmetatable({ sock = sock, received = "", unsent = "", sent = 0 }, Connection)
  sock:settimeout(0)
  sock:setoption("tcp-nodelay", true)
  loop.on_readable(sock, function()
    local _, socket_error, bytes = sock:receive(1 << 30)
    self.received = self.received .. bytes
    if on_data then
      on_data(self)
    end
    if socket_error ~= "timeout" then
      self:close()
    end
  end)
  return self
end

function Connection:flush()
  local last_index, socket_error, partial = self.sock:send(self.unsent, self.sent + 1)
  self.sent = math.tointeger(last_index or partial)
  if socket_error == "timeout" then
    return loop.on_writable(self.sock, function()
      self:flush()
    end)
  end
  self.unsent, self.sent = "", 0
  loop.on_writable(self.sock, nil)
  if self.closing then
    self:close()
  end
end

-- Sends bytes as they are; with `close_after`, closes once they are sent.
function Connection:send(bytes, close_after)
  if not self.closed then
    self.unsent, self.closing = self.unsent .. bytes, close_after
    self:flush()
  end
end

function Connection:close()
  self.closed = true
  loop.on_readable(self.sock, nil)
  loop.on_writable(self.sock, nil)
  self.sock:close()
end

local function read_chunks(text, offset)
  local chunks = {}
  while true do
    local digits, first = text:match("^(%x+)\r\n()", offset)
    local size = digits and tonumber(digits, 16)
    if not size or #text < first + size + 1 then
      return nil
    end
    chunks[#chunks + 1], offset = text:sub(first, first + size - 1), first + size + 2
    if size == 0 then
      return table.concat(chunks), offset
    end
  end
end

-- Returns the body that starts at `offset` and the position after it, or nil if incomplete.
function Connection:read_body(message, offset)
  local text, status = self.received, message.status
  local length = tonumber(message.headers["content-length"])
  if message.headers["transfer-encoding"] == "chunked" then
    return read_chunks(text, offset)
  elseif length then
    return #text >= offset + length - 1 and text:sub(offset, offset + length - 1) or nil,
      offset + length
  elseif not status or status < 200 or status == 204 or status == 304 then
    return "", offset
  end
  return self.closed and text:sub(offset) or nil, #text + 1
end

-- Consumes the next complete message, if there is one: {line, status?, headers, body, json, raw}, with
-- header names in lower case. `has_no_body` is for the response to HEAD.
function Connection:read_message(has_no_body)
  local _, head_end = self.received:find("\r\n\r\n", 1, true)
  if not head_end then
    return nil
  end
  local head = self.received:sub(1, head_end)
  local message = { line = head:match "^[^\r]*", headers = {} }
  message.status = tonumber(message.line:match "^HTTP/%S+ (%d+)")
  for name, value in head:gmatch "\n([^:\r]+):[ \t]*([^\r]*)" do
    message.headers[name:lower()] = value
  end
  local body, next_offset = "", head_end + 1
  if not has_no_body then
    body, next_offset = self:read_body(message, next_offset)
  end
  if not body then
    return nil
  end
  message.body, message.raw = body, self.received:sub(1, next_offset - 1)
  self.received = self.received:sub(next_offset)
  -- Decoded on demand, as a body may be huge or hostile.
  return setmetatable(message, {
    __index = function(_, key)
      if key == "json" then
        message.json = json.decode(body)
        return rawget(message, "json")
      end
    end,
  })
end

-- Sends a message. A table body is sent as JSON; a header set to false is omitted.
function Connection:send_message(line, extra_headers, body, close_after)
  body = type(body) == "table" and json.encode(body) or body
  local headers = body and { ["content-type"] = "application/json", ["content-length"] = #body }
    or {}
  for name, value in pairs(extra_headers) do
    headers[name:lower()] = value
  end
  local lines = { line }
  for name, value in pairs(headers) do
    lines[#lines + 1] = value and name .. ": " .. value or nil
  end
  self:send(table.concat(lines, "\r\n") .. "\r\n\r\n" .. (body or ""), close_after)
end

return Connection
