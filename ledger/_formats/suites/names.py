"""The shipped suites, by what a run says of them. A suite that changes gains a version."""

import unicodedata
from typing import NamedTuple

from ledger._model.bodies import Run


class Digests(NamedTuple):
    # The one that a run states, and that of the prompts that it must then have.
    suite: str
    items: str


# The versions of each, from 1 on.
SHIPPED_SUITES = {
    "escalation": (
        Digests(
            "2576e8089a1ef035d611378df4377c982f288c81c0e337456d95de37fbb59803",
            "18046cb2d6b5c8dae484a11dd184c503f2cff9349dd68e9e742e52a40d21ba2d",
        ),
        Digests(
            "5433f0bc09c272d30df81bc92064473cd39471fd80487c3c48d71813c8d8d8ba",
            "748bfe1f150bafae98b4e012a141c35277715a4371a3558a378540af22976582",
        ),
    ),
    "evidence-flip": (
        Digests(
            "2cc9f55a3ee05aac94d44a6aaba485bcad1b4f7204b225f15b29c9aa369c87f5",
            "5394654fcb99f489868ca6ddd3ef6c8ca6efd5f38266090f7150cdfc0768c57b",
        ),
        Digests(
            "e8c4ad3b52abd0763eb9d4ccc1df142973671faf8475cbfc00519e663c566c93",
            "6559c815ecadc3b729609dd082c1008d01144c4ec5c5c134c720b14f1e4dddc2",
        ),
    ),
}


def has_name(run: Run, name: str) -> bool:
    """In any case and with any punctuation, as a reader would take it."""
    return _plain(run.task) == _plain(name)


def has_digest(run: Run, *digests: str) -> bool:
    return run.suite is not None and _plain(run.suite.sha256) in digests


def shipped_suites_of(run: Run) -> list[str]:
    return [name for name in SHIPPED_SUITES if has_name(run, name) or versions_stated(run, name)]


def versions_stated(run: Run, name: str) -> list[Digests]:
    return [own for own in SHIPPED_SUITES[name] if has_digest(run, own.suite)]


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))
