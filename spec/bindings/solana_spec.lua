local codec = require "codec"
local json = require "json"
local solana = require "solana"
local t = require "solua.test"

local WHIRLPOOL = "whirLbMiicVdio4qvUfM5KAg6Ct8VwpYzGff3uctyCc"
local PAYER = "6cZMrU3VkPsgJc7sqatbkYuwBBhAEwm5RhnibYvWKssL"

local function get_failure(...)
  local ok, failure = pcall(...)
  assert.is_false(ok)
  return failure
end

local function build_transaction(data, program)
  local call = { programId = program or WHIRLPOOL, accounts = {}, data = codec.base64_encode(data) }
  return solana.build_transaction { payer = PAYER, blockhash = PAYER, instructions = { call } }
end

describe("solana's addresses", function()
  it("derives the address of Orca's IDL account", function()
    local base = solana.pda(WHIRLPOOL, {})
    assert.equal(
      "2KFqE4RWoPVbvodo8vbggCFeHPS8TDvgpwp79ALMrcyn",
      solana.seeded_address(base, "anchor:idl", WHIRLPOOL)
    )
    local seeds = { solana.key(WHIRLPOOL), "idl" .. ("\0"):rep(13) }
    assert.same(
      { "9fQgUeE2BpGXLHopvZhDKTskXV2druezgX6hpmscbya5", 247 },
      { solana.pda("ProgM6JCCvbYkfKqJYHePx4xxSUSqJp7rh8Lyv7nk7S", seeds) }
    )
  end)

  it("accepts 15 seeds of 32 bytes, and rejects 16 seeds or 33 bytes", function()
    local seeds = {}
    for index = 1, 15 do
      seeds[index] = ("x"):rep(32)
    end
    assert.is_false(solana.is_on_curve(solana.pda(WHIRLPOOL, seeds)))
    seeds[16] = ""
    assert.matches("^seeds has 16 items", get_failure(solana.pda, WHIRLPOOL, seeds).message)
    local long = ("x"):rep(33)
    assert.matches("^seeds%[0%] has 33", get_failure(solana.pda, WHIRLPOOL, { long }).message)
    assert.equal("invalid", get_failure(solana.seeded_address, PAYER, long, WHIRLPOOL).kind)
  end)
end)

