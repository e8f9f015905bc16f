"""The text of chosen attempts, one at a time, out of verified records."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from ledger._model.bodies import Prompt, Response
from ledger._model.entries import Entry, entries_of
from ledger._model.problems import Problem
from ledger._reading.amendments import amendments_of
from ledger._scoring.assemble import Assembler, CallRecords
from ledger._scoring.attempts import Attempt
from ledger._scoring.calls import Call, Rules
from ledger._scoring.scored_run import ScoredRun, TakeCall
from ledger._store.verified import VerifiedLedger
from ledger._util.arguments import Progress


def hand_over_calls(
    records: VerifiedLedger,
    progress: Progress,
    rules: dict[int, Rules],
    chosen: Iterable[tuple[ScoredRun, Attempt]],
    take: TakeCall,
) -> None:
    # By the number of its prompt. A run and its correction share their records.
    waiting: dict[int, list[tuple[ScoredRun, Attempt]]] = {}
    for run, attempt in chosen:
        waiting.setdefault(attempt.first, []).append((run, attempt))

    def hand_over(found: CallRecords | Problem | Entry) -> None:
        if isinstance(found, CallRecords) and found.response is not None:
            call = Call(found.prompt, found.response, found.evidence)
            for run, attempt in waiting.pop(found.entries[0].seq):
                take(run, attempt, _blank(attempt) if attempt.withheld else _as_keyed(run, call))

    assembler = Assembler(rules, hand_over)
    # The prompt of each call that has begun, by the call's last record.
    begun: dict[int, int] = {}

    def entries() -> Iterator[Entry]:
        firsts, done, total = sorted(waiting), 0, records.size_in_bytes
        for extent in records.extents:
            seqs = extent.seqs
            if begun or bisect_left(firsts, seqs.start) < bisect_left(firsts, seqs.stop):
                yield from entries_of(extent.read(), seqs)
            progress("Reading", done := done + extent.length, total)

    for entry in entries() if waiting else ():
        if wanted := waiting.get(entry.seq):
            begun[wanted[0][1].last] = entry.seq
        elif not assembler.awaits(entry):
            continue
        assembler.feed(entry)
        # A call that never got all its verdicts ends here too.
        if (prompt := begun.pop(entry.seq, None)) in assembler.pending:
            assembler.finish(assembler.pending[prompt])
    assert not waiting, "an attempt was scored from records that do not hold it"


def _as_keyed(run: ScoredRun, call: Call) -> Call:
    if not run.summary.corrects:
        return call
    return Call(amendments_of(run).applied_to(call.prompt), call.response, call.evidence)


def _blank(attempt: Attempt) -> Call:
    return Call(Prompt(attempt.item, attempt.repeat, None, None, tags=attempt.tags), Response(None))
