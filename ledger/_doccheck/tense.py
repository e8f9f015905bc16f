"""Finds the pages and sections that speak of another time than the present code's."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace

from ledger._doccheck.findings import Place
from ledger._doccheck.pages import Page

_ALWAYS = (
    r"change[-_ ]?log|release[-_ ]?notes|what.?s[-_ ]new|roadmap|\bto-?dos?\b|deprecat|\bplanned\b"
    r"|proposals?\b|breaking[-_ ]changes|future[-_ ](?:work|plans?|\w+ments|features|directions)"
    r"|(?:migrati\w+|upgrad\w+)[-_ ](?:guide|from|to)\b"
)
_TITLE = re.compile(
    rf"{_ALWAYS}|^\W*(?:version |v)?\d+\.\d+\.\d+|^(?:version |v)\d+\.\d+|^unreleased|^legacy\b"
    r"|\bversion <|\(future\b",
    re.IGNORECASE,
)
_FILE = re.compile(
    rf"{_ALWAYS}|(?:^|/)(?:blog|_?posts|adrs?|rfcs?|plans?|archived?|legacy|versioned_docs"
    r"|migrat(?:ion|ing)|upgrad(?:es?|ing)"
    r"|specs?|prds?|old|generated|_autosummary"
    r"|releases|design(?:[-_]\w+)?|dev-docs|news(?:fragments)?|changes)/"
    r"|(?:^|[/_-])(?:plan|design|adrs?|spec(?:_v\d+)?|delta|prd|migration|migrating|migrate)"
    r"\.\w+$"
    r"|(?:^|[/_-])(?:(?:phase|sprint|milestone)[-_]?\d|user[-_]stories|backlog)"
    r"|(?:^|[/_-])(?:vs|comparisons|migrate_to|coming[-_]from)[/_.-]|(?:^|/)(?-i:PR|SPEC|RFC)[-_]"
    r"|(?-i:_(?:SUMMARY|COMPLETED?|REPORT))\."
    r"|(?:^|/)(?:upgrad(?:e|ing)|(?-i:HISTORY|CHANGES|NEWS|NOTES))\.|(?:^|/)(?:v_?)?\d+\.\d+[\w.]*$|20\d\d-\d\d-\d\d",
    re.IGNORECASE,
)
# These name a feature as often as a record of releases.
_PERHAPS = re.compile(
    r"\b(?:history|changes|news|releases|updates|migrat\w+|upgrad\w+)\b", re.IGNORECASE
)
_DATED = re.compile(
    r"^[^\w\n]{0,12}(?:\w+ ){0,2}\W?(?:v\d+\.\d|\d+\.\d+\.\d"
    r"|\d+\.\d+ *(?:$|[(:])|20\d\d[-/.]\d|\d\d?/20\d\d)"
    r"|\b(?:from|in|since|before|to) (?:version \d|v\d|\d+\.[\dx]+\b)",
    re.MULTILINE | re.IGNORECASE,
)
_OF_A_PLAN = re.compile(
    r"acceptance criteria|non-goals|open questions|out of scope|\brisks\b|\bphase 1\b|\bproposed\b"
    r"|implementation (?:plan|steps)|success criteria|alternatives considered|^goal$|\brollout\b",
    re.IGNORECASE,
)
_STUB = re.compile(r"\.\. rubric:: [\w ]+\s++\.\. autosummary::")
_UNFINISHED = re.compile(
    r"^\W*status\W+(?:draft|propos|plan|in progress|superseded|accepted)"
    r"|\b(?:docs|documentation|page|guide)\b[^.\n]{0,30}"
    r"\b(?:(?:old|older|previous|earlier) (?:version|release)"
    r"|is (?:outdated|out of date|obsolete))",
    re.MULTILINE | re.IGNORECASE,
)


def release_other_times(page: Page, text: str) -> bool:
    """Makes such statements not binding. True if that is the whole page."""
    lines = re.sub(r"(?ms)^ *```.*?^ *```", lambda code: "\n" * code[0].count("\n"), text).split(
        "\n"
    )
    is_whole = bool(_FILE.search(page.file)) or bool(
        _PERHAPS.search(page.file.replace("_", " ")) and _DATED.search("\n".join(lines))
    )
    # Sphinx writes such a page for each object, and writes it again at the next build.
    is_whole |= posixpath.basename(page.file).count(".") > 1 and bool(_STUB.search(text))
    is_whole |= bool(_UNFINISHED.search("\n".join(lines[:15])))
    is_whole |= (
        len({found[0].lower() for found in map(_OF_A_PLAN.search, page.titles) if found}) > 1
    )
    released = set(range(len(lines) + 2) if is_whole else ())
    for index, (start, level, title) in enumerate(page.sections):
        if start not in released and (_TITLE.search(title) or _PERHAPS.search(title)):
            later = (page.sections[at] for at in range(index + 1, len(page.sections)))
            # "# News" may stand above the page's other sections.
            is_top = level == 1 and not _TITLE.search(title)
            ends = (
                line
                for line, other, own in later
                if other <= level or (is_top and other == 2 and not re.search(r"\d", own))
            )
            end = next(ends, len(lines) + 1)
            is_name = bool(re.fullmatch(r"`.*`|\S*[a-z][_.][a-z]\S*", title))
            is_past = _TITLE.search(title) or _DATED.search("\n".join(lines[start - 1 : end - 1]))
            if is_past and not is_name:
                released.update(range(start, end))
    links = page.links
    release(page, released.__contains__)
    # A link in a section of a present page should work, whatever time it speaks of.
    page.links = page.links if is_whole else links
    return is_whole


def release(page: Page, is_released: Callable[[int], bool]) -> None:
    """Makes the statements on those lines not binding."""

    def placed(place: Place) -> Place:
        return replace(place, binding=False) if is_released(place.line) else place

    for passage in page.passages:
        passage.place = placed(passage.place)
    for block in page.blocks:
        block.place = placed(block.place)
    page.links = [(placed(place), target) for place, target in page.links]
    page.targets = [(placed(place), kind, target) for place, kind, target in page.targets]
