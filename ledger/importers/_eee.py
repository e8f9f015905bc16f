"""Every Eval Ever."""

from ledger.importers._format import Format

FORMAT = Format("Every Eval Ever", lambda found: False, lambda *_: iter(()), frozenset())
