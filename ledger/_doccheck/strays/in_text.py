"""The names that the project had when a page gave them, however the page marks them."""

import re
from collections.abc import Collection, Iterator

from ledger._doccheck.findings import Place
from ledger._doccheck.pages import Page
from ledger._doccheck.strays.former import Former
from ledger._doccheck.strays.mentions import InProse, Mention, is_compound, kind_of

# Addresses and paths are matched only to be passed over.
_TOKEN = re.compile(
    r"\b\w+://\S*|(?<![\w-])(?:/?[\w-]++\.[a-z]{2,4}\b(?!\()|(?<!`)/\w+|(-{0,2}\w+(?:-\w+)*))"
)
_DECLARING = ("program", "defined", "field")


def in_text(page: Page, former: Former, given: Collection[str]) -> Iterator[Mention]:
    """`given` are the names that are found on the page in other ways."""

    def names(text: str, place: Place) -> Iterator[tuple[re.Match[str], Place]]:
        line = counted = 0
        for found in _TOKEN.finditer(text):
            name, (start, end) = found[1] or "", found.span()
            is_marked = text[start - 1 : start] in "`/" and text[end : end + 1] == "`"
            if name not in given and (is_compound(name.lstrip("-")) or (is_marked and name[3:])):
                line, counted = line + text.count("\n", counted, found.start()), found.start()
                once = former.of(name, kind_of(name), place.below(line))
                # A string such as "utf-8" is no name of the project's.
                ways = _DECLARING if "-" in name[1:] and name[0] != "-" else (*_DECLARING, "quoted")
                if once and once.way in ways:
                    yield found, place.below(line)

    for passage in page.passages:
        for found, place in names(passage.text, passage.place):
            where = (id(passage), id(passage), passage.headings)
            prose, signs = InProse(passage, *found.span()), {"anywhere", "prose"}
            yield Mention(found[1], kind_of(found[1]), place, signs, *where, prose=prose)
    for block in page.blocks:
        for found, place in names(block.text, block.place):
            where = (id(block), id(block), block.headings)
            yield Mention(found[1], kind_of(found[1]), place, {"anywhere"}, *where)
