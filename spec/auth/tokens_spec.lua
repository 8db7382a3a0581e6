local json = require "spec.support.json"
local loop = require "spec.support.loop"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local function tool(effect)
  return ([[return { description = "Says who calls.", effect = "%s",
    run = function(_, ctx) return ctx.caller end }]]):format(effect)
end

local TOOLS = {
  ["demo/read.lua"] = tool "read",
  ["demo/write.lua"] = tool "write",
  ["demo/admin.lua"] = tool "admin",
}

local AGENT_ID = "0b9c1f6e-52d4-4a37-9e81-6c3d7f20ab45"
local OTHER_AGENT_ID = "7e2a90c3-1b6f-4d58-8c04-f5a1d93e6b72"
local FIRST_TOKEN_NOTICE = "^solua: This first token closes the server to anonymous callers[^\n]*\n"
local NO_GRANT_NOTICE = "solua: %S+ cannot move platform funds[^\n]*\n"

local state, gateway

local function token(line, options)
  local words = { "token" }
  for word in line:gmatch "%S+" do
    table.insert(words, word)
  end
  options = options or {}
  options.state, options.gateway = state, gateway
  return solua.run(words, options)
end

local function succeeds(line, options)
  local result = token(line, options)
  local stderr = result.stderr:gsub(FIRST_TOKEN_NOTICE, ""):gsub(NO_GRANT_NOTICE, "")
  assert.same({ 0, "" }, { result.code, stderr })
  return result.stdout
end

local function refuses(line, words, options)
  local result = token(line, options)
  assert.not_equal(0, result.code, line)
  assert.equal("", result.stdout)
  assert.matches(words, result.stderr, 1, true)
end

local function bearer(secret)
  return { authorization = "Bearer " .. secret }
end

local function add(line, options)
  return bearer(succeeds("add " .. line, options):match "%S+")
end

local function serve(env)
  return solua.serve { state = state, tools = TOOLS, env = env }
end

local function await(server, headers, status, words)
  loop.wait_until(function()
    local response = server:call("demo.read", {}, headers)
    return response.status == status and response.body:find(words or "", 1, true)
  end, nil, "a " .. status)
end

