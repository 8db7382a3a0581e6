local solua = require "spec.support.solua"

local function get_status(server, headers)
  return server:get("/mcp/tools", headers).status
end

describe("with the default key on loopback", function()
  local server

  lazy_setup(function()
    server = solua.serve { env = { SOLUA_ORIGINS = "https://app.example" } }
  end)
  lazy_teardown(function()
    server:stop()
  end)

  it("a caller with no credential, or with the default key, is an operator", function()
    assert.matches("listening on http://127.0.0.1:", server:log(), 1, true)
    assert.equal(200, server:get("/admin/tools").status)
    assert.equal(200, server:get("/admin/tools", { ["x-api-key"] = "dev-api-key" }).status)
  end)

  it("an unknown credential, or a proxied request, gets 401 naming the accepted headers", function()
    for name, value in pairs {
      ["x-api-key"] = "guess",
      authorization = "Bearer guess",
      forwarded = "for=192.0.2.1",
      ["x-forwarded-for"] = "192.0.2.1",
    } do
      local response = server:get("/mcp/tools", { [name] = value })
      assert.same({ 401, "unauthorized" }, { response.status, response.json.details.kind })
      assert.matches("Authorization: Bearer or x-api-key", response.json.error, 1, true)
    end
  end)

  it("a non-local Host header gets 403", function()
    for _, host in ipairs { "evil.example", "localhost.evil.example:80", "127.0.0.1@evil.example" } do
      assert.equal(403, get_status(server, { host = host }), host)
    end
    assert.equal(200, get_status(server, { host = "localhost:" .. server.port }))
  end)

  it("a cross-origin call or preflight gets 403", function()
    for _, origin in ipairs {
      "https://evil.example",
      "null",
      "http://127.0.0.1:1",
      "https://app.example.evil.example",
    } do
      local headers = { origin = origin, ["content-type"] = "text/plain" }
      assert.equal(403, server:call("wallet.create", nil, headers).status, origin)
      assert.equal(
        403,
        server:request({ method = "OPTIONS", path = "/mcp", headers = headers }).status
      )
    end
    assert.equal(0, #server.gateway.requests)
  end)

  it("the server's own origin and those in SOLUA_ORIGINS are allowed", function()
    assert.equal(200, get_status(server, { origin = server.url }))
    local preflight = server:request {
      method = "OPTIONS",
      path = "/mcp",
      headers = { origin = "https://app.example" },
    }
    assert.same(
      { 204, "https://app.example" },
      { preflight.status, preflight.headers["access-control-allow-origin"] }
    )
  end)
end)

describe("with an API_KEY or a public address", function()
  it("API_KEY is required, with any Host header, and a cross-origin request gets 403", function()
    local server <close> = solua.serve { env = { API_KEY = "real-key" } }
    assert.equal(200, server:get("/health").status)
    assert.equal(401, get_status(server))
    for _, key in ipairs { "dev-api-key", "real-ke", "real-key2" } do
      assert.equal(401, get_status(server, { ["x-api-key"] = key }))
    end
    assert.equal(200, get_status(server, { ["x-api-key"] = "real-key", host = "mcp.internal" }))
    assert.equal(200, get_status(server, { authorization = "bearer real-key" }))
    assert.equal(
      403,
      get_status(server, { ["x-api-key"] = "real-key", origin = "https://evil.example" })
    )
  end)

  it("start-up logs a warning if no caller can authenticate", function()
    for name, value in pairs { SOLUA_BIND = "0.0.0.0", SOLUA_PUBLIC_URL = "https://solua.example" } do
      local server <close> = solua.serve { env = { [name] = value } }
      assert.equal(401, get_status(server))
      assert.matches("no one can call this server", server:log())
    end
  end)

  it("--allow-anonymous reader grants anonymous callers only the reader role", function()
    local server <close> =
      solua.serve { env = { API_KEY = "real-key" }, flags = { "--allow-anonymous", "reader" } }
    assert.equal(200, get_status(server, { ["x-forwarded-for"] = "192.0.2.1" }))
    local response = server:call "wallet.create"
    assert.equal(403, response.status)
    assert.matches("needs the agent role.*solua token add", response.json.error)
  end)
end)
