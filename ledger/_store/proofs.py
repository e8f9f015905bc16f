"""Make inclusion proofs of single records, as in c2sp.org/tlog-proof."""

import base64
from hashlib import sha256

from ledger._core.checkpoint import Checkpoint
from ledger._core.merkle import Frontier, leaf_hashes
from ledger._core.proof import PROOF_HEADING
from ledger._store.verified import VerifiedLedger

# Lower nodes are many, and quick to make again.
_HEIGHT_KEPT = 3


class Tree:
    """For inclusion proofs and the roots of earlier sizes. It reads only stretches on a path."""

    def __init__(self, records: VerifiedLedger) -> None:
        self.head, self.size, self._records = records.head, records.head.size, records
        # By height and first leaf; and by a stretch's first record, its leaves.
        self._nodes: dict[tuple[int, int], bytes] = {}
        self._leaves: dict[int, bytes] = {}
        start = 0
        for height, node in (part for extent in records.extents for part in extent.tree):
            self._nodes[height, start] = node
            start += 1 << height

    def _node(self, height: int, start: int) -> bytes:
        if known := self._nodes.get((height, start)):
            return known
        if not height:
            return self._leaf(start)
        halves = (self._node(height - 1, at) for at in (start, start + (1 << height - 1)))
        node = sha256(b"\x01" + b"".join(halves)).digest()
        if height >= _HEIGHT_KEPT:
            self._nodes[height, start] = node
        return node

    def _leaf(self, seq: int) -> bytes:
        extent = self._records.extent_of(seq)
        if (first := extent.seqs.start) not in self._leaves:
            stored = (line.parts["leaf"] for line in extent.lines(extent.seqs))
            self._leaves[first] = b"".join(leaf_hashes(stored))
        return self._leaves[first][32 * (seq - first) : 32 * (seq - first + 1)]

    def root(self, end: int, start: int = 0) -> bytes:
        """Of the leaves start..end-1, which must be those of a node of the tree of size `end`."""
        parts = []
        while start < end:
            height = (end - start).bit_length() - 1
            parts.append((height, self._node(height, start)))
            start += 1 << height
        return Frontier(parts).root()

    def extends(self, earlier: Checkpoint) -> bool:
        return earlier.size <= self.size and self.root(earlier.size) == earlier.root

    def path(self, index: int) -> list[bytes]:
        """From the leaf's sibling upwards."""
        return [self.root(end, start) for start, end in _siblings(index, self.size)]


def _siblings(index: int, size: int) -> list[tuple[int, int]]:
    """The leaves under each node of the path of leaf `index`."""
    siblings, start, end = [], 0, size
    while end - start > 1:
        split = start + (1 << (end - start - 1).bit_length() - 1)
        siblings.append((split, end) if index < split else (start, split))
        start, end = (start, split) if index < split else (split, end)
    return siblings[::-1]


def proof_text(tree: Tree, index: int) -> str:
    path = "".join(f"{base64.b64encode(node).decode()}\n" for node in tree.path(index))
    return f"{PROOF_HEADING}index {index}\n{path}\n{tree.head.note.decode()}"
