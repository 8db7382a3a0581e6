local json = require "json"
local t = require "solua.test"
local web3mcp = require "web3mcp"

local PROGRAM = "9zJzM4rHDPR4pd3vXHQjQ7whTVmx4zxB3ZH4Gb9iXRwD"

local function get_failure(...)
  local ok, failure = pcall(...)
  assert.is_false(ok)
  return failure
end

describe("web3mcp", function()
  it("requests the config's PDA, and names the cluster if the program is missing", function()
    t.rpc("getMultipleAccounts", { value = { json.null, json.null } })
    local failure = get_failure(web3mcp.discover, PROGRAM)
    assert.equal("There is no program " .. PROGRAM .. " on devnet", failure.message)
    local sent = t.sent()
    assert.same({ "J8Ph37LoQsv4yED6USdupCooCZzsVMqJkgBTm9uSkvCw" }, sent[#sent].params[1])
  end)

  it("rejects a malformed request without an RPC call", function()
    assert.equal("invalid", get_failure(web3mcp.discover, PROGRAM .. "\0").kind)
    assert.error_matches(function()
      web3mcp.read { programId = PROGRAM }
    end, "tool must be a string")
    assert.error_matches(function()
      web3mcp.prepare { programId = PROGRAM, tool = "deposit", singer = PROGRAM }
    end, "signer")
    assert.same({}, t.sent())
  end)
end)
