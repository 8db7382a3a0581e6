local t = require "solua.test"

local SIGNER = "EgpgJksiuoxWWos2RiDUwSue2fK8KfwfvtWVqh1XhMda"
local TO = "H3uSdaU8b9A6X4evFSpLTsoX1EVjeDXWNwfTaih8mwn3"
local NOW = 1800000000

local function create_proposal(options)
  t.simulation {
    before = { [SIGNER] = 3000000000, [TO] = 1 },
    after = { [SIGNER] = 1999995000, [TO] = 1000000001 },
  }
  return assert(t.call("solana.transfer", { to = TO, sol = "1" }, options))
end

describe("proposal", function()
  it("is created from a simulation, and sends nothing", function()
    local proposal = create_proposal()
    assert.same(
      { "pending", "devnet", SIGNER },
      { proposal.status, proposal.cluster, proposal.signer }
    )
    assert.equal("−1.000005102 SOL", proposal.simulation.changes[1].text)
    assert.equal("+1 SOL", proposal.simulation.changes[2].text)
  end)

  it("has the signer of t.simulation, and fails its simulation with the err option", function()
    local signer = t.simulation { signer = TO, err = "AccountNotFound" }
    local proposal = assert(t.call("solana.transfer", { to = SIGNER, sol = "1" }))
    assert.same({ TO, TO, false }, { signer, proposal.signer, proposal.simulation.ok })
  end)

  it("has no default signer in a case that does not call t.simulation", function()
    local _, failure = t.call("solana.transfer", { to = TO, sol = "1" })
    assert.matches("^signer is required", failure.message)
  end)

  it("expires after an hour, and stays expired if the clock goes back", function()
    local id = { proposalId = create_proposal({ now = NOW }).proposalId }
    assert.equal("pending", t.call("proposal.get", id, { now = NOW + 3500 }).status)
    assert.equal("expired", t.call("proposal.get", id, { now = NOW + 3700 }).status)
    assert.equal("expired", t.call("proposal.get", id, { now = NOW }).status)
  end)

  it("can be cancelled twice by its owner, and not by another caller", function()
    local creator, other_caller =
      { caller = "ann", role = "agent" }, { caller = "ben", role = "agent" }
    local id = { proposalId = create_proposal(creator).proposalId }
    assert.equal("invalid", select(2, t.call("proposal.cancel", id, other_caller)).kind)
    assert.equal("rejected", t.call("proposal.cancel", id, creator).status)
    assert.equal("rejected", t.call("proposal.cancel", id, creator).status)
    assert.equal(1, #t.call("proposal.list", { status = "rejected" }, creator))
    assert.equal(0, #t.call("proposal.list", {}, other_caller))
  end)
end)
