local fixture = require "spec.auth.fixture"
local json = require "spec.support.json"
local loop = require "spec.support.loop"
local mcp = require "spec.support.mcp"
local mime = require "mime"
local mock_rpc = require "spec.support.mock_rpc"
local shell = require "spec.support.shell"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local WALLET = "b0000000-0000-4000-8000-000000000001"
local OTHER_WALLET = "b0000000-0000-4000-8000-000000000002"
local AGENT = "a0000000-0000-4000-8000-000000000001"
local UNKNOWN_ID = "c0000000-0000-4000-8000-000000000009"
local MINT = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"
local ADDRESS = "H3uSdaU8b9A6X4evFSpLTsoX1EVjeDXWNwfTaih8mwn3"
local OTHER_ADDRESS = "EgpgJksiuoxWWos2RiDUwSue2fK8KfwfvtWVqh1XhMda"
local TOKEN_PROGRAM = "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA"

local options, cli

-- MINT is an initialized mint with 6 decimals; no other account exists.
local function get_accounts(params)
  local data = mime.b64(("\0"):rep(44) .. "\6\1" .. ("\0"):rep(36))
  local mint = { owner = TOKEN_PROGRAM, lamports = 1, executable = false }
  mint.data = { data, "base64" }
  local account = params[1][1] == MINT and mint or json.null
  return { result = { context = { slot = 1 }, value = { account } } }
end

before_each(function()
  local gateway, rpc = upstream.start(), mock_rpc.start()
  gateway:on("*", { status = 404, body = { status = "failure", error = "Not found" } })
  for _, path in ipairs { "wallets/" .. WALLET, "wallets/" .. OTHER_WALLET, "agents/" .. AGENT } do
    gateway:on("GET /api/v1/" .. path, upstream.ok { walletId = WALLET })
  end
  rpc:on("getHealth", { result = "ok" })
  rpc:on("getMultipleAccounts", get_accounts)
  options = { gateway = gateway, rpc = rpc, state = temp.create_directory(), tools = fixture.TOOLS }
  cli = fixture.create_cli(options)
end)

after_each(function()
  options.gateway:stop()
  options.rpc:stop()
  options.state:remove()
end)

local function add_agent(flags)
  return cli.get_headers("token add bot --role agent " .. flags)
end

local function show_token()
  return cli.get_json "token show bot --json"
end

local function create_limit(asset, amount, period)
  return { asset = asset, amount = amount, period = period }
end

