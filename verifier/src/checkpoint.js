/** Signed checkpoints. */

import { bytesToHex } from "@noble/hashes/utils.js";
import { fromBase64, fromUtf8, utf8 } from "./bytes.js";

const MAX_BYTES = 2 ** 20;
const MAX_SIGNATURES = 100;
const HEAD = /^([^\n]+)\n([1-9][0-9]{0,11})\n([^\n]{44})\n(?=\n)/;
const SIGNATURE = /^\u2014 ([!-*,-~]+) ([!-~]+)$/;

/**
 * @typedef {object} Checkpoint
 * @property {number} size
 * @property {string} root in base64
 * @property {string} head the first three lines
 */

/**
 * @param {unknown} bytes
 * @param {import("./key.js").Key} key
 * @returns {Checkpoint | null} null unless it is well formed and signed by the key
 */
export function openCheckpoint(bytes, key) {
  if (!ArrayBuffer.isView(bytes) || bytes.length > MAX_BYTES) return null;
  const text = fromUtf8(bytes) ?? "";
  const match = HEAD.exec(text);
  if (!match || !text.endsWith("\n")) return null;
  const [head, origin, size, root] = match;
  if (origin !== key.origin || fromBase64(root)?.length !== 32) return null;

  const lines = text.slice(head.length + 1, -1).split("\n");
  if (lines.length > MAX_SIGNATURES) return null;
  let signed = false;
  for (const line of lines) {
    const fields = SIGNATURE.exec(line);
    const signature = fields && fromBase64(fields[2]);
    if (!signature || signature.length < 5) return null;
    if (fields[1] !== key.origin || bytesToHex(signature.subarray(0, 4)) !== key.id) continue;
    if (!key.verify(signature.subarray(4), utf8(head))) return null;
    signed = true;
  }
  return signed ? { size: Number(size), root, head } : null;
}
