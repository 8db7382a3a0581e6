// `solua approve`, under a real terminal from script(1).
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { createApproveInstruction } from "@solana/spl-token";
import { PublicKey } from "@solana/web3.js";
import {
  PRACTICE,
  createKeypair,
  randomAddress,
  transferInstruction,
} from "../../scripts/localnet/localnet.js";
import { BINARY, createTempDirectory, startSolua } from "../support/solua.js";
import { KEYPAIR, SIGNER, SOL, getDetails, rebaseReviewUrl, sendRequest, startFixture, waitForStatus } from "./fixture.js";
import { SCENARIOS, killAtThirdSend } from "./scenarios.js";

const { secretKey } = PRACTICE.signer;
const keyDirectory = createTempDirectory({
  "signer.json": `\ufeff${JSON.stringify(secretKey, null, 1).replaceAll("\n", "\r\n")}\r\n`,
  "other.json": JSON.stringify(createKeypair().secretKey),
  "short.json": JSON.stringify(secretKey.slice(1)),
  "mixed.json": JSON.stringify(secretKey.with(0, secretKey[0] ^ 1)),
});

const PID_FILE = join(keyDirectory, "pid");

let fixture, net;
before(async () => ({ net } = fixture = await startFixture()));
after(() => fixture.close());

/** Runs `solua approve`. Each of `inputs` is a line, or a function that returns one, and is typed after a
 * prompt. */
async function approve({ proposalId }, inputs, { file = "signer.json", typedAhead, pageCommand } = {}) {
  const commandArguments = (pageCommand ?? `solua approve ${proposalId} --keypair KEY_FILE`)
    .replace(/^solua/, "")
    .replace("KEY_FILE", `'${join(keyDirectory, file)}'`);
  const command = `echo $$ > '${PID_FILE}'; exec '${BINARY}' ${commandArguments}`;
  const { env, state } = fixture.shared();
  const child = spawn("script", ["-qec", command, "/dev/null"], {
    env: { PATH: process.env.PATH, ...(pageCommand ? { API_BASE_URL: env.API_BASE_URL } : { ...env, SOLUA_STATE: state }) },
  });
  let screen = "";
  let promptCount = 0;
  typedAhead?.(child);
  child.stdout.setEncoding("utf8").on("data", async (text) => {
    screen += text.replaceAll("\r", "");
    if (!/Type \w+ to do so: $/.test(screen)) return;
    const input = inputs[promptCount++] ?? "no";
    child.stdin.write(`${typeof input === "string" ? input : await input()}\n`);
  });
  const [code] = await once(child, "close");
  assert.equal(promptCount, inputs.length, screen);
  assert.doesNotMatch(screen, /Sanitizer|runtime error/);
  return { code, screen };
}

