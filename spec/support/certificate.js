// Creates TLS certificates for loopback servers.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

/**
 * Writes a self-signed certificate for 127.0.0.1 to `directory`, as fullchain.pem and key.pem.
 * @param {string} directory
 * @param {string} [address] Another IP address to certify instead
 */
export function createCertificate(directory, address = "127.0.0.1") {
  const [certificateFile, keyFile] = [join(directory, "fullchain.pem"), join(directory, "key.pem")];
  const key = ["-newkey", "ed25519", "-nodes", "-keyout", keyFile];
  const subject = ["-subj", `/CN=${directory.slice(-40).replaceAll("/", "_")}`, "-addext", `subjectAltName=IP:${address}`];
  execFileSync("openssl", ["req", "-x509", ...key, ...subject, "-out", certificateFile], { stdio: "pipe" });
  return { certificateFile, keyFile, cert: readFileSync(certificateFile), key: readFileSync(keyFile) };
}
