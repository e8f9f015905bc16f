from support import recompute, row, write_table

import ledger
from ledger._model.entries import entries_of
from ledger._reading.runs_ahead import RunsAhead
from ledger._scoring.attempts import Attempt
from ledger._store.verified import VerifiedLedger
from ledger._store.verify import Scrutiny


def test_a_worker_finishes_the_calls_of_runs_that_nobody_has_scored_yet(book, monkeypatch):
    monkeypatch.setattr("ledger._store.segments.STRETCH_BYTES", 2**15)
    rows = [row("a", "ab"[n % 2], id=n % 50, model=f"m{n // 50}") for n in range(150)]
    ledger.import_logs(book, write_table(rows))
    extents, ahead = VerifiedLedger.open(book.path, Scrutiny())[1].extents, RunsAhead(1)
    events = [
        event for own in extents for event in ahead.rederiver(own)(entries_of(own.read(), own.seqs))
    ]
    # Only a call that lies across two stretches is handed back.
    assert 6 < len(extents) < 15
    assert sum(isinstance(event, Attempt) for event in events) > 150 - len(extents)
    assert recompute(book, jobs=2) == recompute(book)
