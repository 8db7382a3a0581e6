local dkjson = require "dkjson"
local json = require "spec.support.json"
local mime = require "mime"
local solua = require "spec.support.solua"
local temp = require "spec.support.temp"

-- Returns the config of the first recorded case that the reference implementation accepts.
local function load_valid_config()
  for line in io.lines "spec/fixtures/web3mcp.jsonl" do
    local case = json.decode(line)
    if case.expect == "accept" then
      local account = mime.unb64(case.account)
      return json.decode(account:match("%b{}", (account:find '{%s*"')))
    end
  end
end

local function check_file(text)
  local directory <close> = temp.create_directory()
  return solua.run { "check", "--web3mcp", directory:write("config.json", text) }
end

describe("solua check --web3mcp", function()
  local config = load_valid_config()

  it("lists the tools of a file with a byte-order mark and CRLF line endings", function()
    local result =
      check_file("\u{feff}" .. dkjson.encode(config, { indent = true }):gsub("\n", "\r\n"))
    assert.equal(0, result.code)
    assert.matches(
      "valid Web3MCP 0%.2%.0 config[^\n]* 5 tools\n +accountRead +get_vault\n",
      result.stdout
    )
    assert.matches("\n +instruction +initialize\n", result.stdout)
  end)

  it("accepts 65536 bytes and rejects 65537", function()
    local text = json.encode(config)
    text = text .. (" "):rep(65536 - #text)
    assert.equal(0, check_file(text).code)
    assert.matches("65537 bytes, and the limit is 65536", check_file(text .. " ").stdout)
  end)

  it("exits with status 1 and names a file that does not exist", function()
    local directory <close> = temp.create_directory()
    local result = solua.run { "check", "--web3mcp", directory.path .. "/none.json" }
    assert.equal(1, result.code)
    assert.matches("Cannot read .*none%.json: No such file", result.stderr)
  end)
end)
