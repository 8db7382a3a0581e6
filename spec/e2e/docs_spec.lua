-- Runs the manual's examples in an empty directory. A `lua` block that starts with its path is saved there.
-- Each `$` line of a `console` block is run, and must print the lines after it; … matches any text.
local process = require "spec.support.process"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"
local upstream = require "spec.support.upstream"

local function read_file(path)
  local file <close> = assert(io.open(path))
  return file:read "a"
end

local function run_examples(page, home, shop)
  local mock <close> = upstream.start()
  local env = {
    PATH = solua.binary:match "(.*)/" .. ":" .. os.getenv "PATH",
    API_BASE_URL = mock.url,
    SOLANA_RPC_URL = mock.url,
    SOLUA_STATE = home.path .. "/state",
  }
  local function run_command(command, expected)
    local name, value = command:match "^export (%S+)=(%S+)$"
    if name then
      env[name] = value
      return
    end
    local result = process
      .start({ "sh", "-c", command .. " 2>&1" }, { env = env, cwd = home.path })
      :wait()
    local pattern = expected:gsub("%p", "%%%0"):gsub("…", ".-")
    assert.matches("^" .. pattern .. "$", result.stdout, nil, nil, command)
  end

  local text = read_file(page):gsub("http://127%.0%.0%.1:8000", (shop or mock).url)
  for language, block in text:gmatch "```(%a+)\n(.-)```" do
    if language == "lua" then
      home:write(assert(block:match "^%-%- (%S+%.lua)\n", "an example starts with its path"), block)
    elseif language == "console" then
      for command, expected in block:gmatch "%$ ([^\n]*)\n([^$]*)" do
        run_command(command, expected)
      end
    end
  end
  assert.same({}, mock.requests)
  return env
end

describe("the manual", function()
  it("has a tutorial that works, and whose limit allows 8 of 40 concurrent calls", function()
    local home <close> = temp.create_directory()
    local shop <close> = upstream.start()
    shop:on("GET /orders/7", { body = { status = "shipped", totalCents = 1999, card = "4242" } })
    local env = run_examples("docs/tutorial.md", home, shop)

    local server <close> = solua.serve {
      cwd = home.path,
      env = { SOLUA_TOOLS = env.SOLUA_TOOLS, SHOP_TOKEN = env.SHOP_TOKEN },
      flags = { "--only", "pay.*,shop.*" },
    }
    server.gateway:on("POST /api/v1/transactions", upstream.ok { status = "confirmed" })
    local function start_payment(recipient)
      return server:start_call("pay.send", { walletId = "w1", to = recipient, sol = "0.25" })
    end
    local pending, statuses = {}, { [200] = 0, [403] = 0 }
    for index = 1, 40 do
      pending[index] = start_payment "friend"
    end
    for _, call in ipairs(pending) do
      local status = call:await().status
      statuses[status] = (statuses[status] or 0) + 1
    end
    assert.same({ [200] = 8, [403] = 32 }, statuses)
    assert.equal(8, #server.gateway.requests)
    assert.equal(403, server:call("tx.create").status)
  end)

  it("has a Lua reference whose examples work", function()
    local home <close> = temp.create_directory()
    run_examples("docs/lua.md", home)
  end)

  it("has a cookbook whose examples work", function()
    local home <close> = temp.create_directory()
    run_examples("docs/cookbook.md", home)
  end)

  it("has a catalogue that is current", function()
    local listing = solua.run({ "list", "--json" }).stdout
    local page = process
      .start({ "lua5.4", "scripts/lib/catalogue.lua" }, { stdin = listing })
      :wait()
    assert(
      page.stdout == read_file "docs/tools.md",
      "docs/tools.md is out of date; run scripts/catalogue"
    )
  end)
end)
