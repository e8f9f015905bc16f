"""The `[docs]` table of an audit's settings."""

from typing import Annotated

import msgspec


class DocsSettings(msgspec.Struct, forbid_unknown_fields=True):
    # Patterns as in .gitignore. `include` replaces the usual choice of pages.
    include: list[str] = []
    exclude: list[str] = []
    # The file of accepted findings, relative to the project.
    baseline: str | None = None
    # The command that starts pytest; the named tests are added to it.
    pytest: list[str] = []
    # For the examples of one page, and for the named tests of one file.
    seconds: Annotated[float, msgspec.Meta(gt=0, le=86400)] = 300
