// Preloaded into each test file. A failed test may skip its cleanup and leave a process or a socket
// open, so the file exits once a test has failed and none has run for IDLE_TIMEOUT_MS.
import { afterEach, beforeEach } from "node:test";

const IDLE_TIMEOUT_MS = 20_000;
const running = new Set();
let hasFailure = false;
let timer;

// NODE_TEST_CONTEXT is unset in the runner's own process.
if (process.env.NODE_TEST_CONTEXT) {
  beforeEach((test) => {
    running.add(test);
    clearTimeout(timer);
  });
  afterEach((test) => {
    running.delete(test);
    hasFailure ||= Boolean(test.error);
    if (hasFailure && running.size === 0) timer = setTimeout(() => process.exit(1), IDLE_TIMEOUT_MS).unref();
  });
}
