local solua = require "spec.support.solua"

describe("a server with no issuer", function()
  local server

  lazy_setup(function()
    server = solua.serve {
      env = { API_KEY = "a-real-api-key" },
      tools = {
        ["demo/mirrored.lua"] = [[return { description = "d", effect = "read", run = function() end,
          input = { properties = { region = { type = "string", ["x-mcp-header"] = "Region" } } } }]],
      },
    }
  end)
  lazy_teardown(function()
    server:stop()
  end)

  it("adds invalid_token to its challenge only if a credential was sent", function()
    assert.equal('Bearer realm="solua"', server:get("/mcp/tools").headers["www-authenticate"])
    assert.equal(
      'Bearer realm="solua", error="invalid_token"',
      server:get("/mcp/tools", { authorization = "Bearer a.b.c" }).headers["www-authenticate"]
    )
  end)

  it("responds with 401 to a credential of 10 KB, 20 KB or 1 MB", function()
    for _, size in ipairs { 10000, 20000, 1000000 } do
      for name, prefix in pairs { Authorization = "Bearer ", ["x-api-key"] = "" } do
        local response = server:get("/mcp/tools", { [name] = prefix .. ("x"):rep(size) })
        assert.equal(401, response.status)
        assert.equal(
          'Bearer realm="solua", error="invalid_token"',
          response.headers["www-authenticate"]
        )
      end
    end
  end)

  it("responds with 404 to a request for OAuth metadata", function()
    assert.equal(404, server:get("/.well-known/oauth-protected-resource").status)
  end)

  it("does not load a tool whose input has x-mcp-header", function()
    assert.matches("input: x-mcp-header is not supported", server:log(), 1, true)
  end)
end)
