"""Hold a ledger to its earlier checkpoints: those the verifier kept, and its witnesses' word."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ledger._core.checkpoint import Checkpoint
from ledger._core.keys import COSIGNER, VerifierKey
from ledger._model.problems import Problem
from ledger._store import segments
from ledger._store.given_keys import read_keys
from ledger._store.segments import WITNESSED
from ledger._store.signing import cosigned_message, record_time
from ledger._store.verification import Verification, Witness, Witnesses
from ledger._util.arguments import Paths, paths_of
from ledger._util.errors import LedgerError, explained
from ledger._util.words import count

_NOTE = re.compile(r"([1-9][0-9]{0,11})\.checkpoint")
_END_OF_9999 = 253_402_300_799


class WitnessCheck:
    """Read before the ledger is judged, since the ledger must extend all that is vouched for."""

    def __init__(self, since: Paths, asked: Witnesses) -> None:
        self._kept = list(map(read_checkpoint, paths_of(since)))
        keys = [] if asked.cosigners is None else read_keys(asked.cosigners, cosigners=True)
        # One key under two names is one witness.
        self._cosigners = list({key.public: key for key in keys}.values())
        self._quorum = len(self._cosigners) if asked.quorum is None else asked.quorum
        if asked.quorum is not None and not 1 <= asked.quorum <= len(self._cosigners):
            named = count(len(self._cosigners), "different cosigner")
            raise LedgerError("bad-option", f"A quorum of {asked.quorum} cannot be had of {named}.")
        self._roots = []
        if paths := paths_of(asked.timestamp_roots):
            from ledger._store.timestamps import read_roots

            self._roots = read_roots(paths)
        self._heard: list[tuple[Witness, bytes]] = []
        self._problems: list[Problem] = []
        self._refused: list[Problem] = []

    def hear(self, folder: Path) -> Iterator[Checkpoint]:
        """The checkpoints that the verifier kept, and those that are vouched for."""
        yield from self._kept
        for name, checkpoint in self._notes(folder) if self._cosigners or self._roots else ():
            heard = [
                *self._cosignatures(name, checkpoint),
                *self._timestamps(folder, name, checkpoint),
            ]
            self._heard += heard
            if heard:
                yield checkpoint

    def _notes(self, folder: Path) -> Iterator[tuple[str, Checkpoint]]:
        for path in sorted(folder.glob(f"{WITNESSED}/[!.]*.checkpoint")):
            name = f"{WITNESSED}/{path.name}"
            try:
                checkpoint = Checkpoint.parse(segments.read_note(path) or b"")
                if not (size := _NOTE.fullmatch(path.name)) or int(size[1]) != checkpoint.size:
                    raise ValueError("it is not named after its size")
                yield name, checkpoint
            except ValueError as error:
                self._fail("bad-witness", f"{name} is damaged: {error}.", name)

    def _fail(self, code: str, message: str, file: str | None = None) -> None:
        self._problems.append(Problem(code, "error", message, file=file))

    def _cosignatures(self, name: str, head: Checkpoint) -> Iterator[tuple[Witness, bytes]]:
        for key in self._cosigners:
            for seconds in times_cosigned(head, key):
                if seconds is None:
                    self._fail(
                        "bad-witness", f"The cosignature of {key.origin} does not hold.", name
                    )
                else:
                    time = record_time(datetime(1970, 1, 1, tzinfo=UTC) + timedelta(0, seconds))
                    yield Witness("cosignature", key.origin, head.size, time), key.public

    def _timestamps(
        self, folder: Path, name: str, head: Checkpoint
    ) -> Iterator[tuple[Witness, bytes]]:
        for path in sorted(folder.glob(f"{WITNESSED}/{head.size}.*.tsr")) if self._roots else ():
            from ledger._store.timestamps import MAX_TOKEN_BYTES, stamped_at

            try:
                token = segments.read_start(path, MAX_TOKEN_BYTES) or b""
                time, authority = stamped_at(token, head.text, self._roots)
                yield Witness("timestamp", authority, head.size, record_time(time)), b""
            except ValueError as error:
                file = f"{WITNESSED}/{path.name}"
                message = f"{file} does not hold under the roots that you gave: {error}."
                self._refused.append(
                    Problem("timestamp-not-verified", "warning", message, file=file)
                )

    def conclude(self, result: Verification, key: VerifierKey | None) -> None:
        """Only what is said of a checkpoint that the ledger was found to extend counts."""
        if key and any(cosigner.public == key.public for cosigner in self._cosigners):
            raise LedgerError("bad-option", "The ledger's own key cannot be one of its cosigners.")
        failed = result.exit_code == 1
        heard = [] if failed else self._heard
        result.witnesses = sorted(
            (witness for witness, _ in heard), key=lambda word: (word.size, word.time)
        )
        # The largest size that each cosigner has seen.
        seen = {
            public: witness.size
            for witness, public in sorted(heard, key=lambda pair: pair[0].size)
            if public
        }
        if self._quorum and len(seen) >= self._quorum:
            result.cosigned_records = sorted(seen.values())[-self._quorum]
            if (rest := (result.records or 0) - result.cosigned_records) > 0:
                message = f"The last {count(rest, 'record')} came after what your cosigners saw."
                self._problems.append(Problem("not-cosigned", "unchecked", message))
        elif self._quorum and not failed:
            self._fail(
                "no-quorum",
                f"{len(seen)} of your cosigners signed a checkpoint, and {self._quorum} must have.",
            )
        if (
            self._roots
            and not failed
            and not any(witness.kind == "timestamp" for witness in result.witnesses)
        ):
            self._fail(
                "no-timestamp", "No checkpoint has a timestamp that holds under the roots you gave."
            )
        result.problems += self._problems + self._refused


def read_checkpoint(path: Path) -> Checkpoint:
    note = segments.read_note(path / "checkpoint" if path.is_dir() else path)
    if note is None:
        raise LedgerError("bad-earlier-checkpoint", f"There is no checkpoint file at {path}.")
    with explained("bad-earlier-checkpoint", f"{path} is not a checkpoint"):
        # The verifier's own copy may have been through an editor; its signature still decides.
        return Checkpoint.parse(
            note.decode("utf-8-sig").replace("\r\n", "\n").strip().encode() + b"\n"
        )


def times_cosigned(checkpoint: Checkpoint, key: VerifierKey) -> Iterator[int | None]:
    """For each line under this cosigner's name and id, its time; None if it does not hold."""
    cosigner = replace(key, kind=COSIGNER)
    for name, data in checkpoint.signatures:
        if (name, data[:4]) == (cosigner.origin, cosigner.id):
            seconds = int.from_bytes(data[4:12])
            signed = key.verifies(data[12:], cosigned_message(checkpoint, seconds))
            yield seconds if signed and seconds <= _END_OF_9999 else None
