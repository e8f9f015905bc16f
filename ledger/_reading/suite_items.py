"""How the items of one run differ from those of a suite."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ledger._formats.suites.file import SuiteItem
from ledger._formats.suites.names import has_digest
from ledger._formats.suites.suite import Suite, earlier_versions, load_suite, shipped_file
from ledger._model.bodies import Prompt, Run
from ledger._model.values import encode_sorted
from ledger._scoring.tally import Tally
from ledger._scoring.text import is_answerable, structure
from ledger._util.arguments import PathLike
from ledger._util.words import excerpt

FOREIGN, COPY = "not in the suite", "a copy of another"
PROMPT, KEY, TAGS = "with another prompt", "with another key", "with other tags"


@dataclass
class Reference:
    """A suite that runs are held to: a shipped one, or one that the auditor has `given`."""

    suite: Suite
    label: str
    given: bool
    # A file of items alone does not say what was sent with them.
    has_templates: bool
    # What else a shipped suite's bare name stands for.
    earlier: "list[Reference]" = field(default_factory=list)
    # Whether a run was held to it.
    used: bool = False

    @classmethod
    def load(cls, source: PathLike, *, given: bool) -> "Reference":
        suite, path = load_suite(source), Path(source)
        if shipped_file(source):
            earlier = [cls.load(name, given=given) for name in earlier_versions(source)]
            label = f"the shipped suite {source}"
            return cls(suite, label, given, has_templates=True, earlier=earlier)
        has_templates = path.is_dir() or path.suffix.lower() == ".toml"
        return cls(suite, f"your suite {excerpt(suite.name, 40)}", given, has_templates)

    @cached_property
    def by_id(self) -> dict[str, SuiteItem]:
        return {item.id: item for item in self.suite.items}

    @cached_property
    def by_input(self) -> dict[bytes, SuiteItem]:
        return {_loosely(item.input): item for item in reversed(self.suite.items)}

    @cached_property
    def digests(self) -> tuple[str, str]:
        return self.suite.sha256, self.suite.first_sha256

    def stated_by(self, run: Run) -> "Reference | None":
        """The version whose digest the run has."""
        return next((own for own in (self, *self.earlier) if has_digest(run, *own.digests)), None)

    def digests_used(self) -> dict[str, str]:
        """By the suite's name, with the version's number too for all but the latest of several."""
        numbered = list(enumerate([*reversed(self.earlier), self], 1))
        *others, (_, latest) = [one for one in numbered if one[1].used] or numbered[-1:]
        named = {f"{own.suite.name}@{number}": own.suite.sha256 for number, own in others}
        return named | {latest.suite.name: latest.suite.sha256}


class ItemComparison:
    """Give it every prompt of the run that can be read, and then `finish`."""

    def __init__(self, tally: Tally, reference: Reference) -> None:
        self.tally, self.reference = tally, reference
        # With the digest, a run says that it sent just what the suite's files give.
        self.by_digest = has_digest(tally.run, *reference.digests)
        # By the run's own id: how the item differs, and the suite's item that it stands for.
        self.differences: dict[str, set[str]] = {}
        self.matched: dict[str, SuiteItem] = {}
        self.compared: set[str] = set()
        self.withheld_prompts = 0
        self.dropped: list[SuiteItem] = []

    def add(self, prompt: Prompt) -> None:
        self.compared.add(prompt.item)
        item = self.matched.get(prompt.item) or self._item_for(prompt)
        if item is None:
            return
        self.matched[prompt.item] = item
        due = self.reference.suite.prompt(item, prompt.repeat)
        if not self._asks_the_same(prompt, due):
            self._note(prompt.item, PROMPT)
        if not self._has_the_key(prompt, due):
            self._note(prompt.item, KEY)

    def finish(self) -> None:
        """The plan shows ids, tags and answerability, even of what is withheld or was not sent."""
        taken: set[str] = set()
        for planned in self.tally.items():
            group, item = planned.group, self.matched.get(planned.id)
            if item is None and planned.id not in self.compared:
                item = self.reference.by_id.get(planned.id)
            if item is None or item.id in taken:
                self.differences[planned.id] = {COPY if item else FOREIGN}
                continue
            taken.add(item.id)
            self.matched[planned.id] = item
            if group.answerable is None:
                continue
            if group.answerable != is_answerable(item.expected):
                self._note(planned.id, KEY)
            if not self._has_the_tags(group.tags, item.tags):
                self._note(planned.id, TAGS)
        self.dropped = [item for item in self.reference.suite.items if item.id not in taken]

    @property
    def is_by_limit(self) -> bool:
        """Whether its items are those that `--limit` takes, and so not its owner's pick."""
        suite, own = self.reference.suite, {item.id for item in self.matched.values()}
        return any(
            own == {item.id for item in suite.first(len(own), whole_groups=whole)}
            for whole in (True, False)
        )

    def _note(self, item: str, how: str) -> None:
        self.differences.setdefault(item, set()).add(how)

    def _item_for(self, prompt: Prompt) -> SuiteItem | None:
        """Other tools may number the items their own way, so there the content comes first."""
        named = None if self.tally.run.row_ids else self.reference.by_id.get(prompt.item)
        if self.by_digest or (named and _loosely(named.input) == _loosely(prompt.input)):
            return named
        return self.reference.by_input.get(_loosely(prompt.input), named)

    def _asks_the_same(self, prompt: Prompt, due: Prompt) -> bool:
        sent, due_sent = (prompt.messages, prompt.choices), (due.messages, due.choices)
        if self.by_digest:
            return sent == due_sent and encode_sorted(prompt.input) == encode_sorted(due.input)
        if prompt.messages and self.reference.has_templates and sent != due_sent:
            return False
        # A user's own loop records the item, or what it made of it.
        forms = (due.input, due.messages, *(message["content"] for message in due.messages[-1:]))
        return _loosely(prompt.input) in map(_loosely, forms)

    def _has_the_tags(self, tags: dict[str, str], due: dict[str, str]) -> bool:
        if self.by_digest:
            return tags == due
        # A table or a user's own loop may lack some. Any run may have more.
        names = due.keys() if self.tally.run.suite else due.keys() & tags.keys()
        return all(tags.get(name) == due[name] for name in names)

    def _has_the_key(self, prompt: Prompt, due: Prompt) -> bool:
        form = encode_sorted if self.by_digest else _loosely
        # The first release read no accepted answers, and its digest says so.
        suite = self.reference.suite
        unread = not prompt.accepted and has_digest(self.tally.run, suite.first_sha256)
        return form(prompt.expected) == form(due.expected) and (
            unread or set(map(form, prompt.accepted)) == set(map(form, due.accepted))
        )


def _loosely(value: Any) -> bytes:
    """The same for a value and for its text in a table's cell."""
    if (parts := structure(value)) is None and isinstance(value, str):
        return value.strip().encode("utf-8", "surrogatepass")
    return encode_sorted(value if parts is None else parts)
