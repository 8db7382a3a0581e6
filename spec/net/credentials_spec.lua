local solua = require "spec.support.solua"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local SECRET, TOKEN = "client-secret-0123", "access-token-4567"
local BASIC = "aWQ6Y2xpZW50LXNlY3JldC0wMTIz" -- id:client-secret-0123

local function create_options(api, effect)
  return {
    env = { DEMO_URL = api.url, DEMO_TOKEN_URL = api.url .. "/token", DEMO_SECRET = SECRET },
    tools = {
      ["demo/post.lua"] = ([[return { description = "d", effect = "%s", hosts = { "$DEMO_URL" },
        settings = { DEMO_URL = "", DEMO_TOKEN_URL = "" },
        auth = { type = "oauth2", tokenUrl = "$DEMO_TOKEN_URL", clientId = "id", secret = "DEMO_SECRET" },
        run = require("http").route "POST $DEMO_URL/things" }]]):format(effect),
    },
  }
end

describe("OAuth2 client credentials", function()
  it(
    "requests one token for 20 concurrent reads, and one more after its revocation #threads",
    function()
      local api <close> = upstream.start()
      local server <close> = solua.serve(create_options(api, "read"))
      local token_count, valid_token = 0, nil
      api:on("POST /token", function(request)
        assert.equal("Basic " .. BASIC, request.headers.authorization)
        token_count = token_count + 1
        valid_token = TOKEN .. token_count
        return { body = { access_token = valid_token, expires_in = 3600 }, delay = 0.05 }
      end)
      api:on("POST /things", function(request)
        return { status = request.headers.authorization == "Bearer " .. valid_token and 200 or 401 }
      end)
      for round = 1, 2 do
        local calls = {}
        for index = 1, 20 do
          calls[index] = server:start_call "demo.post"
        end
        for _, call in ipairs(calls) do
          assert.equal(200, call:await().status)
        end
        assert.equal(round, token_count)
        valid_token = "another"
      end
    end
  )

  it(
    "leaves no secret in the trace, the log, the error or the store when the API echoes it",
    function()
      local api <close> = upstream.start()
      local state <close> = temp.create_directory()
      api:on("POST /token", { body = { access_token = TOKEN, refresh_token = "refresh-token" } })
      api:on("POST /things", { status = 400, body = { echo = { TOKEN, SECRET, BASIC } } })
      local options = create_options(api, "write")
      options.state = state
      local result = solua.run({ "call", "demo.post", "--trace", "--log-level", "debug" }, options)
      assert.matches(
        'HTTP 400: {"echo":["[secret]","[secret]","[secret]"]}',
        result.stderr,
        1,
        true
      )
      assert.matches("> POST " .. api.url .. "/token", result.stderr, 1, true)
      local output = result.stdout .. result.stderr
      for _, name in ipairs(state:list_files()) do
        output = output .. (state:read(name) or "")
      end
      assert.matches("SQLite format", output)
      for _, secret in ipairs { SECRET, TOKEN, BASIC, "refresh-token" } do
        assert.is_nil(output:find(secret, 1, true))
      end
    end
  )
end)

describe("a tool with auth whose secret is unset", function()
  local function call_tool(api, method, optional_fields)
    local source = ([[return { description = "d", hosts = { %q }, run = require("http").route "%s %s/",
      auth = { type = "bearer", secret = "UNSET_KEY", %s }]]):format(
      api.url,
      method,
      api.url,
      optional_fields
    )
    return solua.run({ "call", "demo.send" }, { tools = { ["demo/send.lua"] = source } })
  end

  it(
    "sends a HEAD with no credential if auth is optional, and is not served if the tool is",
    function()
      local api <close> = upstream.start()
      api:on("HEAD /", { raw = "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\n" })
      assert.equal("null\n", call_tool(api, "HEAD", "optional = true }").stdout)
      assert.is_nil(api.requests[1].headers.authorization)
      assert.matches("UNSET_KEY is not set", call_tool(api, "GET", "}").stderr)
      assert.is_nil(call_tool(api, "GET", "}, optional = true").stderr:find "UNSET_KEY")
      assert.equal(1, #api.requests)
    end
  )
end)
