"""Which of the project's names a stray most probably stands for, and the signs that it does."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from heapq import nsmallest

from ledger._doccheck.api import Api
from ledger._doccheck.commands import Option
from ledger._doccheck.function_source import parameters
from ledger._doccheck.likeness import Likeness, stems
from ledger._doccheck.programs import Programs
from ledger._doccheck.strays.mentions import Mention, signs_if
from ledger._doccheck.strays.vocabulary import Vocabulary

_MAX_FAMILIES = 10
_MAX_COMPARED = 8


@dataclass
class Surroundings:
    # For each scope around a stray, the project's names that the docs give there.
    own: Mapping[str, set[str]]
    # The members or parameters of what it seems to be used on.
    members: set[str]
    page_words: set[str]
    # The project's names before and after it in its list.
    beside: tuple[str, str]
    # What the code, and what the docs, have between the same words, and how often.
    echoes: tuple[Mapping[str, int], Mapping[str, int]]

    @cached_property
    def neighbours(self) -> list[str]:
        return nsmallest(30, self.own["statement"] | self.own["series"])


def _families(api: Api, programs: Programs, variables: Collection[str]) -> Iterator[Iterable[str]]:
    """Names that are declared side by side, in their order."""
    source = api.source
    yield variables
    yield programs.named
    for command in programs.commands:
        yield (flag for flag in command.flags if len(flag) > 2)
        yield command.commands
    for item in api.objects:
        if item.is_class or item.is_module:
            yield (name for name, own in item.members.items() if not own.is_alias)
    for function in source.functions:
        if not source.scope_of[function].module.is_sample:
            yield (own.arg for own, _ in parameters(function))
    folders = defaultdict(list)
    for path in source.files.paths:
        folders[posixpath.dirname(path), posixpath.splitext(path)[1]].append(
            posixpath.basename(path)
        )
    yield from folders.values()


def _content_words(text: str) -> set[str]:
    return {word[:6] for word in re.findall(r"[a-z]{4,}", text.lower())}


def _style(name: str) -> tuple[bool, ...]:
    return name.startswith("_"), name.lstrip("_")[:1].isupper(), name.isupper()


class Successors:
    def __init__(
        self, api: Api, programs: Programs, vocabulary: Vocabulary, documented: Collection[str]
    ) -> None:
        self._api, self._vocabulary, self._documented = api, vocabulary, documented
        self._helped: dict[str, set[Option]] = defaultdict(set)
        for option in (own for command in programs.commands for own in command.options):
            for word in _content_words(" ".join([option.help, *option.flags])):
                self._helped[word].add(option)
        self._is_program_left_out = any(name not in documented for name in programs.named)
        self._families: list[list[str]] = []
        # The share of each family that the docs name.
        self._shares: list[float] = []
        self._of_name: dict[str, list[int]] = defaultdict(list)
        for names in _families(api, programs, vocabulary.variables):
            if len(family := [own for own in dict.fromkeys(names) if not own.startswith("_")]) > 1:
                for name in family:
                    self._of_name[name].append(len(self._families))
                self._families.append(family)
                self._shares.append(sum(name in documented for name in family) / len(family))

    def of(self, mention: Mention, around: Surroundings) -> tuple[str | None, set[str]]:
        name, ending = mention.name, ""
        if mention.kind == "file":
            name, ending = posixpath.splitext(posixpath.basename(name.rstrip("/")))
        neighbours = around.neighbours
        shared = Counter(at for own in neighbours for at in self._of_name[own][:_MAX_FAMILIES])
        family = [at for at, held in shared.most_common(1) if held > 1]
        signs = signs_if(
            one_family=family and shared[family[0]] >= max(3, 0.6 * len(neighbours)),
            family_lacks_one=family and 0.6 <= self._shares[family[0]] < 1,
        )
        between, adjacent = self._between(around), self._adjacent(around)
        signs |= signs_if(
            in_gap=between,
            no_gap=between == [],
            program_left_out="program" in mention.signs and self._is_program_left_out,
        )
        if mention.kind == "option":
            signs |= self._described(mention.name, mention.text)
        likeness = self._vocabulary.likeness(mention.kind, ending)
        alike = dict(likeness.of(name))
        alike |= Likeness(around.members).of(name) if len(around.members) < 300 else {}
        alike = dict.fromkeys((own.removesuffix(ending) for own in between or ()), 1) | alike
        echoes = around.echoes
        echoed = {own for found in echoes for own in found if own != name and own in likeness}
        alike = dict.fromkeys(echoed, 1) | alike
        if mention.kind == "name":
            alike = {own: grade for own, grade in alike.items() if _style(own) == _style(name)}

        def rank(other: str) -> tuple[int, str]:
            whole = other + ending
            is_kin = not shared.keys().isdisjoint(self._of_name[whole])
            is_near = int(is_kin or other in around.members)
            is_near += (whole in (*adjacent, *(between or ()))) + min(
                2, sum(own.get(other, 0) for own in echoes)
            )
            is_telling = whole not in self._documented or whole in around.page_words
            return 2 * min(alike[other], 4) + 3 * is_near + 2 * is_telling, other

        letters = {
            other: SequenceMatcher(None, name[:80].lower(), other[:80].lower()).ratio()
            for other in sorted(alike, key=rank)[-_MAX_COMPARED:]
        }
        if not letters:
            return None, signs
        best = max(letters, key=lambda other: (rank(other)[0] + 8 * letters[other], other))
        for where, found in zip(("code", "docs"), echoes, strict=True):
            signs |= {
                f"echo_in_{where}_{least}" for least in (1, 2, 3) if found.get(best, 0) >= least
            }
        signs |= {f"alike_{least}" for least in range(1, alike[best] + 1)}
        signs |= {f"letters_{least}" for least in (50, 65, 80) if letters[best] >= least / 100}
        signs |= _spelling(name, best, likeness) | self._place(mention, best + ending, around)
        signs |= signs_if(
            like_kin=not shared.keys().isdisjoint(self._of_name[best + ending]),
            like_adjacent=best + ending in adjacent,
            like_in_gap=best + ending in (between or ()),
        )
        return best + ending if alike[best] > 1 and letters[best] >= 0.5 else None, signs

    def _between(self, around: Surroundings) -> list[str] | None:
        """The name or two that the code has between the stray's neighbours, and its list lacks."""
        before, after = around.beside
        for at in sorted(set(self._of_name[before]) & set(self._of_name[after]))[:_MAX_FAMILIES]:
            family = self._families[at]
            first, last = family.index(before), family.index(after)
            if 0 < last - first < 5:
                return [own for own in family[first:last] if own not in around.own["series"]]
        return None

    def _adjacent(self, around: Surroundings) -> set[str]:
        """What the code has just after the name before the stray, or before the one after it."""
        return {
            own
            for name, step in zip(around.beside, (1, -1), strict=True)
            for at in self._of_name[name][:_MAX_FAMILIES]
            for start in [self._families[at].index(name) + step]
            for own in self._families[at][start : start + 1]
        } - around.own["series"]

    def _described(self, flag: str, text: str) -> set[str]:
        """Whether the text describes an option under another name, or pairs it with a short one."""
        helped = (self._helped.get(word, set()) for word in _content_words(text))
        shared = Counter(option for own in helped if len(own) <= 5 for option in own)
        most = max(
            (
                words
                for option, words in shared.items()
                if not any(own.startswith("--") and own in text for own in option.flags)
            ),
            default=0,
        )
        name = re.escape(flag)
        pair = re.search(
            rf"(?<![\w-])(-\w)\b[^\w-]{{1,6}}(?:or\W+)?{name}|{name}[^\w-]{{1,6}}(?:or\W+)?(-\w)\b",
            text,
        )
        return {f"described_{least}" for least in (1, 2, 4) if most >= least} | signs_if(
            paired=pair and (pair[1] or pair[2]) in self._api.source.strings
        )

    def _place(self, mention: Mention, other: str, around: Surroundings) -> set[str]:
        vocabulary = self._vocabulary
        if mention.kind == "file":
            folder = posixpath.dirname(mention.name) or posixpath.dirname(mention.place.file)
            folders = map(posixpath.dirname, self._api.source.files.by_name.get(other, []))
            is_beside = any(f"/{own}".endswith(f"/{folder}") for own in folders)
        else:
            names = [mention.owner, *around.neighbours]
            homes = (vocabulary.homes.get(name, set()) for name in names)
            held = vocabulary.homes.get(other, set())
            is_beside = any(len(own) <= 5 and own & held for own in homes)
        items = self._api.by_name.get(other, [])
        share = max((self._shares[at] for at in self._of_name[other][:_MAX_FAMILIES]), default=0)
        is_new = other not in self._documented
        return signs_if(
            like_undocumented=is_new,
            like_left_out=is_new and share >= 0.5,
            like_alone_left_out=is_new and share >= 0.75,
            like_on_page=other in around.page_words,
            like_in_section=other in around.own["section"],
            like_in_series=other in around.own["series"],
            like_in_statement=other in around.own["statement"],
            like_beside=is_beside,
            like_member=other in around.members,
            like_defined=other in vocabulary.defined,
            like_callable="called" in mention.signs and any(not own.is_attribute for own in items),
            like_tested=other in self._api.source.files.words_in_tests,
        )


def _spelling(name: str, other: str, likeness: Likeness) -> set[str]:
    own, others = stems(name), stems(other)
    rarest = min(map(likeness.frequency, set(own) & set(others)), default=100)
    return signs_if(
        like_rare=rarest <= 3,
        like_uncommon=rarest <= 10,
        like_same_start=own[:1] == others[:1],
        like_same_end=own[-1:] == others[-1:],
        like_same_length=len(own) == len(others),
        like_one_word=len(others) == 1,
        like_inflected=re.sub("s$", "", other) == re.sub("s$", "", name),
        like_extends=name.lstrip("-") in other,
        like_shortens=other.lstrip("-") in name,
    )
