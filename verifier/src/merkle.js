/** RFC 6962 trees. Sizes can exceed 32 bits, so there are no bit operators here. */

import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes } from "@noble/hashes/utils.js";

const hashLeaf = (leaf) => sha256(concatBytes(Uint8Array.of(0), leaf));
const hashNode = (left, right) => sha256(concatBytes(Uint8Array.of(1), left, right));

/** A tree that grows by one leaf at a time, and keeps only the roots of its full subtrees. */
export function createTree() {
  const peaks = [];
  let size = 0;
  return {
    /** @param {Uint8Array} leaf */
    add(leaf) {
      let hash = hashLeaf(leaf);
      for (let n = ++size; n % 2 === 0; n /= 2) hash = hashNode(peaks.pop(), hash);
      peaks.push(hash);
    },
    /** @returns {Uint8Array} the root of a tree that is not empty */
    root: () => peaks.reduceRight((right, left) => hashNode(left, right)),
  };
}

/**
 * @param {Uint8Array} leaf
 * @param {number} index
 * @param {number} size
 * @param {Uint8Array[]} path from the leaf's sibling upwards
 * @returns {Uint8Array | null} the root, or null if the path has the wrong length
 */
export function rootFromPath(leaf, index, size, path) {
  if (index >= size) return null;
  let hash = hashLeaf(leaf);
  let used = 0;
  for (let last = size - 1; last > 0; index = Math.floor(index / 2), last = Math.floor(last / 2)) {
    const isRight = index % 2 === 1;
    if (!isRight && index === last) continue; // No sibling on this level.
    const sibling = path[used++];
    if (!sibling) return null;
    hash = isRight ? hashNode(sibling, hash) : hashNode(hash, sibling);
  }
  return used === path.length ? hash : null;
}
