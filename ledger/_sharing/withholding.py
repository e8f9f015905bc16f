"""Choose the bodies that a bundle leaves out, and see that their text is nowhere else in it."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from blake3 import blake3

from ledger._analysis.naming import named
from ledger._core.manifest import Ranges, Withholding
from ledger._model.entries import whole_number
from ledger._model.problems import Problem
from ledger._model.storable import storable
from ledger._model.values import encode_sorted
from ledger._reading.amendments import take_amendments
from ledger._scoring.scored_run import ScoredRun
from ledger._store.sealed_lines import SealedLine
from ledger._store.verified import VerifiedLedger
from ledger._util.arguments import several
from ledger._util.errors import LedgerError
from ledger._util.words import count, excerpt

# A shorter text, such as "Paris", is found everywhere by chance.
_SHORTEST = 12
_PRIVATE_MEMBERS = {
    b"prompt": ("input", "expected", "accepted", "choices"),
    b"response": ("text", "outputs"),
    b"judge-response": ("text",),
    b"judging-response": ("text",),
    b"note": ("text",),
}
# In the scripts that put no space between words, each character counts as one.
_UNSPACED = "\\u0e00-\\u109f\\u1780-\\u17ff\\u2e80-\\ud7af\\uf900-\\ufaff\\U00020000-\\U0003ffff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")
_WITHOUT_MARKUP = str.maketrans(dict.fromkeys(">*_`", " ") | {"\\": ""})
OF_A_CALL = (
    *(b"response", b"judge-prompt", b"judge-response", b"grade", b"parse", b"verdict"),
    *(b"judging-prompt", b"judging-response"),
)
REMARKS_WITH_TEXT = (b"stated-grade", b"note")


@dataclass(frozen=True)
class Withhold:
    """Attempts whose text a bundle leaves out: all those that any of the choices names."""

    reason: str
    # These two also take the same input under another id, in any run.
    items: Sequence[str] = field(default=(), kw_only=True)
    # Such as "split=private".
    slices: Sequence[str] = field(default=(), kw_only=True)
    # Names also find the runs that were abandoned or withdrawn.
    runs: Sequence[int | str] = field(default=(), kw_only=True)
    # Any record of an attempt stands for all of it. A note or a grade stands for itself.
    records: Sequence[int] = field(default=(), kw_only=True)


def numbered(withhold: Withhold, runs: Sequence[ScoredRun]) -> Withhold:
    """With each run as the number of the record that opens it."""
    numbers = [
        name for name in several(withhold.runs) if str(name).isdecimal() and len(str(name)) < 20
    ]
    words = [name for name in several(withhold.runs) if name not in numbers]
    found = (run for name in words for run in named(runs, name, every=True))
    return replace(withhold, runs=numbers + [run.summary.corrects or run.label for run in found])


@dataclass(slots=True)
class CallText:
    run: int | None
    item: str
    tags: dict[str, str]
    # Of its input alone, which is the same in another run whatever its id there.
    asked: bytes
    # All but its verdicts, and with the grades and notes about it.
    with_text: list[int] = field(default_factory=list)


def calls_by_record(records: VerifiedLedger, end: int | None = None) -> dict[int, CallText]:
    """Retried calls and those of abandoned runs too."""
    calls: dict[int, CallText] = {}
    for line in records.lines(end=end):
        if line.kind == b"prompt":
            prompt = line.decoded()
            asked = blake3(encode_sorted(prompt.input)).digest(16)
            calls[line.seq] = CallText(line.of, prompt.item, prompt.tags, asked)
        elif line.kind in (*OF_A_CALL, *REMARKS_WITH_TEXT) and line.of in calls:
            calls[line.seq] = calls[line.of]
        if line.seq in calls and line.kind != b"verdict":
            calls[line.seq].with_text.append(line.seq)
    return calls


def chosen_records(
    withhold: Withhold, calls: dict[int, CallText], remarks: Iterable[int]
) -> set[int]:
    """A choice that names nothing is refused: a misspelt id must not publish a private item."""
    unique = list({id(call): call for call in calls.values()}.values())
    names = {
        *(("item", name) for name in several(withhold.items)),
        *(("slice", name) for name in several(withhold.slices)),
    }
    runs = {("run", int(name)) for name in several(withhold.runs)}
    found: set[tuple[str, Any]] = set()
    private: set[bytes] = set()
    for call in unique:
        own = {
            ("item", call.item),
            *(("slice", f"{tag}={value}") for tag, value in call.tags.items()),
        }
        found |= (own & names) | ({("run", call.run)} & runs)
        private |= {call.asked} if own & names else set()
    records, alone = several(withhold.records), set(remarks)
    found |= {("record", seq) for seq in records if seq in calls or seq in alone}
    wanted: set[tuple[str, Any]] = {*names, *runs, *(("record", seq) for seq in records)}
    if not wanted or not withhold.reason.strip():
        raise LedgerError(
            "bad-option", "Withholding needs both something to withhold and a reason."
        )
    if missing := sorted(wanted - found, key=str):
        message = (
            f"No attempt has the {missing[0][0]} {excerpt(missing[0][1])}, so nothing was written."
        )
        raise LedgerError("bad-option", message)
    taken = [call for call in unique if call.asked in private or ("run", call.run) in runs]
    taken += [calls[seq] for seq in records if seq not in alone]
    return {seq for call in taken for seq in call.with_text} | alone.intersection(records)


class Withheld:
    """`leaks` names the places where a withheld text would still stand."""

    def __init__(
        self, ledger: VerifiedLedger, choices: Sequence[Withhold], pages: Mapping[str, bytes]
    ) -> None:
        self._ledger = ledger
        self._calls = calls_by_record(ledger)
        remarks = [line.seq for line in ledger.lines() if line.kind in REMARKS_WITH_TEXT]
        chosen = [chosen_records(choice, self._calls, remarks) for choice in choices]
        self.records = set[int]().union(*chosen)
        self.leaks: list[str] = []
        self.problems: list[Problem] = []
        quoting = self._find_quotes(pages)
        self.records |= quoting
        self.leaks += self._new_keys()
        reasons = [
            *(storable(choice.reason.strip()) for choice in choices),
            "it quotes withheld text",
        ]
        self.entries = [
            Withholding(reason, _stretches(records))
            for reason, records in zip(reasons, [*chosen, quoting], strict=True)
            if records
        ]

    def _lines(self, *, withheld: bool) -> Iterator[SealedLine]:
        return (line for line in self._ledger.lines() if (line.seq in self.records) == withheld)

    def _new_keys(self) -> Iterator[str]:
        """A correction cannot be withheld, and it may state the key of an item that is."""
        hidden = {(call.run, call.item) for seq, call in self._calls.items() if seq in self.records}
        for line in self._ledger.lines():
            if line.kind == b"correction":
                _, amendments = take_amendments(line.decoded().scorer)
                for item in amendments.keys:
                    if (line.of, item) in hidden:
                        yield f"record {line.seq} (a correction, re-keying {excerpt(item, 40)})"

    def _find_quotes(self, pages: Mapping[str, bytes]) -> set[int]:
        """Returns the notes and grades that quote a withheld text, since they can go too."""
        texts = {
            text
            for line in self._lines(withheld=True)
            for text in _private_texts(line)
            if len(text) >= _SHORTEST
        }
        # The same reply, passage or instruction in another attempt is that attempt's own.
        shared = {
            text
            for line in self._lines(withheld=False)
            if line.seq in self._calls and line.kind not in REMARKS_WITH_TEXT
            for text in _private_texts(line)
            if text in texts
        }
        if shared:
            message = (
                f"{count(len(shared), 'withheld text')} will be in the bundle all the same, as the "
                f"input, answer or reply of other attempts "
                f"(such as {excerpt(max(shared, key=len), 60)})."
            )
            self.problems.append(Problem("shared-text", "warning", message))
        finder, quoting = _Finder(texts - shared), set()
        for line in self._lines(withheld=False):
            if any(map(finder.finds_in, _texts(_body(line)))):
                if line.kind in REMARKS_WITH_TEXT:
                    quoting.add(line.seq)
                else:
                    self.leaks.append(f"record {line.seq} ({line.kind.decode()})")
        self.leaks += [
            name
            for name, data in pages.items()
            if finder.finds_in(_spaced(data.decode(errors="replace")))
        ]
        return quoting


def _stretches(records: set[int]) -> list[tuple[int, int]]:
    edges = Ranges((seq, seq) for seq in records).edges
    return [(first, end - 1) for first, end in zip(edges[::2], edges[1::2], strict=True)]


class _Finder:
    """Looks for many texts at once, each only where its rarest word occurs."""

    def __init__(self, texts: set[str]) -> None:
        words = {text: _WORD.findall(text) for text in texts}
        uses = Counter(word for own in words.values() for word in set(own))
        self._by_word: dict[str, list[str]] = {}
        for text, own in words.items():
            # The first and last words may run on into the text around a quote.
            rarest = min(own[1:-1] or own or [""], key=lambda word: (uses[word], -len(word)))
            self._by_word.setdefault(rarest, []).append(text)

    def finds_in(self, text: str) -> bool:
        if len(text) < _SHORTEST:
            return False
        words = self._by_word.keys() & {"", *_WORD.findall(text)}
        return any(quoted in text for word in words for quoted in self._by_word[word])


def _body(line: SealedLine) -> Any:
    body = json.loads(line.body, parse_int=whole_number)
    if line.kind == b"stated-grade" and isinstance(body.get("statement"), str):
        with suppress(ValueError, RecursionError):
            return json.loads(body["statement"], parse_int=whole_number)
    return body


def _private_texts(line: SealedLine) -> Iterator[str]:
    members = _PRIVATE_MEMBERS.get(line.kind, ())
    body = _body(line) if members else {}
    own = list(_texts([body.get(name) for name in members]))
    # A harness's input is a template around the item's own fields, which are quoted without it.
    tags = set(_texts(body.get("tags")))
    fields = (field_text for field_text in _texts(body.get("extra")) if field_text not in tags)
    return chain(
        own, (field_text for field_text in fields if any(field_text in text for text in own))
    )


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield _spaced(value)
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts(member)


def _spaced(text: str) -> str:
    return " ".join(text.casefold().translate(_WITHOUT_MARKUP).split())
