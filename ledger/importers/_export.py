"""ledger export."""

from ledger.importers._format import Format

FORMAT = Format("ledger export", lambda found: False, lambda *_: iter(()), frozenset())