local function listed(server, headers)
  local names = {}
  for _, each in ipairs(server:get("/mcp/tools", headers).json.data) do
    names[#names + 1] = each.name:match "^demo%.(.*)"
  end
  return table.concat(names, " ")
end

describe("tokens", function()
  before_each(function()
    state = temp.create_directory()
    gateway = upstream.start():on("*", upstream.ok { id = AGENT_ID })
  end)

  after_each(function()
    gateway:stop()
  end)

  describe("solua token", function()
    it("prints only the secret, and stores only its hash", function()
      local secret = succeeds("add ci --role agent"):match "^solua_(%x+)\n$"
      assert.equal(64, #secret)
      assert.not_equal(secret, succeeds("add other --role agent"):match "_(%x+)")
      assert.is_nil((state:read "store.db" .. state:read "store.db-wal"):find(secret))
      assert.is_nil((succeeds "list" .. succeeds "list --json"):find(("%x"):rep(16)))
    end)

    it("lists each token with its limits", function()
      assert.equal("", succeeds "list")
      assert.is_nil(state:read "store.db")
      local filters = " --only tx.*,agent.* --exclude tx.retry --read-only"
      add("zed --role agent --rate 30 --agent " .. AGENT_ID:upper() .. filters)
      add "amy --role reader"
      succeeds "revoke amy"
      assert.matches(
        "^amy +reader +created [%d-]+, revoked [%d-]+\nzed +agent +created [%d-]+  %-%-agent [%x-]+  "
          .. "%-%-only tx.%*,agent.%*  %-%-exclude tx.retry  %-%-rate 30  %-%-read%-only\n$",
        succeeds "list"
      )
      local zed = json.decode(succeeds "list --json")[2]
      assert.same({ "zed", AGENT_ID, true, 30 }, { zed.name, zed.agent, zed.readOnly, zed.rate })
    end)

    it("keeps the server's own filters out of a token", function()
      local env = { SOLUA_ONLY = "tx.*", SOLUA_EXCLUDE = "demo.*", SOLUA_READ_ONLY = "1" }
      local headers = add("ci --role agent", { env = env })
      local server <close> = serve()
      assert.equal("read write", listed(server, headers))
    end)

    it("refuses bad input, and makes nothing", function()
      for line, words in pairs {
        [""] = "token takes list, or add",
        ["add --role agent"] = "and a NAME",
        ["add ci"] = "needs --role",
        ["add ci --role admin"] = "reader, agent or operator",
        ["add anonymous --role agent"] = "callers with no token",
        ["add api-key --role agent"] = "callers with no token",
        ["add CLI --role agent"] = "callers with no token",
        ["add stdio --role agent"] = "callers with no token",
        ["add a/b --role agent"] = "1 to 64",
        ["add " .. ("n"):rep(65) .. " --role agent"] = "1 to 64",
        ["add ci --role operator --agent " .. AGENT_ID] = "--agent does not apply to the operator role",
        ["add ci --role agent --agent="] = "a UUID",
        ["add ci --role agent --agent alice"] = "a UUID",
        ["add ci --role agent --agent " .. AGENT_ID .. "0"] = "a UUID",
        ["add ci --role agent --agent " .. AGENT_ID:sub(1, -2)] = "a UUID",
        ["add ci --role agent --reuse"] = "needs a revoked token named ci",
        ["add ci --role agent --json"] = "add takes no --json",
        ["list --read-only"] = "list takes no --read-only",
        ["add ci --role agent --only="] = "comma-separated",
        ["add ci --role agent --exclude tx.*;wallet.*"] = "comma-separated",
        ["add ci --role agent --rate 0"] = "calls a minute",
        ["add ci --role agent --rate 1000001"] = "calls a minute",
        ["revoke ci"] = "No active token is named ci",
        ["revoke ci --role agent"] = "revoke takes no --role",
      } do
        refuses(line, words)
      end
      for _, secret in ipairs { "", "7-short", "two words", "two\nlines-here", ("k"):rep(1025) } do
        refuses("add ci --role agent --stdin", "8 to 1024", { stdin = secret })
      end
      refuses("add ci --role agent --stdin", "is public", { stdin = "dev-api-key\n" })
      assert.is_nil(state:read "store.db")
    end)

    it("gives a name or a secret to one token only", function()
      succeeds("add ci --role reader --stdin", { stdin = "shared-secret" })
      refuses("add ci --role operator --reuse", "named ci already exists")
      refuses("add other --role operator --stdin", "is the token ci's", { stdin = "shared-secret" })
      succeeds "revoke ci"
      refuses(
        "add other --role operator --stdin",
        "was the token ci's",
        { stdin = "shared-secret" }
      )
    end)

    it("hands on a revoked name only when told to, and never its old secret", function()
      local old = add "ci --role agent"
      succeeds "revoke ci"
      refuses("add ci --role agent", "--reuse")
      local new = add "ci --role agent --reuse"
      local server <close> = serve()
      assert.equal(401, server:call("demo.read", {}, old).status)
      assert.equal("ci", server:call("demo.read", {}, new).json.data.name)
    end)

    it("says that anonymous access ends for the first token only", function()
      assert.matches(FIRST_TOKEN_NOTICE, token("add first --role reader").stderr)
      assert.equal("", token("add second --role reader").stderr)
    end)

    describe("with --reuse", function()
      local LIMITS = " --only tx.*,agent.* --exclude tx.retry,tx.get --rate 30 --agent " .. AGENT_ID

      local function get_limits()
        local entry = json.decode(succeeds "list --json")[1]
        assert.is_nil(entry.revokedAt)
        return { entry.role, entry.agent, entry.only, entry.exclude, entry.rate, entry.readOnly }
      end

      it("inherits every limit that is omitted", function()
        add("ci --role agent --read-only" .. LIMITS)
        local expected = get_limits()
        succeeds "revoke ci"
        add "ci --role agent --reuse"
        assert.same(expected, get_limits())
      end)

      it("rejects each option that would widen the token", function()
        add("ci --role agent" .. LIMITS)
        add "excluding --role operator --exclude tx.*"
        succeeds "revoke ci"
        succeeds "revoke excluding"
        for arguments, option in pairs {
          ["ci --role operator"] = "--role",
          ["ci --role agent --agent " .. OTHER_AGENT_ID] = "--agent",
          ["ci --role agent --only tx.*,wallet.*"] = "--only",
          ["ci --role agent --only *"] = "--only",
          ["ci --role agent --exclude tx.retry"] = "--exclude",
          ["ci --role agent --rate 31"] = "--rate",
          ["excluding --role operator --only gateway.request"] = "--only",
        } do
          refuses("add --reuse " .. arguments, "cannot widen a token: this " .. option)
        end
      end)

      it("accepts narrower limits, and inherits those the next time", function()
        add("ci --role agent" .. LIMITS)
        succeeds "revoke ci"
        add "ci --reuse --role reader --only tx.* --exclude tx.get,tx.retry,tx.proof --rate 29"
        succeeds "revoke ci"
        refuses("add ci --reuse --role agent", "cannot widen")
        add "ci --reuse --role reader"
        assert.same({ "reader", AGENT_ID, "tx.*", "tx.get,tx.retry,tx.proof", 29 }, get_limits())
      end)
    end)

    it("loses none of many tokens that are added at once", function()
      local runs = {}
      for index = 1, 8 do
        runs[index] = solua.start(
          { "token", "add", "t" .. index, "--role", "reader" },
          { state = state }
        )
      end
      for _, run in ipairs(runs) do
        assert.equal(0, run:wait().code)
      end
      assert.equal(8, #json.decode(succeeds "list --json"))
    end)
  end)

  it("let each role list and call its own tools, and only operators into /admin", function()
    local expected = { reader = "read", agent = "read write", operator = "admin read write" }
    local tokens = {}
    for role in pairs(expected) do
      tokens[role] = add(("%s-1 --role %s"):format(role, role))
    end
    local server <close> = serve()
    for role, headers in pairs(tokens) do
      assert.equal(expected[role], listed(server, headers))
      for effect, needed in pairs { read = "reader", write = "agent", admin = "operator" } do
        local response = server:call("demo." .. effect, {}, headers)
        if expected[role]:find(effect) then
          assert.same({ role .. "-1", role }, { response.json.data.name, response.json.data.role })
        else
          assert.equal(403, response.status)
          assert.matches("solua token add NAME --role " .. needed, response.json.error, 1, true)
        end
      end
      assert.equal(role == "operator" and 200 or 403, server:get("/admin/tools", headers).status)
    end
  end)

  it("come as a bearer or as x-api-key, from any Host, and must match whole", function()
    assert.equal(
      "",
      succeeds(
        "add sdk --role agent --stdin --agent " .. AGENT_ID,
        { stdin = "\u{FEFF}their-own-key\r\n" }
      )
    )
    local server <close> = serve()
    for _, headers in ipairs {
      bearer "their-own-key",
      { ["x-api-key"] = "their-own-key", host = "elsewhere.example" },
      { ["x-api-key"] = "their-own-key", authorization = "Bearer dev-api-key" },
    } do
      local caller = server:call("demo.read", {}, headers).json.data
      assert.same({ "sdk", "agent", AGENT_ID }, { caller.name, caller.role, caller.agent })
    end
    for _, guess in ipairs { "their-own-ke", "their-own-key2", "THEIR-OWN-KEY", "dev-api-key" } do
      assert.equal(401, server:call("demo.read", {}, bearer(guess)).status)
    end
    assert.is_nil(server:log():find "their%-own")
  end)

  it("narrow what the server offers, and never widen it", function()
    local cases = {
      { add "only --role operator --only demo.admin,demo.write", "write" },
      { add "exclude --role operator --exclude demo.read", "write" },
      { add "read-only --role operator --read-only", "read" },
    }
    local server <close> = serve { SOLUA_EXCLUDE = "demo.admin" }
    for _, case in ipairs(cases) do
      assert.equal(case[2], listed(server, case[1]))
      for _, name in ipairs { "read", "write", "admin" } do
        assert.equal(
          name == case[2] and 200 or 403,
          server:call("demo." .. name, {}, case[1]).status
        )
      end
    end
  end)

  it("reach a running server, and end anonymous access for good #threads", function()
    do
      local server <close> = serve()
      await(server, {}, 200)
      local headers = add "ci --role reader"
      await(server, headers, 200)
      assert.equal(401, server:call("demo.read").status)
      succeeds "revoke ci"
      await(server, headers, 401, "revoked")
      assert.equal(401, server:call("demo.read").status)
    end
    local server <close> = serve()
    assert.equal(401, server:call("demo.read").status)
    assert.matches("no one can call this server", server:log())
  end)

  it("narrow the API_KEY, which a revocation does not turn back into an operator", function()
    succeeds("add sdk --role reader --stdin", { stdin = "the-real-key" })
    local server <close> = serve { API_KEY = "the-real-key" }
    assert.equal("read", listed(server, bearer "the-real-key"))
    succeeds "revoke sdk"
    await(server, bearer "the-real-key", 401, "revoked")
  end)

  it("keep working while the store cannot be read, and follow it again afterwards", function()
    local headers = add "ci --role reader"
    local server <close> = serve()
    local file, aside = state.path .. "/store.db", state.path .. "/aside"
    assert(os.execute(("ln '%s' '%s'"):format(file, aside)))
    assert(os.rename(state:write("rubbish", "rubbish"), file))
    await(server, {}, 401, "cannot read its tokens")
    assert.equal(200, server:call("demo.read", {}, headers).status)
    assert(os.rename(aside, file))
    succeeds "revoke ci"
    await(server, headers, 401)
  end)

  it("admit no anonymous caller if the store is unreadable from the start, or vanishes", function()
    state:write("store.db", "rubbish")
    local server <close> = serve()
    assert.equal(401, server:call("demo.read").status)
    await(server, bearer "perhaps-a-token", 503, "read its tokens")
    state:delete "store.db"
    local headers = add "ci --role reader"
    await(server, headers, 200)
    state:delete "store.db"
    await(server, headers, 401)
    assert.equal(401, server:call("demo.read").status)
  end)

  it("hold one caller to its rate, across a change to the list, and leave others alone", function()
    local limited, free = add "limited --role reader --rate 5", add "free --role reader"
    local server <close> = serve()
    local pending, statuses = {}, { [200] = 0, [429] = 0 }
    for index = 1, 12 do
      pending[index] = server:start_call("demo.read", {}, limited)
    end
    for _, call in ipairs(pending) do
      local status = call:await().status
      statuses[status] = statuses[status] + 1
    end
    assert.same({ [200] = 5, [429] = 7 }, statuses)
    await(server, add "later --role reader", 200)
    local response = server:call("demo.read", {}, limited)
    assert.equal("rate_limited", response.json.details.kind)
    assert.is_true(tonumber(response.headers["retry-after"]) <= 61)
    assert.equal(200, server:call("demo.read", {}, free).status)
  end)
end)
