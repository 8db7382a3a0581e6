local solua = require "spec.support.solua"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local function assert_exits(arguments, options, status, expected)
  local result = solua.run(arguments, options)
  assert.equal(status, result.code, result.stderr)
  assert.matches(expected, result.stderr, 1, true)
  return result
end

describe("start-up", function()
  it("exits with status 1 if the port is in use", function()
    local listener <close> = upstream.start()
    assert_exits({ "serve" }, { env = { PORT = tostring(listener.port) } }, 1, "change PORT")
  end)

  it("exits with status 1 if a tools directory is missing", function()
    assert_exits(
      { "serve", "--tools", "/no/such/folder" },
      {},
      1,
      "/no/such/folder, which is not a directory"
    )
  end)

  for name, value in pairs {
    PORT = "65536",
    SOLUA_BIND = "::1",
    API_BASE_URL = "127.0.0.1:3000",
    SOLUA_TIMEOUT = "1.5",
    SOLUA_READ_ONLY = "maybe",
    SOLUA_ALLOW_ANONYMOUS = "admin",
    SOLUA_ORIGINS = "app.example",
    TENANT_ID = "a\r\nx: y",
  } do
    it("exits for an invalid " .. name .. ", and names it", function()
      assert_exits({ "serve" }, { env = { [name] = value } }, 1, name .. " must")
    end)
  end

  for line, expected in pairs {
    ["SOLUA_READONLY=true"] = "there is no setting SOLUA_READONLY; did you mean SOLUA_READ_ONLY?",
    ["solua_read_only=true"] = "did you mean SOLUA_READ_ONLY?",
    ["solua-read-only=true"] = "did you mean SOLUA_READ_ONLY?",
    ["SOLAU_REED_ONLY=true"] = "did you mean SOLUA_READ_ONLY?",
    ["TENANTID=a"] = "did you mean TENANT_ID?",
    ["TENANT_DI=a"] = "did you mean TENANT_ID?",
    ["SOLUA_TENANT_ID=a"] = "did you mean TENANT_ID?",
    ["SOLUA_READ_ONLY true"] = "expected NAME=value",
    ["set SOLUA_READ_ONLY=true"] = "expected NAME=value",
    ["API_KEY=abc#def"] = "the value of API_KEY is ambiguous",
  } do
    it(("exits for %s in an env file, and names the line"):format(line), function()
      local files <close> =
        temp.create_directory { env = 'SOLUA_TOKEN="one\ntwo"\n' .. line .. "\n" }
      local result = assert_exits({ "list", "--env-file", files.path .. "/env" }, {}, 1, expected)
      assert.matches("env:3: ", result.stderr)
    end)
  end

  for name, setting in pairs { API_BASEURL = "API_BASE_URL", SOLANA_RPC_ULR = "SOLANA_RPC_URL" } do
    it(("exits for %s in an env file, even if %s is set"):format(name, setting), function()
      local files <close> = temp.create_directory { env = name .. "=http://127.0.0.1\n" }
      assert_exits({ "list", "--env-file", files.path .. "/env" }, {}, 1, "mean " .. setting)
    end)
  end

  it("loads an env file with a multi-line value and other programs' variables", function()
    local files <close> = temp.create_directory {
      env = 'Shared settings\nPEM="one\nSOLUA_ONLY=tx.wait\ntwo"\nSOLUA_ONLY=tx.get\nSORT=1\n'
        .. "APP_BASE_URL=a\nSOLANA_RPC_POOL_URLS=b\nAPI_KEY=made-up-key-1\nAPI_KEYS=c\n",
    }
    local result = solua.run { "list", "--env-file", files.path .. "/env" }
    assert.equal("tx.get", result.stdout:match "^(%S+)[^\n]*\n$", result.stderr)
  end)

  it("accepts True and FALSE for a boolean setting", function()
    local function list_tools(value)
      return solua.run({ "list", "--only=tx.create,tx.get" }, { env = { SOLUA_READ_ONLY = value } })
    end
    assert.matches("^tx.get", list_tools("True").stdout)
    assert.matches("^tx.create", list_tools("FALSE").stdout)
  end)

  it("omits the value of an invalid secret from the error", function()
    local result = assert_exits(
      { "serve" },
      { env = { API_KEY = "top\nsecret" } },
      1,
      "API_KEY must"
    )
    assert.is_nil(result.stderr:find "secret")
  end)

  it(
    "prefers a flag to the environment, and that to an env file with a byte-order mark and CRLF",
    function()
      local files <close> =
        temp.create_directory { env = '\xEF\xBB\xBFSOLUA_ONLY="tx.get" # one\r\n\r\n# note\r\n' }
      local function get_listed_tool(options)
        return solua
          .run({ "list", "--env-file", files.path .. "/env" }, options).stdout
          :match "^(%S+)[^\n]*\n$"
      end
      assert.equal("tx.get", get_listed_tool {})
      assert.equal("tx.proof", get_listed_tool { env = { SOLUA_ONLY = "tx.proof" } })
      assert.equal(
        "tx.wait",
        get_listed_tool { env = { SOLUA_ONLY = "tx.proof" }, flags = { "--only=tx.wait" } }
      )
    end
  )
end)

describe("the command line", function()
  it("prints the version for --version, and usage for --help", function()
    assert.matches("^solua %d+%.%d+%.%d+\n$", solua.run({ "--version" }).stdout)
    assert.matches("serve +Serve", solua.run({ "--help" }).stdout)
    assert.matches("%-%-trace", solua.run({ "call", "--help" }).stdout)
  end)

  it("suggests the closest command or option, and rejects --api-key", function()
    assert_exits({ "serv" }, {}, 2, "did you mean serve?")
    assert_exits({ "serve", "--readonly" }, {}, 2, "did you mean --read-only?")
    assert_exits({ "serve", "--api-key", "x" }, {}, 2, "no option --api-key")
  end)
end)
