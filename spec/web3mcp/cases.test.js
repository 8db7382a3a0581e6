// Configs whose expected validity, instructions and decoded values were recorded from the reference
// implementation.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { createTempDirectory } from "../support/solua.js";
import { assertRejected, findConfigAddress, skipWithoutClang, startFixture, SYSTEM_PROGRAM } from "./fixture.js";

const { net, solua } = await startFixture();
const cases = readFileSync(new URL("../fixtures/web3mcp.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** Cases that the reference accepts and then misinterprets. */
const ALWAYS_REJECTED = {
  "disputed-json-in-a-string": /must be a JSON object/,
  "disputed-lone-surrogate": /surrogate/,
  "disputed-ismut": /isMut/,
  "disputed-zero-copy": /padding/,
};
/** Cases that are invalid only on chain, so `solua check` cannot detect them in a file. */
const CHAIN_ONLY_CASES = ["wrong-owner", "other-programs-config"];

const decodeBase64 = (base64) => Buffer.from(base64, "base64");
const checkConfigFile = (content) =>
  solua.run(["check", "--web3mcp", `${createTempDirectory({ config: content })}/config`]);

async function assertUsable({ programId, tools, calls = [], reads = [] }, discovery) {
  assert.deepEqual(discovery.data?.tools.map((tool) => tool.name) ?? discovery.error, tools);
  for (const { tool, args, signer, instruction } of calls) {
    const proposal = await solua.data("web3mcp.prepare", { programId, tool, args, signer });
    assert.deepEqual(proposal.instructions, [instruction]);
  }
  for (const { tool, args, signer, address, owner, account, decoded } of reads) {
    net.setAccount(address, { owner, data: decodeBase64(account) });
    const read = await solua.data("web3mcp.read", { programId, tool, args, signer });
    assert.deepEqual([read.exists, read.address, read.data], [true, address, decoded]);
  }
}

describe("the recorded cases", skipWithoutClang(net), () => {
  it("number 84", () => assert.equal(cases.length, 84));

  for (const testCase of cases) {
    const { programId, owner, account } = testCase;
    const isValid = testCase.expect === "accept" && !ALWAYS_REJECTED[testCase.case];
    it(`${testCase.case}: ${testCase.why}`, async () => {
      if (!net.account(programId)) net.deploy(programId);
      net.setAccount(await findConfigAddress(programId), { owner, data: decodeBase64(account) });
      const discovery = await solua.call("web3mcp.discover", { programId });
      if (isValid) {
        await assertUsable(testCase, discovery);
      } else {
        assertRejected(discovery, ALWAYS_REJECTED[testCase.case] ?? / is rejected: /);
        const read = await solua.call("web3mcp.read", { programId, tool: "get_jar" });
        assert.equal(read.error, discovery.error);
      }
      if (CHAIN_ONLY_CASES.includes(testCase.case)) return;
      const { code, stdout } = await checkConfigFile(decodeBase64(account));
      assert.equal(code, isValid ? 0 : 1, stdout);
      if (!isValid && testCase.case !== "wrong-discriminator") {
        assert(stdout.endsWith(`: ${discovery.error.split(" is rejected: ")[1]}\n`), stdout);
      }
    });
  }
});

const suite = process.env.SOLUA_SUITES && `${process.env.SOLUA_SUITES}/web3mcp/fixtures`;

describe("the reference's own fixtures", { skip: !suite && "needs SOLUA_SUITES" }, () => {
  for (const [directory, status, code] of [
    ["valid", 200, 0],
    ["invalid", 400, 1],
  ]) {
    for (const name of readdirSync(`${suite}/${directory}`)) {
      it(`${directory}/${name}`, async () => {
        const payload = readFileSync(`${suite}/${directory}/${name}`);
        await net.publishConfig(SYSTEM_PROGRAM, payload);
        const discovery = await solua.call("web3mcp.discover", { programId: SYSTEM_PROGRAM });
        assert.equal(discovery.status, status, discovery.text);
        assert.equal((await checkConfigFile(payload)).code, code);
      });
    }
  }
});
