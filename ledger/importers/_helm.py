"""HELM."""

from ledger.importers._format import Format

FORMAT = Format("HELM", lambda found: False, lambda *_: iter(()), frozenset())
