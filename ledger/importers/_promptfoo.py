"""promptfoo."""

from ledger.importers._format import Format

FORMAT = Format("promptfoo", lambda found: False, lambda *_: iter(()), frozenset())
