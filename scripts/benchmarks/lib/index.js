// The benchmark library. A suite is a script in ../suites that measures and prints its results.
// Processes and files that it creates through this library are removed when it exits.
export { runLoadTest } from "./load.js";
export { isQuickRun, measureInterleaved, median, timeFunction, timeOnce } from "./measure.js";
export {
  buildDirectory,
  createTempDirectory,
  getCpuSeconds,
  listenOnFreePort,
  readProcessStatus,
  runCommand,
  startProcess,
  startServer,
  waitUntil,
} from "./process.js";
export { formatDuration, formatMegabytes, printRatios, printTable } from "./report.js";
export { createSoluaEnv, startRedis, startSolua } from "./solua.js";
export { startStdio } from "./stdio.js";
