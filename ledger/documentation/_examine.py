"""Every check of a project's docs."""

from pathlib import Path

from ledger._examination import Examination
from ledger.documentation._settings import DocsSettings


def examine_docs(project: Path, settings: DocsSettings, execute: bool) -> list[Examination]:
    raise NotImplementedError
