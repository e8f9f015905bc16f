"""How many of the names that stand near a stray, or are given as it is, the project has."""

import posixpath
from collections import defaultdict
from collections.abc import Hashable

from ledger._doccheck.likeness import stems
from ledger._doccheck.strays.mentions import Mention, is_compound

# The ways of giving a name, each of which a project's docs may keep for its own.
_USES = {
    *("called", "member", "keyword", "key", "setting", "undefined", "override", "imported"),
    *("entry", "heading", "role", "of_own", "run", "environment", "comment", "unmarked"),
    *("program",),
}
# In these, a plain word that the project also has may be there by chance.
_WIDE = {"section", "page", "kind", "page_kind", "first_word", "last_word"}


def _keys(mention: Mention) -> dict[str, Hashable]:
    file, kind, words = mention.place.file, mention.kind, stems(mention.name)
    use, compound = (kind, *sorted(mention.signs & _USES)), is_compound(mention.name)
    owner = posixpath.dirname(mention.name) if kind == "file" else mention.owner
    if kind == "variable" and not owner:
        owner = mention.name.partition("_")[0]
    return {
        "statement": (file, mention.statement),
        "series": (file, mention.series, kind),
        "section": (file, mention.headings),
        "section_use": (file, mention.headings, use),
        "page": file,
        "page_kind": (file, kind),
        "page_use": (file, use),
        "page_owner": (file, kind, mention.owner or mention.name),
        "kind": kind,
        "use": (use, compound),
        "style": (kind, mention.name[0].isupper(), compound, "prose" in mention.signs),
        "owner": (kind, owner or (file, mention.name)),
        "first_word": (kind, *words[:1]),
        "last_word": (kind, *words[-1:]),
    }


class Scopes:
    def __init__(self) -> None:
        self._names: dict[tuple[str, Hashable, bool], set[str]] = defaultdict(set)
        # The project's names in each series, and how many of them stand before each stray.
        self._lined: dict[Hashable, list[str]] = defaultdict(list)
        self._places: dict[int, int] = {}

    def place(self, stray: Mention) -> None:
        self._places[id(stray)] = len(self._lined[_keys(stray)["series"]])

    def add(self, mention: Mention, *, is_own: bool) -> None:
        keys = _keys(mention)
        self._lined[keys["series"]] += [mention.name] * is_own
        is_word = mention.kind in ("name", "command") and not is_compound(mention.name)
        for scope, key in keys.items():
            if not (is_word and scope in _WIDE):
                self._names[scope, key, is_own].add(mention.name)

    def own(self, mention: Mention) -> dict[str, set[str]]:
        return {scope: self._names[scope, key, True] for scope, key in _keys(mention).items()}

    def beside(self, stray: Mention) -> tuple[str, str]:
        """The project's names before and after it in its list or block."""
        lined, at = self._lined[_keys(stray)["series"]], self._places[id(stray)]
        return "".join(lined[max(0, at - 1) : at]), "".join(lined[at : at + 1])

    def counts(self, mention: Mention) -> dict[str, int]:
        """Of the other names in each scope."""
        return {
            f"{scope}_{standing}": len(names) - (mention.name in names)
            for scope, key in _keys(mention).items()
            for standing in ("own", "stray")
            for names in [self._names[scope, key, standing == "own"]]
        }
