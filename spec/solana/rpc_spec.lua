-- The RPC client against nodes that throttle, lag, disconnect and return malformed responses.
local json = require "spec.support.json"
local loop = require "spec.support.loop"
local mime = require "mime"
local mock_rpc = require "spec.support.mock_rpc"
local solua = require "spec.support.solua"

local DEVNET, MAINNET = mock_rpc.DEVNET, mock_rpc.MAINNET
local SYSTEM_PROGRAM = ("1"):rep(32)
local GET_RENT, GET_ACCOUNTS = "getMinimumBalanceForRentExemption", "getMultipleAccounts"
local GET_TOKENS = "getTokenAccountsByOwner"
local FORBIDDEN = { status = 403, body = "Forbidden" }
local TWO_NODES = { DEVNET, DEVNET }

-- In base58, 43 digits that start with "A" decode to 32 bytes, and 87 to 64 bytes.
local ADDRESS, LOCAL_GENESIS_HASH, SIGNATURE = ("A"):rep(43), ("B"):rep(43), ("A"):rep(87)

local function create_addresses(count)
  local addresses = {}
  for index = 1, count do
    addresses[index] = ("A%042d"):format(index):gsub("0", "z")
  end
  return addresses
end

local function create_account(overrides)
  local account = { lamports = 5, owner = SYSTEM_PROGRAM, executable = false, space = 0 }
  account.data = { "", "base64" }
  for name, value in pairs(overrides or {}) do
    account[name] = value
  end
  return account
end

local function with_context(value)
  return { result = { context = { slot = 9 }, value = value } }
end

local function respond_with_missing_accounts(params)
  local accounts = json.array()
  for index in ipairs(params[1]) do
    accounts[index] = json.null
  end
  return with_context(accounts)
end

local function create_error(code, message)
  return { error = { code = code, message = message or "No" } }
end

local function create_429(retry_after, body)
  return { status = 429, headers = { ["retry-after"] = retry_after }, body = body }
end

-- A solua and its mock nodes. Node N responds to GET_RENT with N lamports.
local Fixture = {}
Fixture.__index = Fixture

-- `options` is {genesis_hashes, env, url_path}. There is one node for each genesis hash.
local function start_fixture(options)
  options = options or {}
  local nodes, urls, env = {}, {}, options.env or {}
  for index, genesis_hash in ipairs(options.genesis_hashes or { DEVNET }) do
    nodes[index] = mock_rpc.start(genesis_hash)
    nodes[index]:on(GET_RENT, { result = index })
    urls[index] = nodes[index].url .. (options.url_path or "")
  end
  env.SOLANA_RPC_URL = table.concat(urls, ", ")
  return setmetatable(
    { server = solua.serve { env = env }, nodes = nodes, node = nodes[1] },
    Fixture
  )
end

function Fixture:__close()
  self.server:stop()
  for _, node in ipairs(self.nodes) do
    node:stop()
  end
end

function Fixture:script_all_nodes(method, ...)
  for _, node in ipairs(self.nodes) do
    node:on(method, ...)
  end
end

function Fixture:get_data(tool, args)
  local response = self.server:call(tool, args)
  assert.equal(200, response.status, response.body)
  return response.json.data
end

function Fixture:call_rent()
  return self.server:call("solana.rent", { size = 0 })
end

function Fixture:call_airdrop()
  return self.server:call("solana.airdrop", { address = ADDRESS, sol = "1" })
end

function Fixture:get_responding_node_index()
  return tonumber(self:get_data("solana.rent", { size = 0 }).lamports)
end

-- Stops the server first, because a background thread writes the log.
function Fixture:get_final_log()
  self.server:stop()
  return self.server:log()
end

