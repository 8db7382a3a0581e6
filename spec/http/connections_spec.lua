-- Connections outnumber the workers here, so each worker serves many clients in turn.
local client = require "spec.support.client"
local helpers = require "spec.support.helpers"
local loop = require "spec.support.loop"
local socket = require "socket"
local solua = require "spec.support.solua"

local HEAD = "POST /mcp/call HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"

local function format_echo(value)
  local body = ('{"tool":"demo.echo","args":{"value":%d}}'):format(value)
  return HEAD:format(#body) .. body
end

describe("a server with 4 workers #threads", function()
  local server, connections

  local function open_connections(count, text)
    for index = 1, count do
      connections[index] = client.connect(server.port)
      connections[index]:send(text)
    end
  end

  lazy_setup(function()
    server = solua.serve {
      tools = { ["demo/echo.lua"] = helpers.create_tool("read", "return args.value") },
      env = { SOLUA_WORKERS = "4" },
    }
  end)
  lazy_teardown(function()
    server:stop()
  end)
  before_each(function()
    connections = {}
  end)
  after_each(function()
    for _, connection in ipairs(connections) do
      connection:close()
    end
  end)

  it("keeps 100 connections alive, and serves each twice", function()
    open_connections(100, "")
    for _ = 1, 2 do
      for index, connection in ipairs(connections) do
        connection:send(format_echo(index))
        local response = connection:await()
        assert.same({ index, "keep-alive" }, { response.json.data, response.headers.connection })
        assert.equal("timeout=110", response.headers["keep-alive"])
      end
    end
  end)

  it("serves other clients while 100 have sent part of a head, and then serves those", function()
    open_connections(100, format_echo(0):sub(1, 30))
    assert.equal(200, server:get("/health").status)
    assert.equal(7, server:call("demo.echo", { value = 7 }).json.data)
    for index, connection in ipairs(connections) do
      connection:send(format_echo(index):sub(31))
      assert.equal(index, connection:await().json.data)
    end
  end)

  it("keeps the start of a pipelined request apart from other clients' requests", function()
    open_connections(30, "")
    for index, connection in ipairs(connections) do
      connection:send(format_echo(index) .. format_echo(-index):sub(1, index))
      assert.equal(index, connection:await().json.data)
    end
    for index, connection in ipairs(connections) do
      connection:send(format_echo(-index):sub(index + 1))
      assert.equal(-index, connection:await().json.data)
    end
  end)

  it("closes only the connection that sends a malformed request", function()
    open_connections(30, "\22\3\1 not HTTP")
    for _, connection in ipairs(connections) do
      assert.equal(400, connection:await().status)
      loop.wait_until(function()
        return connection.closed
      end)
    end
    assert.equal(7, server:call("demo.echo", { value = 7 }).json.data)
  end)

  it("serves /health while 20 clients do not read a public asset, and keeps 4 at most", function()
    for index = 1, 20 do
      connections[index] = assert(socket.connect("127.0.0.1", server.port))
      connections[index]:settimeout(0)
      connections[index]:send(("GET /assets/review-view.js HTTP/1.1\r\n\r\n"):rep(2000))
    end
    local open_count
    loop.wait_until(function()
      open_count = 0
      for _, connection in ipairs(connections) do
        open_count = open_count + (connection:getpeername() and 1 or 0)
      end
      return open_count <= 4
    end)
    assert.is_true(open_count > 0)
    assert.equal(200, server:get("/health").status)
    assert.equal(7, server:call("demo.echo", { value = 7 }).json.data)
  end)

  it("accepts all of an 8 MB body that it has rejected with 413", function()
    local connection = assert(socket.connect("127.0.0.1", server.port))
    connections[1] = connection
    connection:settimeout(20)
    assert(connection:send(HEAD:format(8000000) .. (" "):rep(8000000)))
    assert.matches("^HTTP/1.1 413 ", connection:receive "*l")
  end)
end)

describe("after a connection attempt to the gateway timed out #threads", function()
  it("responds to a write from a client that reuses the attempt's descriptor", function()
    -- One connection fills the accept queue, so the kernel drops each later SYN.
    local listener = assert(socket.bind("127.0.0.1", 0, 0))
    local port = select(2, listener:getsockname())
    local _ <close> = client.connect(port)
    finally(function()
      listener:close()
    end)
    local env = { API_BASE_URL = "http://127.0.0.1:" .. port, SOLUA_TIMEOUT = "1" }
    local server <close> = solua.serve { env = env }
    local write = { path = "/mcp/call", body = { tool = "wallet.create" } }
    local first <close> = client.connect(server.port)
    -- On a busy machine, a call can time out before it connects.
    loop.wait_until(function()
      return first:start(write):await().json.details.kind == "unreachable"
    end)
    -- This waits for the journal's update after the response, which uses a descriptor.
    assert.equal(200, first:start({ path = "/health" }):await().status)

    -- The clients take the lowest free descriptors. A FIN makes each readable, as a stale upstream
    -- connection is.
    server:signal "STOP"
    local connections = {}
    for index = 1, 6 do
      connections[index] = client.connect(server.port):start(write)
      connections[index].sock:shutdown "send"
    end
    server:signal "CONT"
    for _, connection in ipairs(connections) do
      local response
      repeat
        response = assert(connection:await(), "the server closed without a response")
      until response.status ~= 100
      assert.equal(500, response.status)
      connection:close()
    end
  end)
end)
