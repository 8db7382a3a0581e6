-- The HTTP server's fixed timeouts. Each test takes half a minute, so needs scripts/test --all.
local client = require "spec.support.client"
local helpers = require "spec.support.helpers"
local loop = require "spec.support.loop"
local socket = require "socket"
local solua = require "spec.support.solua"
local suite_options = require "spec.support.suite_options"
local upstream = require "spec.support.upstream"

local it_slow = suite_options.run_slow and it or pending
local BODY = '{"tool":"wallet.create"}'
local HEAD = "POST /mcp/call HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"

-- Sends one byte a second until `connection` closes.
local function send_slowly(connection)
  if not connection.closed then
    connection:send " "
    loop.after(1, function()
      send_slowly(connection)
    end)
  end
end

-- The upper margin covers polling intervals and a loaded machine, and is below the next timeout.
local function assert_timeout(expected_s, elapsed_s, label)
  local message = ("%s: expected a timeout of %d s, got %.1f s"):format(
    label,
    expected_s,
    elapsed_s
  )
  assert.is_true(elapsed_s > expected_s - 0.5 and elapsed_s < expected_s + 4, message)
end

describe("the HTTP server", function()
  it_slow("stops a 30 MB response after 10 s with no read, or 30 s at 500 KB/s", function()
    local tools = { ["demo/large.lua"] = helpers.create_tool("read", 'return ("x"):rep(30000000)') }
    local server <close> =
      solua.serve { tools = tools, env = { SOLUA_LUA_BYTES = "268435456", SOLUA_LUA_MS = "60000" } }
    local function start_download()
      local body = '{"tool":"demo.large"}'
      local reader = assert(socket.connect("127.0.0.1", server.port))
      reader:settimeout(20)
      reader:send(HEAD:format(#body) .. body)
      assert.equal("HTTP/1.1 200 OK", reader:receive "*l")
      return { reader = reader, start_time = loop.now(), next_poll_time = 0 }
    end
    -- Buffered data delays the FIN, so read the state of the server's end: 01 is ESTABLISHED.
    local function record_close_time(download)
      if download.elapsed_s or loop.now() < download.next_poll_time then
        return
      end
      download.next_poll_time = loop.now() + 0.5
      local client_port = tonumber((select(2, download.reader:getsockname())))
      local file <close> = assert(io.open "/proc/net/tcp")
      if not file:read("a"):find((":%04X %%x+:%04X 01 "):format(server.port, client_port)) then
        download.elapsed_s = loop.now() - download.start_time
      end
    end

    local stalled, slow = start_download(), start_download()
    local byte_count = 0
    repeat
      local bytes, socket_error, partial = slow.reader:receive(50000)
      assert.not_equal("timeout", socket_error)
      byte_count = byte_count + #(bytes or partial)
      record_close_time(stalled)
      record_close_time(slow)
      socket.sleep(slow.elapsed_s and 0 or 0.1)
    until socket_error
    stalled.reader:close()
    slow.reader:close()
    assert.is_true(byte_count > 1000000 and byte_count < 30000000, byte_count)
    assert_timeout(10, stalled.elapsed_s, "a stalled reader")
    assert_timeout(30, slow.elapsed_s, "a slow reader")
  end)

  it_slow("closes a connection after 10 s of head, a 10 s stall, or 30 s of body", function()
    local server <close> = solua.serve()
    server.gateway:on("*", upstream.ok { id = "w" })
    local function connect_and_send(text)
      local connection = client.connect(server.port)
      connection:send(text)
      return connection
    end
    local cases = {
      { label = "stalled headers", timeout_s = 10, text = "POST /mcp/call HTTP/1.1\r\nHost: loc" },
      {
        label = "slow headers",
        timeout_s = 10,
        text = "POST /mcp/call HTTP/1.1\r\nHost: loc",
        is_slow = true,
      },
      { label = "a missing body", timeout_s = 10, text = HEAD:format(1000) },
      { label = "a stalled body", timeout_s = 10, text = HEAD:format(1000) .. BODY },
      { label = "a slow body", timeout_s = 30, text = HEAD:format(1000) .. BODY, is_slow = true },
    }
    local start_time = loop.now()
    for _, case in ipairs(cases) do
      case.connection = connect_and_send(case.text)
      if case.is_slow then
        send_slowly(case.connection)
      end
    end

    local delayed <close> = connect_and_send(HEAD:format(#BODY))
    loop.after(2, function()
      delayed:send(BODY)
    end)
    assert.equal(200, delayed:await().status)

    loop.wait_until(function()
      local all_closed = true
      for _, case in ipairs(cases) do
        case.elapsed_s = case.elapsed_s or case.connection.closed and loop.now() - start_time
        all_closed = all_closed and case.elapsed_s
      end
      return all_closed
    end, 60, "every connection to close")
    for _, case in ipairs(cases) do
      assert_timeout(case.timeout_s, case.elapsed_s, case.label)
    end
    assert.equal(1, #server.gateway.requests)
  end)
end)
