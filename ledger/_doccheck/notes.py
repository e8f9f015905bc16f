"""Tells the pages that a project offers its readers now from its notes and its older docs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import unquote

from ledger._doccheck.pages import Page

_OF_DOCS = re.compile(
    r"(?:^|/)[^/]*(?:doc|site|guide|manual|tutorial|example|wiki|book|content|pages|usage|help)[^/]*/",
    re.IGNORECASE,
)
_VERSIONED = re.compile(r"(.*?/|)(?:(?:v|version-?|release-?)(\d[\d.x]*)|(\d+\.[\d.x]+))/")


def of_other_versions(pages: Sequence[Page]) -> set[Page]:
    """In a version's folder, unless it is the highest and holds more than the docs around it."""
    folders: dict[str, dict[tuple[int, ...], list[Page]]] = defaultdict(lambda: defaultdict(list))
    for page in pages:
        if found := _VERSIONED.match(page.file):
            numbers = re.findall(r"\d{1,9}", found[2] or found[3])
            folders[found[1]][tuple(map(int, numbers))].append(page)
    versioned = {page for own in folders.values() for held in own.values() for page in held}
    others = set(versioned)
    for parent, versions in folders.items():
        top = "".join(parent.partition("/")[:2])
        around = sum(page.file.startswith(top) and page not in versioned for page in pages)
        if len(newest := versions[max(versions)]) > around:
            others.difference_update(newest)
    return others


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
        and not re.search(
            r"(?i)(?:readme|/contributing|/security|/support|/usage)[^/]*$", page.file
        )
    }
