/** For `describe(name, SLOW_TEST, ...)`: suites that need Chromium, Redis, nginx, npm or a long build. */
export const SLOW_TEST = { skip: !process.env.SOLUA_TEST_ALL && "needs scripts/test --all" };
