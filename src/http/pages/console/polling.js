// Repeats the tasks that keep the views current.
import { getById } from "../dom.js";

/** @param {string} view */
export const isViewVisible = (view) => !document.hidden && getById(`view-${view}`).checkVisibility();

/**
 * Runs `task` after each delay, never concurrently. Returns a function that requests a run now, and
 * resolves when that run has ended.
 * @param {() => Promise<number | void>} task May return the next delay, in milliseconds
 * @param {number} intervalMs The default delay
 */
export function startPolling(task, intervalMs) {
  let timer = setTimeout(requestRun, intervalMs);
  let latestRun = Promise.resolve();
  let isQueued = false;

  async function run() {
    isQueued = false;
    clearTimeout(timer);
    const delayMs = await task().catch(reportError);
    timer = setTimeout(requestRun, delayMs ?? intervalMs);
  }

  function requestRun() {
    if (!isQueued) latestRun = latestRun.then(run);
    isQueued = true;
    return latestRun;
  }

  return requestRun;
}
