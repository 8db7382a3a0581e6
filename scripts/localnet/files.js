import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/**
 * Writes `contents` to a temporary file and renames it to `path`, so that no reader sees a partial file.
 * @param {string} path
 * @param {string | Uint8Array} contents
 */
export function writeAtomically(path, contents) {
  const tempPath = `${path}.${process.pid}.partial`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(tempPath, contents, { mode: 0o600 });
  renameSync(tempPath, path);
}
