"""Turn a user's choice of parser and matcher into the rules that a run declares."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ledger._arguments import texts_of
from ledger._problems import LedgerError, excerpt
from ledger.chain._bodies import Group, Plan, Rule, Scorer
from ledger.scoring._matchers import MATCHERS
from ledger.scoring._parsers import PARSERS
from ledger.scoring._text import is_blank, normalise

SCORER_NAME = "answer"
_PLAN_RECORD_BYTES = 2**18


def own_scorer(parser: str, matcher: str, abstain: Sequence[str]) -> Scorer:
    phrases = texts_of(abstain)
    if any(is_blank(normalise(phrase)) for phrase in phrases):
        raise LedgerError("bad-option", "An abstention phrase cannot be empty.")
    parser_rule = _latest("parser", parser, PARSERS)
    parser_rule.args = {"abstentions": phrases} if phrases else {}
    return Scorer(SCORER_NAME, _latest("matcher", matcher, MATCHERS), parser_rule)


def _latest(kind: str, name: str, known: Mapping[tuple[str, int], Any]) -> Rule:
    versions = [version for known_name, version in known if known_name == name]
    if not versions:
        names = ", ".join(sorted({known_name for known_name, _ in known}))
        raise LedgerError(
            "bad-option", f"There is no {kind} {excerpt(name)}. Choose from: {names}."
        )
    return Rule(name, max(versions))


class Planner:
    """Collects planned items, and gives them back as plan records of a handy size."""

    def __init__(self) -> None:
        self.attempts = 0
        self._groups: dict[Any, Group] = {}

    def add(
        self, item: str, repeats: Sequence[int], answerable: bool | None, tags: dict[str, str]
    ) -> None:
        # A range hashes in constant time, however many repeats it stands for.
        key = (repeats if isinstance(repeats, range) else tuple(repeats), answerable, *tags.items())
        if key not in self._groups:
            self._groups[key] = Group([], list(repeats), answerable, tags)
        self._groups[key].items.append(item)
        self.attempts += len(repeats)

    def records(self) -> Iterator[Plan]:
        groups: list[Group] = []
        size = 0
        for group in self._groups.values():
            part = None
            for item in group.items:
                if size > _PLAN_RECORD_BYTES:
                    yield Plan(groups)
                    groups, size, part = [], 0, None
                if part is None:
                    groups.append(part := Group([], group.repeats, group.answerable, group.tags))
                    size += 64 + 4 * len(group.repeats) + len(str(group.tags))
                part.items.append(item)
                size += len(item) + 3
        if groups:
            yield Plan(groups)
