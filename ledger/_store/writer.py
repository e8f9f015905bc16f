"""Append records and commit them: sync the segments, then replace the checkpoint."""

import warnings
from binascii import b2a_base64
from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from itertools import accumulate
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from blake3 import blake3

from ledger._core.checkpoint import Checkpoint
from ledger._core.merkle import leaf_hashes
from ledger._core.record import HEADER_DOMAIN, MAX_SEGMENT_BYTES, SIGNATURE_DOMAIN
from ledger._model.bodies import Recovery
from ledger._store import home, original, pinning, remembered
from ledger._store.drafts import Draft, draft, hasher
from ledger._store.durable import cut_file, replace_file, sync_file, sync_folder
from ledger._store.locks import locked
from ledger._store.positions import Position
from ledger._store.recovery import recover_tail
from ledger._store.segments import list_segments, read_note, segment_name
from ledger._store.signing import SigningKey, record_time
from ledger._store.tip import Tip, cannot_write, find_tip, save_tip
from ledger._util.parallel import Workers

_HEADER = b'{"seq":%d,"prev":"%s","time":"%s","signer":"%s","kind":"%s","of":%s,"digest":"%s"'
_BATCH_RECORDS = 2000
_BATCH_BYTES = 2**21
# A smaller commit is signed sooner than the faster signer would load.
_BULK_RECORDS = 10_000


class _Batch(NamedTuple):
    headers: list[bytes]
    ids: list[bytes]
    # What follows each leaf.
    rests: list[bytes]
    kinds: Counter[bytes]
    parents: set[int | None]


def _sign_all(key: SigningKey, ids: list[bytes], in_bulk: bool) -> list[bytes]:
    sign: Callable[[bytes], bytes] = key.sign
    if in_bulk:
        from ledger._store.bulk_signing import bulk_signer

        sign = bulk_signer(key)
    return [b2a_base64(sign(SIGNATURE_DOMAIN + own_id), newline=False) for own_id in ids]


class Appender:
    """Adds records after `tip`. They count only once `commit` has returned."""

    def __init__(self, folder: Path, key: SigningKey, tip: Tip, pool: Workers) -> None:
        self.folder = folder
        self.tip = tip
        self.size = self.sealed = tip.tree.size
        self.recovery: Recovery | None = None
        self._key = key
        self._signer = key.verifier.id.hex().encode()
        self._record_id = hasher(HEADER_DOMAIN)
        self._pool = pool
        self._sealed_end = tip.end
        self._last_id = tip.last_id
        self._batch = _Batch([], [], [], Counter(), set())
        self._batch_bytes = 0
        self._signing: deque[tuple[_Batch, Future[list[bytes]]]] = deque()
        self._touched: list[int] = []

    def append(self, record: Draft, of: int | None = None) -> int:
        """Add a record that derives from record `of`, and return its number."""
        self._extend([record], [of])
        return self.size - 1

    def _extend(self, records: Sequence[Draft], parents: Sequence[int | None]) -> None:
        headers, ids, rests, kinds, all_parents = self._batch
        kinds.update(map(itemgetter(0), records))
        all_parents.update(parents)
        time, signer = record_time().encode(), self._signer
        for (kind, digest, rest), of in zip(records, parents, strict=True):
            parent = b"null" if of is None else b"%d" % of
            header = _HEADER % (
                self.size,
                self._last_id,
                time,
                signer,
                kind,
                parent,
                digest,
            )
            self._last_id = self._record_id(header)
            headers.append(header)
            ids.append(self._last_id)
            rests.append(rest)
            self._batch_bytes += len(rest)
            self.size += 1
        if len(ids) >= _BATCH_RECORDS or self._batch_bytes >= _BATCH_BYTES:
            self._flush(keep=self._pool.window)

    def extend_run(self, run: int, records: Sequence[Draft], distances: Sequence[int]) -> None:
        """Each derives from the record so far before it, or with 0, from `run`."""
        placed = enumerate(distances, self.size)
        self._extend(records, [seq - distance if distance else run for seq, distance in placed])

    def _flush(self, keep: int) -> None:
        if ids := self._batch.ids:
            in_bulk = self.size - self.sealed > _BULK_RECORDS
            signatures = self._pool.submit(_sign_all, self._key, ids, in_bulk)
            self._signing.append((self._batch, signatures))
            self._batch, self._batch_bytes = _Batch([], [], [], Counter(), set()), 0
        while len(self._signing) > keep:
            batch, signatures = self._signing.popleft()
            self._write(batch, signatures.result())

    def _write(self, batch: _Batch, signatures: list[bytes]) -> None:
        signed = zip(batch.headers, signatures, strict=True)
        leaves = [b"".join((header, b',"sig":"', signature, b'"')) for header, signature in signed]
        lines = list(map(bytes.__add__, leaves, batch.rests))
        (segment, offset), done = self.tip.end, 0
        while True:
            ends = list(accumulate(map(len, lines[done:]), initial=offset))
            # A segment takes at least one line.
            fitting = max(bisect_right(ends, MAX_SEGMENT_BYTES) - 1, not offset)
            if fitting:
                self._add_to(segment, data := b"".join(lines[done : done + fitting]))
            done += fitting
            if done == len(lines):
                break
            segment, offset = self.tip.tree.size + done, 0
        last_at = Position(segment, ends[-2])
        start, prev = self.tip.tree.size, self.tip.last_id
        tree = self.tip.advance(leaf_hashes(leaves), batch.ids[-1], last_at, len(lines[-1]))
        if fitting == len(lines):
            parents = [seq for seq in batch.parents if seq is not None and seq < start]
            written = remembered.Stretch(
                segment=segment,
                offset=offset,
                length=len(data),
                digest=blake3(data).digest(),
                start=start,
                stop=self.tip.tree.size,
                prev=prev,
                last_id=self.tip.last_id,
                tree=tree,
                kinds=dict(batch.kinds),
                parents=parents,
            )
            remembered.remember(self._key.verifier, [written] if start else [])

    def _add_to(self, segment: int, lines: bytes) -> None:
        if segment not in self._touched:
            # Else a power cut could keep a new segment and lose the end of the one before.
            self._sync_last()
            self._touched.append(segment)
        with (self.folder / segment_name(segment)).open("ab") as file:
            file.write(lines)

    def _sync_last(self) -> None:
        for first in self._touched[-1:]:
            with (self.folder / segment_name(first)).open("ab") as file:
                sync_file(file.fileno())
            if first != self._sealed_end.segment or self.sealed == 0:
                sync_folder(self.folder / "records")

    def commit(self, remember: bool = True) -> None:
        """Make all appended records durable, and seal them. The caller holds both locks."""
        if self.size == self.sealed:
            return
        self._flush(keep=0)
        self._sync_last()
        head = self._key.seal(self.size, self.tip.tree.root())
        # From here the checkpoint may be out, so the records it seals must never be taken back.
        written, self._touched = self._touched, []
        try:
            replace_file(self.folder / "checkpoint", head.note)
        except BaseException:
            if read_note(self.folder / "checkpoint") != head.note:
                self._touched = written
            raise
        self.sealed, self._sealed_end = self.size, self.tip.end
        save_tip(self.folder, self.tip)
        try:
            if remember:
                pinning.remember(self._key.verifier, head)
        except OSError as error:
            # The commit stands, so it must not be reported as failed.
            warnings.warn(
                f"Committed, but the checkpoint was not remembered: {error}", stacklevel=1
            )

    def roll_back(self) -> None:
        """Remove what was written since the last commit. If that fails, recovery will seal it."""
        with suppress(OSError):
            for first in reversed(self._touched):
                kept = self._sealed_end.offset if first == self._sealed_end.segment else 0
                cut_file(self.folder / segment_name(first), kept)


