// Compiles the vault with plain clang. The result is cached under build/, keyed by a hash of its sources.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../chain/keys.js";
import { writeAtomically } from "../files.js";
import { link } from "./link.js";

const SOURCES = ["vault.c", "runtime.h", "link.js", "build.js"];
const FLAGS = [
  "-target",
  "bpfel",
  "-mcpu=v2",
  "-O2",
  "-ffreestanding",
  "-fno-builtin",
  "-Wall",
  "-Wextra",
];

/** @param {string} path */
const resolvePath = (path) => join(import.meta.dirname, path);

/** @returns {Buffer | null} The program, or null if clang is not installed. */
export function buildVault() {
  const sourceHash = sha256(...SOURCES.map((name) => readFileSync(resolvePath(name)))).toString(
    "hex",
    0,
    8,
  );
  const cachePath = resolvePath(`../../../build/localnet/vault-${sourceHash}.so`);
  if (existsSync(cachePath)) return readFileSync(cachePath);

  const { error, status, stdout, stderr } = spawnSync("clang", [
    ...FLAGS,
    "-c",
    resolvePath("vault.c"),
    "-o",
    "-",
  ]);
  if (error && "code" in error && error.code === "ENOENT") return null;
  if (status !== 0) throw new Error(`clang could not build the vault: ${error ?? stderr}`);
  const program = link(stdout);
  writeAtomically(cachePath, program);
  return program;
}
