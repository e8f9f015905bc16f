"""Know a whole run of a shipped suite by one digest, without the code that reads suites."""

from collections.abc import Iterable, Sequence

from blake3 import blake3

from ledger._formats.suites.names import shipped_suites_of, versions_stated
from ledger._model.bodies import Prompt
from ledger._model.entries import decode_as
from ledger._model.values import encode_sorted
from ledger._scoring.scored_run import ScoredRun
from ledger._store.verified import VerifiedLedger


def item_digest(prompt: Prompt) -> bytes:
    asked = (prompt.item, prompt.input, prompt.messages, prompt.choices, prompt.tags)
    return blake3(encode_sorted((asked, prompt.expected, prompt.accepted))).digest()


def items_digest(items: Iterable[bytes]) -> str:
    return blake3(b"".join(sorted(items))).hexdigest()


def are_as_shipped(records: VerifiedLedger, runs: Sequence[ScoredRun]) -> bool:
    """Whether each run that claims a shipped suite has just its items. If so, they are marked."""
    claims = [(run, names) for run in runs if (names := shipped_suites_of(run.tally.run))]
    if any(run.summary.corrects for run, _ in claims):
        return False  # a correction may change items without a prompt
    first = [(run, names) for run, names in claims if run.scores]
    asked: dict[int | None, set[bytes]] = {run.tally.seq: set() for run, _ in first}
    for line in records.lines_of(b"prompt", min(filter(None, asked))) if asked else ():
        if line.of in asked:
            try:
                asked[line.of].add(item_digest(decode_as(line.body, Prompt)))
            except ValueError:
                return False
    for run, names in first:
        own = asked[run.tally.seq]
        due = [[one.items for one in versions_stated(run.tally.run, name)] for name in names]
        if due != [[items_digest(own)]] or len(own) != sum(1 for _ in run.tally.items()):
            return False
    for run, names in first:
        run.summary.suites = names
    return True
