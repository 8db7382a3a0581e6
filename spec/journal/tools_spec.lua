local fixture = require "spec.journal.fixture"
local helpers = require "spec.support.helpers"

local get_data, list_entries = fixture.get_data, fixture.list_entries

local function list_amounts(...)
  return helpers.map(list_entries(...), function(entry)
    return entry.amount
  end)
end

fixture.describe_backends(require "busted", "the journal tools", function(backend, it)
  it("filter by tool, status and walletId, and add amounts in whole tokens", function()
    local server <close> = fixture.start_server { env = backend.env }
    get_data(server, "demo.pay", { amount = "1500000000", walletId = "a" })
    get_data(server, "demo.pay", { amount = "25", asset = fixture.MINT, decimals = 2 })
    get_data(server, "demo.pay", { amount = "3", walletId = "a/0" })
    server:call("demo.send", { reason = "no" })
    assert.same({ "3", "25", "1500000000" }, list_amounts(server, { tool = "demo.pay" }))
    assert.same({ "3", "25", "1500000000" }, list_amounts(server, { status = "succeeded" }))
    assert.same({ "3" }, list_amounts(server, { walletId = "a/0" }))
    assert.equal("no", list_entries(server, { status = "failed" })[1].reason)
    local entries = list_entries(server, { walletId = "a" })
    assert.equal(1, #entries)
    local entry = get_data(server, "journal.get", { id = entries[1].id })
    assert.same({ "1.5", { SOL = "1.5" } }, { entry.uiAmount, entry.uiOutflow })

    local summary = get_data(server, "journal.summary", {})
    local day, caller = entry.time:sub(1, 10), entry.caller
    assert.equal(day, summary.lastDay)
    -- stylua: ignore
    assert.same({
      { day = day, caller = caller, asset = fixture.MINT, payments = 1, outflow = "25",
        decimals = 2, uiOutflow = "0.25" },
      { day = day, caller = caller, asset = "SOL", payments = 2, outflow = "1500000003",
        decimals = 9, uiOutflow = "1.500000003" },
    }, summary.totals)
  end)

  it("return each of 7 entries once, in pages of 3", function()
    local server <close> = fixture.start_server { env = backend.env }
    for amount = 1, 7 do
      get_data(server, "demo.pay", { amount = tostring(amount) })
    end
    local amounts, cursor = {}, nil
    repeat
      local page = get_data(server, "journal.list", { limit = 3, cursor = cursor })
      for _, entry in ipairs(page.entries) do
        table.insert(amounts, entry.amount)
      end
      cursor = page.nextCursor
    until not cursor
    table.sort(amounts)
    assert.same({ "1", "2", "3", "4", "5", "6", "7" }, amounts)
  end)

  it("show an agent only its own entries and totals", function()
    local flags = { "--role", "agent", "--any-wallet", "--unlimited" }
    local alice = fixture.create_token(backend.env, "alice", flags)
    local bob = fixture.create_token(backend.env, "bob", flags)
    local admin = fixture.create_token(backend.env, "admin", { "--role", "operator" })
    local server <close> = fixture.start_server { env = backend.env }
    get_data(server, "demo.pay", { amount = "1", walletId = "w" }, alice)
    get_data(server, "demo.pay", { amount = "2", walletId = "w" }, bob)
    assert.same({ "1" }, list_amounts(server, { walletId = "w" }, alice))
    assert.same({ "2", "1" }, list_amounts(server, {}, admin))
    local id = list_entries(server, { caller = "bob" }, admin)[1].id
    fixture.assert_rejected(server:call("journal.get", { id = id }, alice), "invalid", "no journal")
    for _, tool in ipairs { "journal.list", "journal.summary" } do
      fixture.assert_rejected(server:call(tool, { caller = "bob" }, alice), "forbidden", "alice")
    end
    local totals = get_data(server, "journal.summary", {}, alice).totals
    assert.same({ 1, "1" }, { #totals, totals[1].outflow })
  end)
end)

describe("the journal's since and until", function()
  it("include a time as since, exclude it as until, and include a date as either", function()
    local server <close> = fixture.start_server()
    get_data(server, "demo.pay", { amount = "1" })
    local time = list_entries(server)[1].time
    local function count_entries(args)
      return #list_entries(server, args)
    end
    assert.equal(1, count_entries { since = time })
    assert.equal(0, count_entries { ["until"] = time })
    assert.equal(1, count_entries { since = time:sub(1, 10), ["until"] = time:sub(1, 10) })
    assert.equal(0, count_entries { since = (time:gsub("Z", "001Z")) })
    assert.equal(1, count_entries { since = (time:gsub("Z", "+00:01")) })
    assert.equal(0, count_entries { since = (time:gsub("Z", "-00:01")) })
    local range = { since = "2024-03-01T01:00:00+02:00", ["until"] = "2100-02-28" }
    local summary = get_data(server, "journal.summary", range)
    assert.same({ "2024-02-29", "2100-02-28" }, { summary.firstDay, summary.lastDay })
  end)

  it("reject an impossible date, a time with no zone and a reversed range", function()
    local server <close> = fixture.start_server()
    for _, since in ipairs { "2100-02-29", "2026-13-01", "2026-03-01T10:00:00", "yesterday" } do
      fixture.assert_rejected(server:call("journal.list", { since = since }), "invalid", "RFC 3339")
    end
    local reversed = server:call("journal.list", { since = "2026-03-02", ["until"] = "2026-03-01" })
    fixture.assert_rejected(reversed, "invalid", "must be before until")
  end)
end)

describe("a truncated MCP page of journal.list", function()
  it("has no cursor, and the retry that its hint describes skips nothing", function()
    local server <close> = fixture.start_server()
    for index = 1, 60 do
      fixture.start_mcp_call(server, "demo_send", { reason = index .. (" x"):rep(240) }):await()
    end
    local function get_page(args)
      return fixture
        .start_mcp_call(server, "journal_list", args)
        :await().json.result.structuredContent
    end
    local truncated = get_page { limit = 59 }
    assert.matches("`limit` set to `shown`", truncated._truncated.hint)
    assert.is_nil(truncated.nextCursor)
    local shown = truncated._truncated.leftOut[1].shown
    local next_page = get_page { limit = 1, cursor = get_page({ limit = shown }).nextCursor }
    assert.equal(60 - shown, tonumber(next_page.entries[1].reason:match "%d+"))
  end)
end)
