// Proposals in a Redis store.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { startRedis } from "../support/redis.js";
import { SLOW_TEST } from "../support/suite_options.js";
import { rebaseReviewUrl, sendRequest, startFixture, waitForStatus } from "./fixture.js";
import { SCENARIOS, fetchAndSignAll, killAtThirdSend } from "./scenarios.js";

describe("a proposal in Redis", SLOW_TEST, () => {
  let redis, fixture;
  before(async () => {
    redis = await startRedis();
    fixture = await startFixture({ env: { SOLUA_STORE: redis.url } });
  });
  after(() => fixture.close().then(redis.kill));

  for (const [name, createProposal] of Object.entries(SCENARIOS)) {
    it(`executes ${name} once for two concurrent submissions`, async () => {
      const [proposal, assertExecuted] = await createProposal(fixture);
      const body = await fetchAndSignAll(proposal);
      const responses = await Promise.all([1, 2].map(() => sendRequest(proposal, "submit", body)));
      assert.deepEqual(responses.map(({ status }) => status), [200, 200]);
      await waitForStatus(proposal, "confirmed");
      assertExecuted();
    });
  }

  it("pays a batch once if the server is killed after the third send", async () => {
    const [proposal, assertPaidOnce] = await SCENARIOS["a batch of 40 token payments"](fixture);
    const body = await fetchAndSignAll(proposal);
    const killed = killAtThirdSend(fixture.net, () => fixture.solua.kill());
    await Promise.all([killed, assert.rejects(sendRequest(proposal, "submit", body))]);
    fixture.solua = await fixture.solua.restart();
    await waitForStatus(rebaseReviewUrl(fixture.solua, proposal), "confirmed");
    assertPaidOnce();
  });
});