describe("solua token add", function()
  it("passes every grant option to a tool, in canonical form", function()
    local headers = add_agent(table.concat({
      "--wallet " .. WALLET:upper(),
      "--wallet " .. OTHER_WALLET,
      "--limit sol=2.50/DAY --limit SOL=1/tx",
      "--limit " .. MINT .. "=100/month",
      "--recipient " .. ADDRESS,
      "--approve-above SOL=0.5 --expires 30d",
      "--signer " .. OTHER_ADDRESS,
    }, " "))
    local server <close> = solua.serve(options)
    assert.same({
      wallets = { WALLET, OTHER_WALLET },
      limits = {
        create_limit("SOL", "2.5", "day"),
        create_limit("SOL", "1", "tx"),
        create_limit(MINT, "100", "month"),
      },
      recipients = { ADDRESS },
      approveAbove = { { asset = "SOL", amount = "0.5" } },
      signer = OTHER_ADDRESS,
      expiresAt = show_token().expiresAt,
    }, server:call("demo.caller", {}, headers).json.data.grant)
  end)

  for flags, expected in pairs {
    ["--wallet main"] = "--wallet takes a platform id",
    ["--wallet " .. UNKNOWN_ID] = "--wallet " .. UNKNOWN_ID .. ": the platform has no such wallet",
    ["--agent " .. UNKNOWN_ID] = "--agent " .. UNKNOWN_ID .. ": the platform has no such agent",
    ["--any-wallet --wallet " .. WALLET] = "--wallet cannot be combined with --any-wallet",
    ["--limit USDC=1/day"] = "--limit takes SOL or a mint's address",
    ["--limit " .. ADDRESS .. "=1/day"] = "--limit " .. ADDRESS .. ": no wallet in the scope",
    ["--limit " .. MINT .. "=0.0000001/day"] = "the mint has 6 decimals",
    ["--limit SOL=1/year"] = "--limit takes ASSET=AMOUNT/PERIOD",
    ["--limit SOL=1"] = "--limit takes ASSET=AMOUNT/PERIOD",
    ["--limit SOL=-1/day"] = "--limit takes an amount",
    ["--limit SOL=/day"] = "--limit takes an amount",
    ["--limit SOL=0.0000000001/day"] = "--limit takes an amount",
    ["--limit SOL=18446744074/day"] = "--limit takes an amount",
    ["--limit SOL=1/day --limit SOL=2/day"] = "--limit is given twice",
    ["--limit SOL=1/day --unlimited"] = "--unlimited cannot be combined with --limit",
    ["--recipient alice"] = "--recipient takes a Solana address",
    ["--approve-above SOL"] = "--approve-above takes ASSET=AMOUNT",
    ["--limit SOL=1/day --approve-above " .. MINT .. "=1"] = "this asset has no --limit",
    ["--unlimited --approve-above " .. ADDRESS .. "=1"] = "--approve-above " .. ADDRESS,
    ["--signer alice"] = "--signer takes a Solana address",
    ["--expires 0d"] = "--expires takes a duration",
    ["--expires 30"] = "--expires takes a duration",
    ["--expires 36501d"] = "--expires takes a duration",
    ["--clear limit"] = "add takes no --clear",
  } do
    it(("rejects `%s`, names the option and stores nothing"):format(flags), function()
      cli.assert_rejected("token add bot --role agent " .. flags, expected)
      assert.is_nil(options.state:read "store.db")
    end)
  end

  it("rejects a limit on a reader or an operator", function()
    for _, role in ipairs { "reader", "operator" } do
      cli.assert_rejected("token add bot --limit SOL=1/day --role " .. role, "--limit does not")
    end
  end)

  it("takes a mint's decimals from a wallet in the scope, with no RPC request", function()
    local tokens = { tokens = { { mint = ADDRESS, decimals = 2 } } }
    options.gateway:on(("GET /api/v1/wallets/%s/tokens"):format(WALLET), upstream.ok(tokens))
    local line = ("token add bot --role agent --agent %s --limit %s="):format(AGENT, ADDRESS)
    cli.assert_rejected(line .. "0.001/day", "the mint has 2 decimals")
    cli.run(line .. "0.01/day")
    assert.same({}, options.rpc:get_requests())
  end)

  it("with no upstream, warns of a wallet and rejects a threshold on --unlimited", function()
    options.gateway:on("GET /api/v1/wallets/" .. WALLET, { status = 502 })
    options.rpc:on("getMultipleAccounts", { status = 400 })
    local line = "token add bot --role agent --unlimited "
    cli.assert_rejected(line .. "--approve-above " .. MINT .. "=1", "could not be verified")
    local _, stderr = cli.run(line .. "--wallet " .. WALLET)
    assert.matches("warning: --wallet " .. WALLET .. " could not be verified", stderr, 1, true)
  end)

  it("names the option that an agent still needs to spend", function()
    for name, case in pairs {
      a = { "--any-wallet", "until it has a --limit;" },
      b = { "--unlimited", "until it has a --wallet or --agent;" },
    } do
      local _, stderr = cli.run(("token add %s --role agent %s"):format(name, case[1]))
      assert.matches(case[2], stderr, 1, true)
    end
  end)
end)

