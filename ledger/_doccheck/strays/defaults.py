"""Finds the stated defaults that the code does not have, each with the signs that it should."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from ledger._doccheck.git_history import Version
from ledger._doccheck.pages import Page
from ledger._doccheck.statements import Stated, is_conditional, matches
from ledger._doccheck.strays.changed_values import ChangedValues
from ledger._doccheck.strays.claims import Claim, claims
from ledger._doccheck.strays.declared import Declared
from ledger._doccheck.strays.mentions import Mention, Stray, is_compound, signs_if
from ledger._doccheck.values import UNKNOWN
from ledger._util.words import excerpt

_MAX_CLAIMS = 5000
_CONDITION = re.compile(r"(?i)\b(?:if|when|unless)\b(?![^,.]{0,20}\b(?:not?|omitted|unset)\b)")


@dataclass
class _Judged:
    claim: Claim
    # None if no name near it has a value to compare with.
    holds: bool | None = None
    name: str = ""
    found_as: str = ""
    actual: object = None
    # An earlier version that has the stated value.
    version: Version | None = None


class DefaultSurvey:
    def __init__(
        self,
        declared: Declared,
        changed: ChangedValues,
        others: Collection[str],
        pages: Sequence[Page],
    ) -> None:
        """`others` are the names of other programs and packages, in lower case."""
        self._declared, self._changed, self._others = declared, changed, others
        found = (claim for page in pages for claim in claims(page))
        self._judged = [
            self._judge(own) if at < _MAX_CLAIMS else _Judged(own) for at, own in enumerate(found)
        ]

    def _judge(self, claim: Claim) -> _Judged:
        for name, found_as in claim.subjects:
            values = self._declared.of(name)
            change = self._changed.of(name, claim.value, claim.place)
            if change and not (values and all(matches(claim.value, own) for own in values)):
                return _Judged(claim, False, name, found_as, change.new, change.version)
            if self._may_have(name, claim.value):
                return _Judged(claim, True)
            if differing := self._differing(name, claim.value):
                return _Judged(claim, False, name, found_as, differing[0])
        return _Judged(claim)

    def _may_have(self, name: str, value: Stated) -> bool:
        values = (*self._declared.of(name), *self._declared.possible(name))
        return any(matches(value, own) for own in values)

    def strays(self) -> Iterator[tuple[Stray, tuple[str, int, str]]]:
        """Each with its claim's key."""
        counts = Counter(
            (scope, key, own.holds)
            for own in self._judged
            for scope, key in _scopes(own.claim).items()
        )
        for own in self._judged:
            claim = own.claim
            if own.holds is False:
                signs = dict.fromkeys(self._signs(own), 1.0)
                for scope, key in _scopes(claim).items():
                    signs[f"{scope}_own"] = math.log2(1 + counts[scope, key, True]) / 2
                    signs[f"{scope}_stray"] = math.log2(counts[scope, key, False]) / 2
                name = f"{own.name} is given as {claim.value.text[:80]}"
                mention = Mention(name, "default", claim.place, claim.signs)
                stray = Stray(mention, claim.place, signs, excerpt(own.actual), own.version)
                yield stray, claim.key

    def others(self) -> Iterator[tuple[Claim, bool]]:
        """The defaults that are stated and are no strays, with whether each is known to hold."""
        return ((own.claim, bool(own.holds)) for own in self._judged if own.holds is not False)

    def _differing(self, name: str, stated: Stated) -> list[object]:
        values = self._declared.of(name)
        if values and all(own in (None, UNKNOWN) for own in values):
            values = self._declared.possible(name)
        # A sentence beside a name is its help.
        values = [own for own in values if not (isinstance(own, str) and own.count(" ") > 3)]
        return [value for value in values if matches(stated, value) is False]

    def _signs(self, own: _Judged) -> set[str]:
        claim, name, value, declared = own.claim, own.name, own.claim.value, self._declared
        values, actual = declared.of(name), own.actual
        different = len({repr(one) for one in values if one not in (None, UNKNOWN)})
        options = declared.options(name)
        text = value.text.strip("\"'")
        words = re.findall(r"[\w-]+", claim.sentence.lower())
        return {f"subject_{own.found_as}", *claim.signs} | signs_if(
            once_the_default=own.version,
            kept_elsewhere=self._may_have(name, value),
            subject_first=claim.subjects[0][0] == name,
            subject_compound=is_compound(name),
            subject_option=options,
            subject_variable=name.isupper(),
            only_possible=not different,
            one_possible=not different and len(self._differing(name, value)) == 1,
            one_value=different == 1,
            many_values=different > 2,
            may_be_none=None in values,
            may_be_computed=UNKNOWN in values,
            code_empty=not actual and not isinstance(actual, bool),
            truth=isinstance(actual, bool),
            switch=any(one.values == 0 for one in options),
            number=isinstance(actual, int | float) and not isinstance(actual, bool),
            value_marked=value.literal,
            value_is_words=" " in text or (not value.literal and text.isalpha()),
            value_in_sentence=str(actual).lower() in words,
            conditional=is_conditional(value),
            in_condition=_CONDITION.search(claim.sentence),
            other_agrees=any(self._may_have(other, value) for other, _ in claim.subjects),
            other_tool=any(word in self._others for word in words),
        )


def _scopes(claim: Claim) -> dict[str, object]:
    file = claim.place.file
    return {"series": (file, claim.series), "page": file, "kind": None}