describe("RPC retries", function()
  for format, create_header in pairs {
    seconds = function()
      return "1"
    end,
    ["an HTTP date"] = function()
      return os.date("!%a, %d %b %Y %H:%M:%S GMT", math.floor(loop.now() + 2.1))
    end,
  } do
    it("wait at least 1 s for a Retry-After in " .. format, function()
      local fixture <close> = start_fixture()
      fixture.node:on(GET_RENT, function()
        return create_429(create_header())
      end, { result = 1 })
      assert.equal(1, fixture:get_responding_node_index())
      local first, second = table.unpack(fixture.node:get_requests(GET_RENT))
      assert.is_true(second.time - first.time >= 0.99)
    end)
  end

  it("back off 100, 200 and 400 ms on one connection without a Retry-After", function()
    local fixture <close> = start_fixture()
    fixture.node:on(
      GET_RENT,
      create_429(),
      create_error(429),
      { status = 503, body = "<html>" },
      { result = 1 }
    )
    assert.equal(1, fixture:get_responding_node_index())
    local requests = fixture.node:get_requests(GET_RENT)
    for index, delay_s in ipairs { 0.1, 0.2, 0.4 } do
      assert.is_true(requests[index + 1].time - requests[index].time >= delay_s - 0.005)
    end
    for _, request in ipairs(requests) do
      assert.equal(requests[1].connection, request.connection)
    end
  end)

  it(
    "fail this call and the next after one request when Retry-After exceeds the deadline",
    function()
      local fixture <close> = start_fixture { env = { SOLUA_TIMEOUT = "20" } }
      fixture.node:on(GET_RENT, create_429 "600")
      for _ = 1, 2 do
        local result = fixture:call_rent().json
        assert.matches(
          "^Too many requests for the Solana RPC: its Retry%-After of %d+ s",
          result.error
        )
        assert.same({ kind = "upstream", status = 429 }, result.details)
      end
      assert.equal(1, #fixture.node:get_requests(GET_RENT))
    end
  )

  it("succeed once a lagging node catches up, and report -32005 if it never does", function()
    local fixture <close> = start_fixture()
    fixture.node:on(GET_RENT, create_error(-32016), create_error(-32005), { result = 1 })
    assert.equal(1, fixture:get_responding_node_index())
    fixture.node:on(GET_RENT, create_error(-32005, "Node is behind by 42 slots"))
    local result = fixture:call_rent().json
    assert.equal(
      GET_RENT .. " failed at the Solana RPC: Node is behind by 42 slots (code -32005)",
      result.error
    )
    assert.equal(-32005, result.details.data.code)
  end)

  for description, genesis_hashes in pairs { ["one node"] = { DEVNET }, ["two nodes"] = TWO_NODES } do
    it("leave 2 of 8 workers to other tools while throttled by " .. description, function()
      local fixture <close> =
        start_fixture { genesis_hashes = genesis_hashes, env = { SOLUA_WORKERS = "8" } }
      fixture:script_all_nodes(GET_RENT, create_429())
      local calls = {}
      for index = 1, 6 do
        calls[index] = fixture.server:start_call("solana.rent", { size = 0 })
      end
      loop.wait_until(function()
        return #fixture.node:get_requests(GET_RENT) >= 24
      end)
      for _ = 1, 3 do
        assert.matches(
          "^Too many calls are waiting for the Solana RPC",
          fixture:call_rent().json.error
        )
      end
      fixture:get_data("solana.pda", { programId = SYSTEM_PROGRAM, seeds = json.array() })
      fixture:script_all_nodes(GET_RENT, { result = 1 })
      for _, call in ipairs(calls) do
        assert.equal(200, call:await().status)
      end
    end)
  end

  it("do not occur after HTTP 403 or error -32602", function()
    local fixture <close> = start_fixture()
    fixture.node:on(GET_RENT, FORBIDDEN, create_error(-32602))
    assert.same({ kind = "upstream", status = 403 }, fixture:call_rent().json.details)
    assert.equal(-32602, fixture:call_rent().json.details.data.code)
    assert.equal(2, #fixture.node:get_requests(GET_RENT))
  end)

  it("repeat only the throttled batch of a read of 1,000 accounts", function()
    local fixture <close> = start_fixture()
    fixture.node:on(
      GET_ACCOUNTS,
      respond_with_missing_accounts,
      create_429(),
      respond_with_missing_accounts
    )
    local addresses, returned_addresses = create_addresses(1000), {}
    for index, account in
      ipairs(fixture:get_data("solana.accounts", { addresses = addresses }).accounts)
    do
      returned_addresses[index] = account.address
    end
    assert.same(addresses, returned_addresses)
    assert.equal(11, #fixture.node:get_requests(GET_ACCOUNTS))
  end)
end)

describe("a node that accepts 5 addresses in a request", function()
  for _, rejection in ipairs { { status = 413 }, create_error(-32602), create_error(-32615) } do
    it("serves 23 accounts in order after " .. json.encode(rejection), function()
      local fixture <close> = start_fixture()
      local addresses, lamports_by_address = create_addresses(23), {}
      for index, address in ipairs(addresses) do
        lamports_by_address[address] = index
      end
      fixture.node:on(GET_ACCOUNTS, function(params)
        local accounts = {}
        for index, address in ipairs(params[1]) do
          accounts[index] = create_account { lamports = lamports_by_address[address] }
        end
        return #accounts > 5 and rejection or with_context(accounts)
      end)
      local accounts = fixture:get_data("solana.accounts", { addresses = addresses }).accounts
      assert.equal(23, #accounts)
      for index, account in ipairs(accounts) do
        assert.same({ addresses[index], tostring(index) }, { account.address, account.lamports })
      end
      local request_count = #fixture.node:get_requests(GET_ACCOUNTS)
      fixture:get_data("solana.accounts", { addresses = addresses })
      assert.equal(request_count + 5, #fixture.node:get_requests(GET_ACCOUNTS))
    end)
  end
end)

describe("RPC failover", function()
  for description, response in pairs {
    ["drops the connection"] = "drop",
    ["never responds"] = "hang",
    ["returns HTTP 429"] = create_429 "30",
    ["lags (-32016)"] = create_error(-32016),
    ["returns HTTP 403"] = FORBIDDEN,
    ["cannot reach its archive (-32019)"] = create_error(-32019),
    ["returns a provider-specific error (-32052)"] = create_error(-32052),
    ["returns HTML"] = { body = "<html>" },
  } do
    it("uses node 2 for this call and the next when node 1 " .. description, function()
      local fixture <close> =
        start_fixture { genesis_hashes = TWO_NODES, env = { SOLUA_TIMEOUT = "10" } }
      assert.equal(1, fixture:get_responding_node_index())
      fixture.node:on(GET_RENT, response)
      assert.equal(2, fixture:get_responding_node_index())
      local request_count = #fixture.node:get_requests()
      assert.equal(2, fixture:get_responding_node_index())
      assert.equal(request_count, #fixture.node:get_requests())
    end)
  end

  it("uses node 2 for one call, and node 1 for the next, when node 1 lacks a feature", function()
    local fixture <close> = start_fixture { genesis_hashes = TWO_NODES }
    for _, code in ipairs { -32601, -32010, -32011 } do
      fixture.node:on(GET_RENT, create_error(code), { result = 1 })
      assert.equal(2, fixture:get_responding_node_index())
      assert.equal(1, fixture:get_responding_node_index())
    end
  end)

  it("fails the first read without sending it if the only node reports lag", function()
    local fixture <close> = start_fixture()
    fixture.node:on("getHealth", create_error(-32005, "Node is behind by 140 slots"))
    assert.matches("behind by 140 slots", fixture:call_rent().json.error)
    assert.equal(0, #fixture.node:get_requests(GET_RENT))
  end)

  it("uses node 1 although it returns HTTP 403 for getHealth and getVersion", function()
    local fixture <close> = start_fixture { genesis_hashes = TWO_NODES }
    fixture.node:on("getHealth", FORBIDDEN)
    fixture.node:on("getVersion", FORBIDDEN)
    assert.equal(1, fixture:get_responding_node_index())
  end)

  it("uses node 2 when node 1 is down before the first call", function()
    local fixture <close> = start_fixture { genesis_hashes = TWO_NODES }
    fixture.node:stop()
    assert.equal(2, fixture:get_responding_node_index())
  end)

  it("skips a mainnet node in a devnet list, even when no other node is left", function()
    local fixture <close> = start_fixture { genesis_hashes = { DEVNET, MAINNET, DEVNET } }
    assert.equal(1, fixture:get_responding_node_index())
    fixture.nodes[1]:stop()
    assert.equal(3, fixture:get_responding_node_index())
    fixture.nodes[3]:stop()
    assert.equal(500, fixture:call_rent().status)
    assert.same({}, fixture.nodes[2]:get_requests(GET_RENT))
    assert.matches(
      "Rejected Solana RPC node 2: it is on mainnet [^\n]* is devnet",
      fixture:get_final_log()
    )
  end)

  it("switches to node 1's cluster once node 1 returns its genesis hash", function()
    local fixture <close> = start_fixture { genesis_hashes = { DEVNET, LOCAL_GENESIS_HASH } }
    fixture.nodes[1]:on("getGenesisHash", FORBIDDEN, { result = DEVNET })
    assert.equal(2, fixture:get_responding_node_index())
    fixture.nodes[2]:on(GET_RENT, create_error(-32601), { result = 2 })
    assert.matches(
      "^The cluster changed to devnet during this call",
      fixture:call_rent().json.error
    )
    assert.same({}, fixture.nodes[1]:get_requests(GET_RENT))
    assert.equal(1, fixture:get_responding_node_index())
    fixture.nodes[1]:stop()
    assert.equal(500, fixture:call_rent().status)
    assert.matches(
      "Rejected Solana RPC node 2: it is on localnet [^\n]* is devnet",
      fixture:get_final_log()
    )
  end)

  it("fails a call that would combine responses from two clusters", function()
    local fixture <close> = start_fixture { genesis_hashes = { DEVNET, LOCAL_GENESIS_HASH } }
    fixture.nodes[1]:on("getGenesisHash", FORBIDDEN, { result = DEVNET })
    fixture.nodes[1]:on(GET_ACCOUNTS, respond_with_missing_accounts)
    fixture.nodes[2]:on(GET_TOKENS, with_context(json.array()))
    local result = fixture.server:call("solana.tokens", { owner = ADDRESS }).json
    assert.matches("^The cluster changed to devnet", result.error)
    assert.equal("devnet", fixture:get_data("solana.balance", { address = ADDRESS }).cluster)
  end)

  it("sends nothing to node 2 after error -32602 from node 1", function()
    local fixture <close> = start_fixture { genesis_hashes = TWO_NODES }
    fixture.node:on(GET_RENT, create_error(-32602))
    assert.equal(-32602, fixture:call_rent().json.details.data.code)
    assert.same({}, fixture.nodes[2]:get_requests())
  end)

  it("rejects an airdrop after the only node changes from localnet to mainnet", function()
    local fixture <close> = start_fixture { genesis_hashes = { LOCAL_GENESIS_HASH } }
    fixture.node:on(GET_ACCOUNTS, respond_with_missing_accounts)
    assert.equal("localnet", fixture:get_data("solana.balance", { address = ADDRESS }).cluster)
    fixture.node:on("getGenesisHash", { result = MAINNET })
    local response = fixture:call_airdrop()
    assert.equal(400, response.status)
    assert.matches("^There are no airdrops on mainnet", response.json.error)
    assert.same({}, fixture.node:get_requests "requestAirdrop")
  end)

  it("omits a node's host, path and API key from errors and from the debug log", function()
    local url_path = "/v2/path-secret-1?api-key=query-secret-2"
    local fixture <close> =
      start_fixture { url_path = url_path, env = { SOLUA_LOG_LEVEL = "debug" } }
    local node = fixture.node
    node:on(GET_RENT, create_error(-32000, "Bad key query-secret-2 at " .. node.url .. url_path))
    local echoed = fixture:call_rent()
    assert.matches("the Solana RPC: Bad key %[secret%] at %[secret%]", echoed.json.error)
    node:stop()
    local unreachable = fixture:call_rent()
    assert.matches("^Could not reach the Solana RPC", unreachable.json.error)
    local output = echoed.body .. unreachable.body .. fixture:get_final_log()
    assert.not_matches("%-secret%-", output)
    assert.not_matches("127%.0%.0%.1:" .. node.upstream.port .. "%D", output)
  end)
end)

describe("an RPC write", function()
  -- Returns the result of solana.airdrop, and the number of requestAirdrop requests to two nodes.
  local function request_airdrop(...)
    local fixture <close> = start_fixture { genesis_hashes = TWO_NODES }
    fixture:script_all_nodes(GET_ACCOUNTS, respond_with_missing_accounts)
    fixture:script_all_nodes("requestAirdrop", ...)
    local result, request_count = fixture:call_airdrop().json, 0
    for _, node in ipairs(fixture.nodes) do
      request_count = request_count + #node:get_requests "requestAirdrop"
    end
    return result, request_count
  end

  for _, response in ipairs { "drop", { status = 502 }, create_error(-32603), { result = 5 } } do
    it("is sent once and ends as outcome_unknown after " .. json.encode(response), function()
      local result, request_count = request_airdrop(response)
      assert.equal("outcome_unknown", result.details.kind)
      assert.equal(1, request_count)
    end)
  end

  it("reports the faucet's rate limit message, and does not throttle reads", function()
    local fixture <close> = start_fixture()
    local body = create_error(429, "You have reached your airdrop limit today")
    fixture.node:on(GET_ACCOUNTS, respond_with_missing_accounts)
    fixture.node:on("requestAirdrop", create_429("86400", body))
    assert.matches("reached your airdrop limit today", fixture:call_airdrop().json.error)
    assert.equal(1, fixture:get_responding_node_index())
  end)

  it("says that the faucet probably rejected the request after error -32603", function()
    assert.matches("faucet probably rejected", request_airdrop(create_error(-32603)).error)
  end)

  it("is sent once and fails as upstream after error -32602", function()
    local result, request_count = request_airdrop(create_error(-32602))
    assert.equal("upstream", result.details.kind)
    assert.equal(1, request_count)
  end)

  it("is retried after HTTP 429, and returns its signature when no status is available", function()
    local result, request_count = request_airdrop(create_429(), { result = SIGNATURE })
    assert.equal("submitted", result.data.status)
    assert.equal(SIGNATURE, result.data.signature)
    assert.equal(2, request_count)
  end)
end)

describe("an RPC response", function()
  it("with a rentEpoch above UINT64_MAX is accepted, and its lamports stay exact", function()
    local fixture <close> = start_fixture()
    local lamports = "18446744073709551615"
    for _, epoch in ipairs { "18446744073709552000", "1.8446744073709552e19" } do
      -- json.encode sorts keys, but rentEpoch must precede the members that are read.
      local members = json.encode(create_account { lamports = json.raw(lamports) }):sub(2)
      local account = json.raw('{"rentEpoch":' .. epoch .. "," .. members)
      fixture.node:on(GET_ACCOUNTS, { body = with_context { account } })
      assert.equal(lamports, fixture:get_data("solana.balance", { address = ADDRESS }).lamports)
    end
  end)

  it("with a null space fails as upstream when its data fills the requested slice", function()
    local fixture <close> = start_fixture()
    local function read_account(size)
      local data = { mime.b64(("\0"):rep(size)), "base64" }
      fixture.node:on(
        GET_ACCOUNTS,
        with_context { create_account { data = data, space = json.null } }
      )
      return fixture.server:call("solana.account", { address = ADDRESS, length = 4096 }).json
    end
    assert.equal(4095, read_account(4095).data.size)
    assert.equal("upstream", read_account(4096).details.kind)
  end)

  it("that is malformed fails as upstream and names the method", function()
    local fixture <close> = start_fixture()
    local function assert_rejected(tool, args, method, responses)
      for _, response in ipairs(responses) do
        fixture.node:on(method, response)
        local actual = fixture.server:call(tool, args)
        local context = json.encode(response) .. " returned " .. actual.body
        assert.equal("upstream", (actual.json.details or {}).kind, context)
        assert.matches(method, actual.json.error)
      end
    end
    local null_result, null_value = { result = json.null }, with_context(json.null)
    local empty_list = with_context(json.array())
    assert_rejected("solana.balance", { address = ADDRESS }, GET_ACCOUNTS, {
      null_result,
      empty_list,
      null_value,
      with_context { create_account { lamports = -1 } },
      with_context { create_account { data = "" } },
      with_context { create_account { owner = "x" } },
    })
    assert_rejected("solana.tokens", { owner = ADDRESS }, GET_TOKENS, {
      with_context {},
      with_context { { pubkey = ADDRESS, account = create_account() } },
      null_result,
      null_value,
    })
    assert_rejected(
      "solana.status",
      { signature = SIGNATURE },
      "getSignatureStatuses",
      { empty_list, with_context { {} } }
    )
    assert_rejected(
      "solana.signatures",
      { address = ADDRESS },
      "getSignaturesForAddress",
      { null_result, { result = { {} } } }
    )
    assert_rejected(
      "solana.transaction",
      { signature = SIGNATURE },
      "getTransaction",
      { { result = {} }, { body = '{"id":1}' } }
    )
    assert_rejected(
      "solana.rent",
      { size = 0 },
      GET_RENT,
      { null_result, { result = "5" }, { body = '{"result":5' } }
    )
  end)

  it("with a malformed genesis hash fails as upstream", function()
    local fixture <close> = start_fixture { genesis_hashes = { "x" } }
    local result = fixture.server:call("solana.cluster", {}).json
    assert.equal("upstream", result.details.kind)
    assert.matches("getGenesisHash", result.error)
  end)

  it("with an error for one batch fails the entire call as upstream", function()
    local fixture <close> = start_fixture()
    fixture.node:on(
      GET_ACCOUNTS,
      respond_with_missing_accounts,
      create_error(-32052),
      respond_with_missing_accounts
    )
    fixture.node:on(GET_TOKENS, with_context(json.array()), create_error(-32602))
    local accounts = fixture.server:call("solana.accounts", { addresses = create_addresses(300) })
    assert.equal("upstream", accounts.json.details.kind)
    local tokens = fixture.server:call("solana.tokens", { owner = ADDRESS })
    assert.equal("upstream", tokens.json.details.kind)
  end)
end)

describe("an invalid Solana setting", function()
  it("exits with status 1 and names the variable, without its value or any request", function()
    local node <close> = mock_rpc.start()
    local secret = ("B"):rep(87)
    for _, case in ipairs {
      { "Entry 2 of SOLANA_RPC_URL", urls = node.url .. ",ftp://127.0.0.1/" .. secret },
      { "Entry 2 of SOLANA_RPC_URL", urls = node.url .. "," },
      { "at most 8 nodes", urls = node.url:rep(9, ",") },
      { "SOLUA_SIGNER must be a public key", urls = node.url, signer = secret },
    } do
      local env =
        { API_BASE_URL = node.url, SOLANA_RPC_URL = case.urls, SOLUA_SIGNER = case.signer }
      local result = solua.run({ "list" }, { env = env })
      assert.matches(case[1], result.stderr)
      assert.equal(1, result.code)
      assert.not_matches(secret, result.stderr)
    end
    assert.same({}, node.upstream.requests)
  end)
end)
