"""Results that the auditor saved from replays, as part of a replication."""

import base64
from pathlib import Path

from ledger._audit.replays import Replay
from ledger._model.entries import read_object
from ledger._model.problems import Problem
from ledger._sharing.files import read_limited
from ledger._store.proofs import Tree
from ledger._store.verified import VerifiedLedger
from ledger._util.arguments import Paths, paths_of
from ledger._util.errors import LedgerError, explained

# They must leave an attestation room for the rest.
_MOST_BYTES = 100_000


def read_replays(files: Paths) -> dict[Path, Replay]:
    replays, size = {}, 0
    for path in dict.fromkeys(paths_of(files)):
        size += len(data := read_limited(path, 1 << 20))
        with explained("unreadable-input", f"{path}: it is not from `spot-check --save`"):
            replays[path] = read_object(data, Replay)
    if size > _MOST_BYTES:
        raise LedgerError("bad-option", f"The replays are together over {_MOST_BYTES:,} bytes.")
    return replays


def problems_of(replays: dict[Path, Replay], records: VerifiedLedger) -> list[Problem]:
    """The ledger may have grown since a replay, whose runs say what it covers."""
    tree, problems = Tree(records), []
    for path, replay in replays.items():
        origin, size, root, *_ = *replay.checkpoint.split("\n"), "", ""
        is_sealed = size.isascii() and size.isdigit() and 0 < int(size[:13]) <= records.head.size
        own = base64.b64encode(tree.root(int(size))).decode() if is_sealed else None
        if (origin, root) != (records.head.origin, own):
            message = f"{path} is the replay of another ledger, or of records that this one lacks."
            raise LedgerError("bad-option", message)
        if replay.result == "failed":
            problems.append(Problem("replay-not-passed", "error", f"The replay in {path} failed."))
        elif replay.result != "passed":
            message = f"The replay in {path} was not confirmed."
            problems.append(Problem("replay-not-passed", "unchecked", message))
    return problems