describe("solua approve", () => {
  it("shows the review, and pays once after a typed yes", async () => {
    const proposal = await fixture.transfer();
    const { code, screen } = await approve(proposal, ["yes"]);
    assert.equal(code, 0, screen);
    assert.match(screen, /Cluster +localnet[^]*Your wallet[^]*−1.000005 SOL[^]*Transfer SOL/);
    assert.match(screen, new RegExp(`${proposal.to} +writable`));
    const { signature } = await fixture.get(proposal);
    const summary = `  Leaves: 1 SOL\n  To ${proposal.to}: 1 SOL\n  Network fee: 0.000005 SOL\n`;
    assert.ok(screen.includes(`Summary\n${summary}\nSign and send`), screen);
    assert.ok(screen.includes(`: yes\nSubmitted: ${signature}\nConfirmed. It was paid, as shown below.\n${summary}`), screen);
    assert.match((await approve(proposal, [])).screen, /confirmed already/);
    assert.equal(net.balance(proposal.to), SOL);
  });

  for (const [name, createProposal] of Object.entries(SCENARIOS)) {
    it(`signs ${name} after one prompt`, async () => {
      const [proposal, assertExecuted] = await createProposal(fixture);
      const { code, screen } = await approve(proposal, ["yes"]);
      assert.equal(code, 0, screen);
      assertExecuted();
    });
  }

  it("pays a batch once if it is killed after the third send", async (t) => {
    const [proposal, assertPaidOnce] = await SCENARIOS["a batch of 40 token payments"](fixture);
    t.after(() => net.intercept());
    killAtThirdSend(net, () => process.kill(Number(readFileSync(PID_FILE, "utf8")), "SIGKILL"));
    assert.doesNotMatch((await approve(proposal, ["yes"])).screen, /Submitted/);
    assert.match((await approve(proposal, [])).screen, /has been signed and \w+ already/);
    await waitForStatus(proposal, "confirmed");
    assertPaidOnce();
  });

  it("signs past a warning only after accept and then yes", async () => {
    const account = net.setTokenAccount({ mint: net.setMint(), owner: SIGNER, amount: 5n });
    const [source, delegate] = [account, randomAddress()].map((address) => new PublicKey(address));
    const proposal = await fixture.propose([createApproveInstruction(source, delegate, KEYPAIR.publicKey, 2n ** 64n - 1n)]);
    const { code, screen } = await approve(proposal, ["yes"]);
    assert.equal(code, 1);
    assert.match(screen, /WARNING: Someone else gets unlimited access[^]*Type accept[^]*Nothing was signed/);
    assert.equal((await approve(proposal, ["accept", "no"])).code, 1);
    assert.equal((await approve(proposal, ["accept", "yes"])).code, 0);
  });

  it("pays with the page's command and no other setting", async () => {
    const proposal = await fixture.transfer();
    const { command } = await getDetails(proposal);
    assert.ok(command.endsWith(`--solana-rpc-url ${net.rpcUrl}`), command);
    const { screen } = await approve(proposal, ["yes"], { pageCommand: command });
    assert.equal(net.balance(proposal.to), SOL, screen);
  });

  it("has no state directory in the command of a server with SOLUA_PUBLIC_URL", async (t) => {
    const options = fixture.shared();
    const server = await startSolua({ ...options, env: { ...options.env, SOLUA_PUBLIC_URL: "https://solua.example" } });
    t.after(() => server.stop());
    const proposal = rebaseReviewUrl(server, await fixture.transfer());
    const { command } = await getDetails(proposal);
    assert.equal(command, `solua approve ${proposal.proposalId} --keypair KEY_FILE --env-file SERVER_ENV_FILE`);
  });

  it("signs nothing for input other than yes", async () => {
    const proposal = await fixture.transfer();
    for (const input of ["", "y", "yes please", "\x04"]) {
      const { code, screen } = await approve(proposal, [input]);
      assert.equal(code, 1);
      assert.match(screen, /Nothing was signed/);
    }
    assert.equal((await fixture.get(proposal)).status, "pending");
  });

  it("ignores a yes that was typed before the review was shown", async (t) => {
    const proposal = await fixture.transfer();
    t.after(() => net.intercept());
    // The node responds only after the terminal has echoed the input.
    function typedAhead(child) {
      const echoed = once(child.stdout, "data");
      net.intercept((_call, respond) => echoed.then(respond));
      child.stdin.write("yes\n");
    }
    assert.equal((await approve(proposal, ["no"], { typedAhead })).code, 1);
    assert.equal(net.balance(proposal.to), 0n);
  });

  it("prompts again if the changes differ, and exits if the proposal was rejected", async () => {
    const proposal = await fixture.transfer();
    const fund = () => (net.airdrop(proposal.to, SOL), "yes");
    assert.match((await approve(proposal, [fund, "no"])).screen, /Something has changed/);
    const reject = () => sendRequest(proposal, "reject", {}).then(() => "yes");
    assert.match((await approve(proposal, [reject])).screen, /cannot be signed/);
    assert.equal(net.balance(proposal.to), SOL);
  });

  it("pays if the blockhash expires during the second prompt", async () => {
    const proposal = await fixture.transfer();
    const fund = () => (net.airdrop(proposal.to, SOL), "yes");
    const expireBlockhash = () => (net.expireBlockhash(), "yes");
    const { code, screen } = await approve(proposal, [fund, expireBlockhash]);
    assert.equal(code, 0, screen);
    assert.equal(net.balance(proposal.to), 2n * SOL);
  });

  it("requires a terminal, and has no flag that skips the prompt", async () => {
    const { proposalId, to } = await fixture.transfer();
    const commandArguments = ["approve", proposalId, "--keypair", join(keyDirectory, "signer.json")];
    assert.match((await fixture.solua.run(commandArguments, { input: "yes\n" })).stderr, /needs a terminal/);
    assert.match((await fixture.solua.run([...commandArguments, "--yes"])).stderr, /no option --yes/);
    assert.equal(net.balance(to), 0n);
  });

  it("reports an invalid key, id or simulation without prompting", async () => {
    const proposal = await fixture.transfer();
    for (const [file, expectedError] of Object.entries({
      "other.json": new RegExp(`the proposal's signer is ${SIGNER}`),
      "short.json": /not a Solana CLI key file/,
      "mixed.json": /halves do not match/,
      "absent.json": /No such file/,
    })) {
      assert.match((await approve(proposal, [], { file })).screen, expectedError);
    }
    assert.match((await approve({ proposalId: "nope" }, [])).screen, /no proposal nope/);
    const { screen } = await approve(await fixture.transfer({ sol: "1000" }), []);
    assert.match(screen, /^ {2}\| Transfer: insufficient lamports[^]*cannot be signed.*too little SOL/m);
  });

  it("prints untrusted escape sequences as indented text", async () => {
    const note = `\x1b[2J\x9b1A\r\nWhat changes${" ".repeat(200)}Your wallet +5 SOL\u202e`;
    const pay = transferInstruction(SIGNER, randomAddress(), SOL);
    const { screen } = await approve(await fixture.propose([pay], { note }), ["no"]);
    assert.doesNotMatch(screen.replaceAll("\n", ""), /[\p{Cc}\u202e]/u);
    assert.match(screen, /\| The tool's note: \\u001b\[2J\\u009b1A/);
    assert.match(screen, /^ {2}\| +Your wallet \+5/m);
  });
});
