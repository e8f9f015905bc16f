"""Tells the pages that a project offers its readers from the working notes beside them."""

import posixpath
import re
from collections.abc import Sequence
from urllib.parse import unquote

from ledger._doccheck.pages import Page

_OF_DOCS = re.compile(
    r"(?:^|/)[^/]*(?:doc|site|guide|manual|tutorial|example|wiki|book|content|pages|usage|help)[^/]*/",
    re.IGNORECASE,
)


def working_notes(pages: Sequence[Page]) -> set[Page]:
    """Those outside the top folder and the docs, except READMEs and what the docs link to."""
    shown = {page for page in pages if "/" not in page.file or _OF_DOCS.search(page.file)}
    linked = {
        posixpath.normpath(posixpath.join(posixpath.dirname(page.file), address))
        for page in shown
        for _, target in page.links
        for address in [unquote(target[:2000]).partition("#")[0]]
    }
    return {
        page
        for page in set(pages) - shown
        if page.file not in linked
        and not re.search(r"(?i)/(?:readme|contributing|security|support|usage)[^/]*$", page.file)
    }