describe("solana's transactions", function()
  it(
    "builds a transaction of 1232 bytes, and rejects 1233 bytes or a fee payer as the program",
    function()
      assert.equal(1232, #build_transaction(("x"):rep(1062)))
      assert.matches("exceeds the limit", get_failure(build_transaction, ("x"):rep(1063)).message)
      assert.matches("fee payer", get_failure(build_transaction, "", PAYER).message)
    end
  )

  it("rejects each malformed transaction that a validator rejects", function()
    local valid = build_transaction "x"
    local function patch_bytes(offset, bytes)
      return valid:sub(1, offset) .. bytes .. valid:sub(offset + #bytes + 1)
    end
    for message, bytes in pairs {
      ["one signature slot for each"] = patch_bytes(65, "\2"),
      ["unknown version"] = patch_bytes(65, "\130"),
      ["no fee payer"] = patch_bytes(66, "\1"),
      ["counts more accounts"] = patch_bytes(67, "\2"),
      ["an account twice"] = patch_bytes(101, solana.key(PAYER)),
      ["malformed length"] = patch_bytes(165, "\129\0"),
      ["program is the fee payer"] = patch_bytes(166, "\0"),
      ["account that is not listed"] = patch_bytes(167, "\1\2\0"),
      ["exceeds the limit of 1232"] = valid .. ("\0"):rep(1232),
    } do
      assert.matches(message, get_failure(solana.decode_transaction, bytes).message)
    end
  end)

  it("attributes a custom error to the innermost program, despite a forged log line", function()
    local err = { InstructionError = { 0, { Custom = 1 } } }
    local logs = {
      ("Program log: Program %s failed: no"):format(solana.SYSTEM_PROGRAM),
      ("Program %s failed: custom program error: 0x1"):format(solana.TOKEN_PROGRAM),
      ("Program %s failed: custom program error: 0x1"):format(WHIRLPOOL),
    }
    assert.equal(
      "Instruction 0 failed in the Token program: the account has too few tokens (error 1)",
      solana.explain_error(err, logs, build_transaction "").message
    )
    assert.equal(
      ("Instruction 0 failed in program %s: error 1"):format(WHIRLPOOL),
      solana.explain_error(err, nil, build_transaction "").message
    )
  end)

  it("splits any other error variant into words", function()
    local rent = { InsufficientFundsForRent = { account_index = 0 } }
    assert.matches(
      "for its rent %(" .. PAYER,
      solana.explain_error(rent, nil, build_transaction "").message
    )
    assert.equal(
      "Instruction 2 failed: invalid account data",
      solana.explain_error({ InstructionError = { 2, "InvalidAccountData" } }).message
    )
    for _, malformed in ipairs { 5, {}, { InstructionError = { 0 } }, "\27[2J" } do
      assert.matches("an unrecognized error$", solana.explain_error(malformed).message)
    end
  end)
end)

describe("solana.rpc", function()
  it("preserves 2^64-1 in params and in the result", function()
    local max_u64 = json.decode "18446744073709551615"
    t.rpc("getBlockTime", max_u64)
    assert.equal("18446744073709551615", tostring(solana.rpc("getBlockTime", { max_u64 })))
    assert.equal("[18446744073709551615]", json.encode(t.sent()[1].params))
  end)

  it("returns batch results in order, including a null", function()
    t.rpc("getSlot", 7)
    t.rpc("getTransaction", json.null)
    assert.same({ json.null, 7 }, solana.all { { "getTransaction", { "x" } }, { "getSlot" } })
    assert.is_nil(solana.rpc "getTransaction")
  end)

  it("sends the DAS read searchAssets with named parameters", function()
    t.rpc("searchAssets", { total = 0 })
    assert.same({ total = 0 }, solana.rpc("searchAssets", { ownerAddress = PAYER }))
  end)

  it("raises the node's error, with its data", function()
    t.rpc("getSlot", t.rpc_error(-32005, "Behind", { numSlotsBehind = 4 }))
    local failure = get_failure(solana.rpc, "getSlot")
    assert.same({ "upstream", 4 }, { failure.kind, failure.data.data.numSlotsBehind })
  end)

  it(
    "rejects sendTransaction, sendBundle and requestAirdrop as forbidden, without a request",
    function()
      local injected_method = 'get","method":"sendTransaction'
      for _, method in ipairs {
        "sendTransaction",
        "sendBundle",
        "requestAirdrop",
        injected_method,
        "",
      } do
        assert.equal("forbidden", get_failure(solana.rpc, method, { "x" }).kind)
        assert.equal("forbidden", get_failure(solana.all, { { "getSlot" }, { method } }).kind)
      end
      assert.same({}, t.sent())
    end
  )

  it("identifies the cluster by its genesis hash", function()
    assert.equal("devnet", (solana.cluster()))
    t.rpc("getGenesisHash", "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d")
    assert.equal("mainnet", (solana.cluster()))
  end)

  it("rejects an airdrop from a read tool", function()
    local source = [[
      local function run() return require("solana").airdrop(%q, 1) end
      return { description = "Begs.", effect = "read", run = run }]]
    t.define("demo.beg", source:format(PAYER))
    assert.matches("cannot airdrop", select(2, t.call "demo.beg").message)
  end)
end)

describe("solana.simulate", function()
  it("notes that changes are unknown if the node returns no balances or accounts", function()
    local context = { slot = 1 }
    t.rpc(
      "simulateTransaction",
      { context = context, value = { err = json.null, logs = json.null } }
    )
    t.rpc("getMultipleAccounts", { context = context, value = { json.null } })
    local transaction = codec.base64_encode(build_transaction("", solana.MEMO_PROGRAM))
    local result = t.call("solana.simulate", { transaction = transaction })
    assert.is_nil(result.solChanges)
    assert.matches("unknown", result.note)
  end)

  it("computes the changes from the accounts that an older node returns", function()
    local token_account, mint =
      codec.base58_encode(("\1"):rep(32)), codec.base58_encode(("\2"):rep(32))
    local function create_account(lamports, data)
      local owner = data and solana.TOKEN_PROGRAM or solana.SYSTEM_PROGRAM
      data = data or ""
      local encoded = { codec.base64_encode(data), "base64" }
      return {
        lamports = lamports,
        owner = owner,
        data = encoded,
        executable = false,
        space = #data,
      }
    end
    local function create_token_account(units)
      local head = solana.key(mint) .. solana.key(PAYER)
      return create_account(7, head .. string.pack("<I8c36Bc56", units, "", 1, ""))
    end
    local function with_context(...)
      return { context = { slot = 1 }, value = { ... } }
    end
    local after = { create_account(4000), create_token_account(250) }
    t.rpc(
      "simulateTransaction",
      { context = { slot = 1 }, value = { err = json.null, accounts = after } }
    )
    t.rpc(
      "getMultipleAccounts",
      with_context(create_account(9000), create_token_account(1000)),
      with_context(create_account(7, string.pack("<c44BBc36", "", 2, 1, "")))
    )
    local account_metas = { { pubkey = token_account, isSigner = false, isWritable = true } }
    local instruction = { programId = solana.MEMO_PROGRAM, accounts = account_metas, data = "" }
    local result = t.call("solana.simulate", { signer = PAYER, instructions = { instruction } })
    assert.same({ { address = PAYER, lamports = "-5000", sol = "-0.000005" } }, result.solChanges)
    assert.same({
      { address = token_account, owner = PAYER, mint = mint, amount = "-750", uiAmount = "-7.5" },
    }, result.tokenChanges)
    assert.matches("two moments", result.note)
  end)
end)

describe("solana.status", function()
  it("reports failed only once its slot is confirmed", function()
    local args = { signature = codec.base58_encode(("\7"):rep(64)) }
    local function create_failed_status(level)
      return { value = { { slot = 9, err = "AccountInUse", confirmationStatus = level } } }
    end
    t.rpc(
      "getSignatureStatuses",
      create_failed_status "processed",
      create_failed_status "confirmed"
    )
    assert.equal("processed", t.call("solana.status", args).status)
    assert.equal("failed", t.call("solana.status", args).status)
  end)

  it("reports the minimum commitment if the node returns no confirmationStatus", function()
    local signature = codec.base58_encode(("\7"):rep(64))
    local function create_status_entry(confirmations)
      local status = { signature = signature, slot = 9, confirmations = confirmations }
      status.err, status.confirmationStatus = json.null, json.null
      return status
    end
    t.rpc(
      "getSignatureStatuses",
      { value = { create_status_entry(3) } },
      { value = { create_status_entry(json.null) } }
    )
    assert.equal("processed", t.call("solana.status", { signature = signature }).status)
    assert.equal("finalized", t.call("solana.status", { signature = signature }).status)
    t.rpc("getSignaturesForAddress", { create_status_entry() })
    assert.equal("confirmed", t.call("solana.signatures", { address = PAYER }).signatures[1].status)
  end)
end)

describe("solana.fees", function()
  it("omits priority prices if the node returns none", function()
    t.rpc("getRecentPrioritizationFees", json.array())
    t.rpc("getLatestBlockhash", { value = { blockhash = PAYER } })
    t.rpc("getFeeForMessage", { value = 5000 })
    assert.same(
      { perSignature = { lamports = "5000", sol = "0.000005" }, slots = 0 },
      t.call("solana.fees", {})
    )
  end)
end)

describe("solana.format_time", function()
  it("drops the fraction of a time such as ctx.now() returns, and rejects NaN", function()
    assert.equal("2027-01-15T08:00:00Z", solana.format_time(1800000000.999))
    assert.matches("out of range", get_failure(solana.format_time, 0 / 0))
  end)
end)

describe("the RPC client under solua test", function()
  it(
    "retries a read after a dropped connection and an HTTP 503, and returns the third response",
    function()
      t.rpc("getSlot", "drop", t.response { status = 503 }, 7)
      assert.equal(7, solana.rpc "getSlot")
      assert.equal(3, #t.sent())
    end
  )

  it("sends an airdrop once when its connection drops, and fails with outcome_unknown", function()
    t.rpc("requestAirdrop", "drop")
    local ok, failure = pcall(solana.airdrop, PAYER, 1)
    assert.is_false(ok)
    assert.equal("outcome_unknown", failure.kind)
    assert.equal(1, #t.sent())
  end)
end)
