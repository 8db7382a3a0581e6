-- Cluster names in SOLANA_RPC_URL, through spec/drivers/cluster.c, which sends no request.
local driver = require "spec.support.driver"
local mock_rpc = require "spec.support.mock_rpc"
local process = require "spec.support.process"

local DEVNET, MAINNET = mock_rpc.DEVNET, mock_rpc.MAINNET
local NODE_URL = "http://127.0.0.1:1"

-- The remaining arguments are pairs of a node's index and the genesis hash that it reports.
local function run_driver(entries, ...)
  local env = { SOLANA_RPC_URL = table.concat(entries, ",") }
  local result = process.start({ driver.get_path "cluster", ... }, { env = env }):wait()
  assert.equal(0, result.code, result.stderr)
  return result.stdout
end

describe("SOLANA_RPC_URL", function()
  it("fixes the cluster by a name at any index, and rejects nodes of another cluster", function()
    assert.equal("mainnet\n", run_driver { "mainnet-beta", NODE_URL })
    assert.equal(
      "devnet\nrejected devnet\nrejected devnet\naccepted devnet\n",
      run_driver({ NODE_URL, "devnet" }, 0, MAINNET, 1, MAINNET, 0, DEVNET)
    )
  end)

  it("detects a change between forks whose genesis hashes differ only in the last digit", function()
    local similar_hash = MAINNET:sub(1, -2) .. "e"
    assert.equal(
      "unknown\nsame\nchanged\nsame\n",
      run_driver(
        { NODE_URL, NODE_URL .. "/b" },
        "fork",
        MAINNET,
        "fork",
        similar_hash,
        "fork",
        MAINNET
      )
    )
  end)

  it("is rejected when it names both devnet and mainnet", function()
    assert.matches(
      "^[^\n]*names both devnet and mainnet",
      run_driver { "devnet", NODE_URL, "mainnet" }
    )
  end)

  it("uses node 2's cluster until node 1 responds, when no cluster is named", function()
    assert.equal(
      "unknown\naccepted mainnet\naccepted devnet\nrejected devnet\n",
      run_driver({ NODE_URL, NODE_URL }, 1, MAINNET, 0, DEVNET, 1, MAINNET)
    )
  end)
end)
