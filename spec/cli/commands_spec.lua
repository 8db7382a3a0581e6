local json = require "spec.support.json"
local lfs = require "lfs"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

describe("a command", function()
  for line, expected in pairs {
    ["--timeout 5 token list"] = "token takes no --timeout",
    ["list --timeout 5"] = "list takes no --timeout",
    ["check --only tx.*"] = "check takes no --only",
    ["check --web3mcp config.json --tools tools"] = "takes no --tools",
    ["call wallet.list --compact"] = "call takes no --compact",
    ["call wallet.list -- limit=1"] = "call takes no arguments after --",
    ["stdio --allow-anonymous reader"] = "stdio takes no --allow-anonymous",
    ["stdio --port 4000"] = "stdio takes no --port",
    ["approve id --keypair key.json --signer x"] = "approve takes no --signer",
    ["new demo.hello --read-only"] = "new takes no --read-only",
    ["test --workers 8"] = "test takes no --workers",
    ["completion bash --state state"] = "completion takes no --state",
    ["manual --port 1"] = "manual takes no --port",
  } do
    it(("rejects the unused argument in `solua %s` with status 2"):format(line), function()
      local arguments = {}
      for word in line:gmatch "%S+" do
        arguments[#arguments + 1] = word
      end
      local directory <close> = temp.create_directory()
      local result = solua.run(arguments, { cwd = directory.path })
      assert.same({ 2, "" }, { result.code, result.stdout })
      assert.matches(expected, result.stderr, 1, true)
    end)
  end

  it("accepts a setting that it does not use from the environment", function()
    assert.equal(0, solua.run({ "token", "list" }, { env = { SOLUA_COMPACT = "1" } }).code)
  end)

  it("lists in --help only the settings that it accepts", function()
    local help = solua.run({ "token", "--help" }).stdout
    assert.matches("--store VALUE", help, 1, true)
    assert.not_matches("--timeout", help, 1, true)
  end)
end)

describe("solua new", function()
  local directory

  local function run_solua(...)
    return solua.run({ ... }, { cwd = directory.path, env = { SOLUA_TOOLS = "tools" } })
  end

  before_each(function()
    directory = temp.create_directory()
  end)

  it("writes a tool that checks, runs and passes its spec", function()
    assert.equal(0, run_solua("new", "demo.hello").code)
    assert.matches(" 0 errors, 0 warnings", run_solua("check").stdout)
    assert.matches("Hello, world", run_solua("call", "demo.hello", "name=world").stdout)
    assert.matches("2 successes / 0 failures / 0 errors", run_solua("test").stdout)
  end)

  it("writes a .luarc.json that references the definitions and the bundled _lib", function()
    run_solua("new", "demo.hello")
    local libraries = json.decode(directory:read "tools/.luarc.json")["workspace.library"]
    assert.truthy(lfs.attributes(libraries[1] .. "/gateway.lua"))
    assert.truthy(lfs.attributes(libraries[2] .. "/types.lua"))
  end)

  it("overwrites no file, and rejects the name of an existing tool", function()
    local existing_files = { "tools/demo/a.lua", "tools/demo/b_spec.lua", "tools/.luarc.json" }
    for _, name in ipairs(existing_files) do
      directory:write(name, "mine")
    end
    for _, name in ipairs { "demo.a", "demo.b", "wallet.get", "tx_list.by_wallet" } do
      assert.matches("already has that name", run_solua("new", name).stderr)
    end
    assert.equal(0, run_solua("new", "demo.c").code)
    for _, name in ipairs(existing_files) do
      assert.equal("mine", directory:read(name))
    end
    assert.is_nil(directory:read "tools/demo/b.lua")
  end)

  it("rejects an invalid tool name with status 2", function()
    for _, name in ipairs {
      "plain",
      "a..b",
      ".a",
      "a.",
      "../a.b",
      "a/b.c",
      "_a.b",
      "a.b_spec",
      "a.b c",
    } do
      assert.equal(2, run_solua("new", name).code, name)
    end
    assert.is_nil(lfs.attributes(directory.path .. "/tools"))
  end)
end)

local FETCH = [[
local http, log, s = require "http", require "log", require "schema"
return {
  description = "d",
  input = s.object { n = s.integer():optional(), list = s.array(s.any()):optional() },
  settings = { HOST = "" }, hosts = { "$HOST" }, secrets = { "KEY" },
  run = function(args, ctx)
    local key = ctx.secrets.KEY
    print(key, "a" .. key)
    log.warn(key, { key = key })
    if args.n == 0 then error "first line\nsecond line" end
    local reply = http.request { method = "POST", url = ctx.settings.HOST .. "/x", query = { k = key },
      headers = { ["x-key"] = key }, bearer = key, json = { args = args, key = key } }
    return reply.status == 200 and reply.json or reply.status
  end,
}]]

describe("solua call", function()
  local host

  local function run_call(arguments, stdin)
    local env = { HOST = host.url, KEY = "hunter2/hunter2" }
    return solua.run(
      { "call", table.unpack(arguments) },
      { tools = { ["demo/fetch.lua"] = FETCH }, env = env, stdin = stdin }
    )
  end

  before_each(function()
    host = upstream.start():on("POST /x", function(request)
      return { body = request.body }
    end)
  end)

  after_each(function()
    host:stop()
  end)

  it("accepts name=value, JSON and standard input, and prints indented JSON", function()
    for _, result in ipairs {
      run_call { "demo.fetch", "n=9007199254740993", "list=[1]" },
      run_call { "demo_fetch", '{"n": 9007199254740993}', "list=[1]" },
      run_call({ "demo.fetch", "-" }, '{"n":9007199254740993,"list":[1]}'),
    } do
      assert.matches(
        '^{\n  "args": {\n    "n": 9007199254740993,\n    "list": %[%s*1',
        result.stdout
      )
    end
  end)

  it("traces each exchange, with the secret in no output", function()
    local result = run_call { "demo.fetch", "--trace" }
    assert.equal("hunter2/hunter2", host.requests[1].headers["x-key"])
    assert.matches("> POST " .. host.url .. "/x?k=[secret]\n", result.stderr, 1, true)
    assert.matches("\n< 200 in ", result.stderr)
    assert.matches("a tool says", result.stderr)
    assert.not_matches("hunter2", result.stdout .. result.stderr)
  end)

  it("reads an env file whose lines end in CRLF or CR", function()
    local files <close> = temp.create_directory {
      windows = "\239\187\191# note\r\nSOLUA_READ_ONLY=1\r\n",
      mac = "# note\rSOLUA_READ_ONLY=1\r",
    }
    for name, expected in pairs { windows = "is read%-only", mac = "is read%-only" } do
      assert.matches(
        expected,
        run_call({ "demo.fetch", "--env-file", files.path .. "/" .. name }).stderr
      )
    end
  end)

  it("follows no redirect", function()
    host:on("POST /x", { status = 307, headers = { location = host.url .. "/y" } })
    assert.equal("307\n", run_call({ "demo.fetch" }).stdout)
    assert.equal(1, #host.requests)
  end)

  it("prints the first line of a tool's error, and logs its traceback", function()
    local result = run_call { "demo.fetch", "n=0" }
    assert.equal(1, result.code)
    assert.matches(
      "solua: demo.fetch failed: demo/fetch.lua:10: first line (tool_error)\n",
      result.stderr,
      1,
      true
    )
    assert.matches("stack traceback", result.stderr)
  end)

  it("suggests the closest tool name, and rejects a malformed or duplicate argument", function()
    assert.matches("Did you mean demo.fetch", run_call({ "demo.fecth" }).stderr)
    assert.equal(2, run_call({ "demo.fetch", "n" }).code)
    assert.matches("n is given twice", run_call({ "demo.fetch", "n=1", "n=2" }).stderr)
  end)
end)

describe("solua test", function()
  local function run_spec(spec, options)
    local directory <close> =
      temp.create_directory { ["demo/a_spec.lua"] = 'local t = require "solua.test"\n' .. spec }
    options = options or {}
    options.tools = directory
    return solua.run({ "test" }, options)
  end

  it("fails a spec that makes an unmocked request, and sends nothing", function()
    local gateway <close> = upstream.start()
    local result = run_spec(
      [[
      it("through a tool", function() t.call("wallet.overview", { walletId = "w" }) end)
      it("by itself", function() pcall(require("gateway").get, "/own") end)]],
      { gateway = gateway }
    )
    assert.equal(1, result.code)
    assert.matches(
      'a_spec.lua:2: the request was not scripted; add t.gateway("GET /wallets/w/balance", reply)',
      result.stdout,
      1,
      true
    )
    assert.matches('add t.gateway("GET /own", reply)', result.stdout, 1, true)
    assert.same({}, gateway.connections)
  end)

  it("runs each case with an empty store, without the real store or API key", function()
    local state <close> = temp.create_directory()
    local result = run_spec(
      [[
      local store = require "store"
      for _ = 1, 2 do
        it("starts empty", function()
          assert.equal(1, store.update("n", function(n) return (n or 0) + 1 end))
          t.gateway("GET /wallets/w", {})
          t.call("wallet.get", { walletId = "w" })
          assert.equal("dev-api-key", t.sent()[1].headers["x-api-key"])
        end)
      end]],
      { state = state, env = { API_KEY = "a-real-key" } }
    )
    assert.matches("2 successes", result.stdout)
    assert.is_true(lfs.rmdir(state.path))
  end)

  it("creates a proposal with t.simulation, whatever the server's settings are", function()
    local address = "H3uSdaU8b9A6X4evFSpLTsoX1EVjeDXWNwfTaih8mwn3"
    local spec = ([[
      it("proposes", function()
        local signer = t.simulation()
        local proposal = assert(t.call("solana.transfer", { to = %q, sol = "1" }))
        assert.same({ signer, "devnet", true }, { proposal.signer, proposal.cluster, proposal.simulation.ok })
        assert.matches("^http://127.0.0.1:3008/", proposal.reviewUrl)
      end)]]):format(address)
    local env = { SOLUA_SIGNER = address, SOLUA_PUBLIC_URL = "https://solua.example" }
    assert.matches("1 success / 0 failures / 0 errors", run_spec(spec, { env = env }).stdout)
  end)

  it("forwards the options after -- to busted", function()
    local result = run_spec(
      'it("a #slow", error) it("b", function() end)',
      { flags = { "--", "--exclude-tags=slow", "-o", "TAP" } }
    )
    assert.equal("ok 1 - b\n1..1\n", result.stdout)
  end)

  it("rejects a tool file as a spec with status 2", function()
    local result = solua.run { "test", "tools.d/wallet/get.lua" }
    assert.equal(2, result.code)
    assert.matches("neither a directory nor", result.stderr)
  end)

  it("prints installation instructions when busted is missing", function()
    local result = run_spec("", { env = { LUA_PATH = "./?.lua" } })
    assert.equal(1, result.code)
    assert.matches("needs busted .* apt install lua%-busted", result.stderr:gsub("`", ""), nil)
  end)
end)