@contextmanager
def both_locks(folder: Path, key: SigningKey) -> Iterator[None]:
    with locked(folder / ".lock", str(folder)), pinning.lock_memory(key.verifier):
        yield


@contextmanager
def transaction(folder: Path, key: SigningKey, pool: Workers | None = None) -> Iterator[Appender]:
    """Lock the ledger, recover it if need be, and commit all that the block appends, or nothing."""
    with both_locks(folder, key):
        seen = home.largest_seen(key.verifier)
        original.require_original(folder, key.verifier, seen)
        with extending(folder, key, seen, pool) as appender:
            yield appender


@contextmanager
def extending(
    folder: Path,
    key: SigningKey,
    seen: Checkpoint | None,
    pool: Workers | None = None,
    *,
    seal_tail: bool = True,
) -> Iterator[Appender]:
    """A transaction under locks already held. From here on, `folder` is the original.

    Without `seal_tail`, a recovered tail is committed only together with what the block appends.
    """
    head = read_head(folder, key)
    segments, _ = list_segments(folder)
    tip = find_tip(folder, segments, key.verifier, head, seen)
    recovery = recover_tail(folder, segments, key.verifier, tip, seen)
    original.note_original(folder, key.verifier)
    appender = Appender(folder, key, tip, pool or Workers())
    try:
        if recovery:
            appender.recovery = recovery
            appender.append(draft(recovery))
        if seal_tail:
            appender.commit()
        yield appender
        appender.commit()
    except BaseException:
        appender.roll_back()
        raise


def read_head(folder: Path, key: SigningKey) -> Checkpoint:
    note = read_note(folder / "checkpoint")
    if note is None:
        raise cannot_write(folder, "its checkpoint is missing")
    try:
        head = Checkpoint.parse(note)
    except ValueError:
        cause = "its line ends were changed" if b"\r\n" in note else "its checkpoint is damaged"
        raise cannot_write(folder, cause) from None
    if not head.signed_by(key.verifier):
        raise cannot_write(folder, "its checkpoint is not signed by its key")
    return head
