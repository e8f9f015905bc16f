/** The segments in `records/`, and their lines. */

import { Fault } from "./fault.js";

/** No segment, and no file of a bundle, has this many bytes. */
export const FILE_LIMIT = 50_000_000;

const SEGMENT = /^records\/([0-9]{12})\.jsonl$/;
const LITTER = /^records\/(\._|(\.DS_Store|Thumbs\.db|desktop\.ini)(\/|$))/;

/** @typedef {{path: string, number: number, bytes: Uint8Array}} Segment */

/**
 * @typedef {object} RawLine
 * @property {Uint8Array} bytes without the `\n`
 * @property {boolean} ended whether it had one
 * @property {number | null} opens the number of the segment, for its first line
 */

/**
 * @param {Map<string, Uint8Array>} files
 * @returns {Segment[]} in order of name
 */
export function findSegments(files) {
  const segments = [];
  for (const [path, bytes] of files) {
    const match = SEGMENT.exec(path);
    if (match) segments.push({ path, number: Number(match[1]), bytes });
  }
  return segments.sort((a, b) => a.number - b.number);
}

/**
 * @param {Map<string, Uint8Array>} files
 * @param {Segment[]} segments
 * @param {number} size the checkpoint's
 */
export function checkFolder(files, segments, size) {
  for (const path of files.keys()) {
    if (path.startsWith("records/") && !SEGMENT.test(path) && !LITTER.test(path)) {
      throw new Fault("stray-file", `${JSON.stringify(path)} is not a segment.`);
    }
  }
  const inTail = (segment) => segment === segments.at(-1) && segment.number >= size;
  const empty = segments.find((segment) => segment.bytes.length === 0 && !inTail(segment));
  if (empty) throw new Fault("stray-file", `${empty.path} is empty.`);
  const large = segments.find((segment) => segment.bytes.length >= FILE_LIMIT);
  if (large) throw new Fault("oversized-segment", `${large.path} is too large.`);
}

/**
 * @param {Segment[]} segments
 * @returns {Generator<RawLine>}
 */
export function* linesOf(segments) {
  for (const { number, bytes } of segments) {
    for (let start = 0; start < bytes.length; ) {
      const feed = bytes.indexOf(0x0a, start);
      const end = feed < 0 ? bytes.length : feed;
      const opens = start === 0 ? number : null;
      yield { bytes: bytes.subarray(start, end), ended: feed >= 0, opens };
      start = end + 1;
    }
  }
}