describe("solua token update", function()
  it("replaces the limit of the same asset and period, and retains the rest", function()
    add_agent("--any-wallet --limit SOL=2/day --limit SOL=1/tx --recipient " .. ADDRESS)
    cli.run("token update bot --limit SOL=3/day --wallet " .. WALLET)
    local token = show_token()
    assert.same({ create_limit("SOL", "3", "day"), create_limit("SOL", "1", "tx") }, token.limits)
    assert.same({ { WALLET }, { ADDRESS } }, { token.wallets, token.recipients, token.anyWallet })
  end)

  it("removes an option with --clear, and rejects an unknown option, token or no change", function()
    add_agent("--any-wallet --unlimited --rate 5 --recipient " .. ADDRESS)
    cli.run "token update bot --clear recipient --clear rate"
    local token = show_token()
    assert.same({ true }, { token.unlimited, token.recipients, token.rate })
    cli.assert_rejected("token update bot --clear role", "--clear takes the name of an option")
    cli.assert_rejected("token update bot --role operator", "update takes no --role")
    cli.assert_rejected("token update bot", "update needs an option")
    cli.assert_rejected("token update other --unlimited", "No active token is named other")
  end)

  it("loses none of 5 concurrent changes to one token", function()
    add_agent "--any-wallet"
    local runs = {}
    for index, period in ipairs { "tx", "hour", "day", "week", "month" } do
      runs[index] = cli.start("token update bot --limit SOL=1/" .. period)
    end
    for _, run in ipairs(runs) do
      assert.equal(0, run:wait().code)
    end
    assert.equal(5, #show_token().limits)
  end)
end)

describe("a token's usage", function()
  it("appears in `token show`, for SOL and for a mint", function()
    local headers = add_agent(("--any-wallet --limit SOL=2/day --limit %s=10/week"):format(MINT))
    local server <close> = solua.serve(options)
    for _, payment in ipairs {
      { asset = "SOL", amount = "500000000" },
      { asset = MINT, amount = "1250000", decimals = 6 },
    } do
      local response = server:call("demo.spend", payment, headers)
      assert.equal(200, response.status, response.body)
    end
    local text = cli.run "token show bot"
    assert.matches("Used in the last day: 0.5 of 2 SOL; 1.5 remaining\n", text, 1, true)
    assert.matches(("week: 1.25 of 10 %s; 8.75 remaining\n"):format(MINT), text, 1, true)
    assert.equal("1.5", show_token().usage[1].remaining)
  end)

  it("survives update, rotate, and revoke with --reuse", function()
    local headers = add_agent "--any-wallet --limit SOL=2/day"
    local server <close> = solua.serve(options)
    local function spend(lamports)
      fixture.wait_for_status(server, headers, 200)
      return server:call("demo.spend", { asset = "SOL", amount = lamports }, headers).status
    end
    assert.equal(200, spend "1500000000")
    cli.run "token update bot --limit SOL=1.9/day"
    local previous_headers = headers
    headers = cli.get_headers "token rotate bot"
    assert.equal(403, spend "400000001")
    assert.equal(401, server:call("demo.caller", {}, previous_headers).status)
    cli.run "token revoke bot"
    headers = add_agent "--reuse"
    assert.equal(403, spend "400000001")
    assert.equal(200, spend "400000000")
  end)
end)

describe("solua token rotate", function()
  it("changes only the secret, and rejects a secret that was used before", function()
    cli.run("token add bot --role agent --any-wallet --unlimited --stdin", { stdin = "secret-1" })
    local expected = cli.get_json "token list --json"
    assert.equal("", (cli.run("token rotate bot --stdin", { stdin = "secret-2" })))
    assert.same(expected, cli.get_json "token list --json")
    local result = cli.start("token rotate bot --stdin", { stdin = "secret-1" }):wait()
    assert.matches("That secret was the token bot's", result.stderr, 1, true)
  end)
end)

describe("solua token add --reuse", function()
  it("rejects each grant option that could widen the revoked token", function()
    local grant = "--wallet %s --limit SOL=1/day --recipient %s --signer %s"
    add_agent(grant:format(WALLET, ADDRESS, ADDRESS) .. " --approve-above SOL=0.1 --expires 1d")
    cli.run "token revoke bot"
    for _, flags in ipairs {
      "--any-wallet",
      "--wallet " .. OTHER_WALLET,
      "--unlimited",
      "--limit SOL=2/day",
      "--recipient " .. OTHER_ADDRESS,
      "--approve-above SOL=0.2",
      "--signer " .. OTHER_ADDRESS,
      "--expires 2d",
    } do
      local expected = "cannot widen a token: this " .. flags:match "%S+"
      cli.assert_rejected("token add bot --role agent --reuse " .. flags, expected)
    end
  end)
end)

describe("a token with --expires 2s", function()
  it("gets 401 afterwards, is listed as expired, and works again after an update", function()
    local server <close> = solua.serve(options)
    local headers = add_agent "--expires 2s"
    cli.run "token add other --role reader"
    loop.wait_until(function()
      loop.sleep(0.1)
      return server:call("demo.caller", {}, headers).body:find "This token has expired"
    end)
    assert.matches("^bot [^\n]*EXPIRED", (cli.run "token list"))
    assert.is_true(show_token().expired)
    cli.run "token update bot --expires 1h"
    fixture.wait_for_status(server, headers, 200)
  end)
end)

describe("a token with --signer", function()
  it("gets 403 for a proposal with another signer", function()
    local headers = add_agent("--signer " .. OTHER_ADDRESS)
    local propose = [[return { description = "Proposes.", effect = "write",
      input = { type = "object" },
      run = function(args) return require("proposal").create(args) end }]]
    options.tools = { ["demo/propose.lua"] = propose }
    local server <close> = solua.serve(options)
    local instruction = { programId = TOKEN_PROGRAM, accounts = json.array(), data = "AA==" }
    local args = { signer = ADDRESS, instructions = { instruction } }
    local response = server:call("demo.propose", args, headers)
    assert.equal(403, response.status, response.body)
    assert.matches("only for the signer " .. OTHER_ADDRESS, response.json.error, 1, true)
  end)
end)

describe("a store with 10,000 tokens", function()
  it("lists them all, and propagates one more token and its revocation", function()
    cli.run "token add first --role reader"
    shell.run {
      "sqlite3",
      options.state.path .. "/store.db",
      [[WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
      INSERT INTO entries (space, key, value) SELECT 'token-entries', printf('%064x', i),
        CAST(json_object('name', 't' || i, 'role', 'agent', 'anyWallet', json('true'),
          'limits', json('[{"asset":"SOL","amount":"1","period":"day"}]'),
          'createdAt', '2026-01-01T00:00:00.000Z', 'sha256', printf('%064x', i)) AS BLOB) FROM n]],
    }
    assert.equal(10000, select(2, cli.run("token list"):gsub("\n", "")))
    local server <close> = solua.serve(options)
    local headers = add_agent ""
    fixture.wait_for_status(server, headers, 200)
    cli.run "token revoke bot"
    fixture.wait_for_status(server, headers, 401)
  end)
end)

describe("a caller with no token", function()
  local FLAGS = "--wallet " .. WALLET .. " --limit SOL=1/day"
  local GRANT = { wallets = { WALLET }, limits = { create_limit("SOL", "1", "day") } }
  local REAL_KEY = { API_KEY = "a-real-key-0123456789" }

  local function call_over_mcp(server, tool)
    return server:post("/mcp", mcp.build_call(tool, {})).json
  end

  it("gets the grant options of `call`, `stdio` and `serve --allow-anonymous`", function()
    assert.same(GRANT, cli.get_json("call demo.caller --role agent " .. FLAGS).grant)

    local stdio = cli.start("stdio " .. FLAGS, { stdin = true })
    stdio.process:write(json.encode(mcp.build_call("demo.caller", {})) .. "\n")
    local result = json.decode(stdio.process:read_line()).result
    stdio.process:close_stdin()
    stdio:wait()
    assert.same(GRANT, json.decode(result.content[1].text).grant)

    options.flags = fixture.split_arguments("--allow-anonymous agent " .. FLAGS)
    local server <close> = solua.serve(options)
    assert.same(GRANT, server:call("demo.caller").json.data.grant)
  end)

  it("has no scope or limit with a real API_KEY, and both with the public one", function()
    local line = "call demo.caller --role agent"
    assert.same({ anyWallet = true, unlimited = true }, cli.get_json(line).grant)
    assert.same({}, cli.get_json(line, { env = REAL_KEY }).grant)
  end)

  it("rejects a grant option that would not bind it", function()
    cli.assert_rejected("serve --limit SOL=1/day", "needs --allow-anonymous ROLE")
    cli.assert_rejected("call demo.caller --limit SOL=1/day", "use --role agent")
    cli.assert_rejected("stdio --limit SOL=1/year", "--limit takes ASSET=AMOUNT/PERIOD")
  end)

  it("is an agent over /mcp and an operator over REST, in local development mode", function()
    local server <close> = solua.serve(options)
    assert.equal("operator", server:call("demo.caller").json.data.role)
    assert.equal(200, server:call("demo.admin").status)
    local caller = json.decode(call_over_mcp(server, "demo.caller").result.content[1].text)
    assert.same({ "anonymous", "agent" }, { caller.name, caller.role })
    assert.matches("operator role", json.encode(call_over_mcp(server, "demo.admin")))
  end)

  it("is an operator over /mcp with --allow-anonymous operator", function()
    options.flags = { "--allow-anonymous", "operator" }
    local server <close> = solua.serve(options)
    local text = call_over_mcp(server, "demo.caller").result.content[1].text
    assert.equal("operator", json.decode(text).role)
  end)
end)
