"""What a table's labels tell its reader about a cell, to hold the cell's comment against."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

from ledger._audit.write_ups.analyses.names import FIGURES
from ledger._audit.write_ups.passages import VisibleText, WrittenTable
from ledger._audit.write_ups.selectors import WHOLE_RUN, BindingError, Facts, plain
from ledger._scoring.rates import RATES
from ledger._scoring.scored_run import ScoredRun
from ledger._util.words import excerpt

_ASIDE = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_LOOK_ALIKE = str.maketrans("авекмнорстухіјѕԁɡαβεικορτυχν", "abekmhopctyxijsdgabeikoptuxv")
_HEADINGS = {"model": "model", "run": "run", "task": "task", "suite": "task", "slice": "slice"}
# The rates that a column headed by an outcome may fairly show.
_RATE_OF = {
    "correct": r"task_score|acc|match|correct",
    "wrong": r"false_confidence|wrong",
    "abstained": r"escalation|abst",
}
# These could pass for the figure itself, so some label must say what they are.
_SAYS_WHICH = {
    **dict.fromkeys(
        ("high", "at_most"), r"upper|\bhigh\b|\bhi\b|max|most|case|bound|\bCI\b|interval"
    ),
    **dict.fromkeys(
        ("low", "at_least"), r"lower(?! is)|\blow?\b|min|least|case|bound|\bCI\b|interval"
    ),
    "difference": r"diff|[Δ∆±−]|delta|gap|lead|gain|change|margin|minus|\bvs\b|over|against| - ",
    **dict.fromkeys(("p", "p_adjusted"), r"\bp\b|holm|mcnemar|signif"),
    **dict.fromkeys(("up", "down"), r"\bup\b|down|w[io]n|los[est]|gain|better|worse|only"),
    **dict.fromkeys(("detectable", "items_needed"), r"detect|need|power|MDE"),
    "floor": r"floor|worst|weakest|min|slice",
    "unedited": r"edit|before|original|raw",
    "without_suspects": r"without|suspect|clean|excl|after",
    **dict.fromkeys(
        ("chance", "most_common_key", "always_escalate"),
        r"chance|random|guess|base|common|majority|always",
    ),
}
_LONGEST = 200


def _words(text: str) -> list[str]:
    folded = unicodedata.normalize("NFKD", text[:_LONGEST]).casefold().translate(_LOOK_ALIKE)
    return re.findall(r"[^\W_]+", "".join(c for c in folded if not unicodedata.combining(c)))


def _key(text: str) -> str:
    return "".join(_words(text))


@dataclass
class Reading:
    """By kind, the names that a label is, and those that it only has among its words."""

    text: str
    # The kind of name that its column's heading announces.
    heading: str | None
    named: dict[str, set[str]] = field(default_factory=dict)
    mentioned: dict[str, set[str]] = field(default_factory=dict)


class Labels:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._known: dict[str, list[tuple[str, str]]] = {}
        names = [
            *(("model", model, model) for model in facts.models),
            *(("model", model, model.rpartition("/")[2]) for model in facts.models),
            *(("task", run.summary.task, run.summary.task) for run in facts.runs),
            *(("metric", metric, spelled) for spelled, metric in facts.metrics.items()),
            *(("slice", name, name.partition("=")[2]) for name in facts.slices),
            *(("slice", name, name) for name in facts.slices),
            *(("slice", "", word) for word in WHOLE_RUN),
        ]
        for kind, name, spelled in names:
            if key := _key(spelled):
                self._known.setdefault(key, []).append((kind, name))
        self._tags = {plain(name.partition("=")[0]) for name in facts.slices}

    def knows(self, text: str) -> bool:
        return _key(text) in self._known

    def of_cells(self, table: WrittenTable) -> dict[int, list[Reading]]:
        """For each cell, by its id: the labels above it, and those in its row."""
        found: dict[int, list[Reading]] = {}
        header = table.rows[0]
        above = [[self._read(cell.text, None)] for cell in header]
        headings = [plain(cell.text) for cell in header]
        kinds = [_HEADINGS.get(text, "slice" if text in self._tags else None) for text in headings]
        in_header, group = True, list[Reading]()
        for row in table.rows[1:]:
            filled = list({id(cell): cell for cell in row if cell.text.strip()}.values())
            # Under a cell that spans columns, the header goes on.
            in_header = in_header and len(set(map(id, header))) < len(header)
            in_header = in_header and not any(map(_holds_a_figure, row))
            if in_header:
                for labels, cell in zip(above, row, strict=True):
                    labels[3:] = [self._read(cell.text, None)]
                continue
            own = [
                self._read(cell.text, kind, is_remark=at > 0 and not kind)
                for at, (cell, kind) in enumerate(zip(row, kinds, strict=True))
                if not cell.comments_with("figure") and (kind or not _holds_a_figure(cell))
            ]
            own = [label for label in own if label.text][:20]
            # A row with nothing but a label heads the rows below it.
            group = own if len(filled) == 1 and len(row) > 1 else group
            kinds_here = {kind for label in own for kind in label.named}
            inherited = [label for label in group if kinds_here.isdisjoint(label.named)]
            for labels, cell in zip(above, row, strict=True):
                found.setdefault(id(cell), [*own, *inherited]).extend(labels)
        return found

    def _read(self, text: str, kind: str | None, *, is_remark: bool = False) -> Reading:
        reading = Reading(text := text.strip()[:_LONGEST], kind)
        if kind == "run":
            labels = {run.label for run in self._facts.runs}
            reading.named = {"run": {text.lstrip("#")}} if text.lstrip("#") in labels else {}
            return reading
        whole = self._known.get(_key(text))
        for part in [text] if whole else [_ASIDE.sub("", text), *_ASIDE.findall(text)]:
            # A bare number under no heading of its own is a figure.
            if kind or re.search(r"[^\W\d]", part):
                for its_kind, name in self._known.get(_key(part), ()):
                    if kind in (None, its_kind):
                        reading.named.setdefault(its_kind, set()).add(name)
        words = [] if whole or is_remark else _words(text)[:16]
        start = 0
        while start < len(words):
            # The longest name wins, so that "gpt-4-mini" does not mention gpt-4.
            for stop in range(len(words), start, -1):
                if known := self._known.get("".join(words[start:stop])):
                    for its_kind, name in known:
                        is_telling = its_kind == "model" or stop - start > 1
                        if is_telling and kind in (None, its_kind):
                            reading.mentioned.setdefault(its_kind, set()).add(name)
                    start = stop - 1
                    break
            start += 1
        return reading


def _holds_a_figure(cell: VisibleText) -> bool:
    return bool(cell.comments_with("figure") or re.match(r"\W*\d[\d.,]*(?![\w-])", cell.text))


def require_agreement(
    labels: Sequence[Reading], selector: dict[str, str], runs: Sequence[ScoredRun], *, leads: bool
) -> None:
    """`runs` are those whose figure is bound. The figure that `leads` a cell is its main one."""
    metric = selector["metric"]
    # A difference rests on its rival too, but stands in the row of the selected run.
    own = [run for run in runs if selector.get("against") not in (run.label, run.model)]
    for run in own or runs:
        bound = {
            "model": run.model,
            "run": run.label,
            "task": run.summary.task,
            "slice": selector.get("slice", ""),
            "metric": metric,
        }
        for kind, value in bound.items():
            headed = [label for label in labels if label.heading == kind and kind in label.named]
            saying = [
                (label, label.named[kind]) for label in headed or labels if kind in label.named
            ] or [(label, label.mentioned[kind]) for label in labels if kind in label.mentioned]
            # One word may be the name of a task and of a slice, and need be only one of them.
            saying = [
                (label, names)
                for label, names in saying
                if not any(
                    bound[other] in its and _key(bound[other]) in map(_key, _tails(names))
                    for other, its in label.named.items()
                    if other != kind
                )
            ]
            if saying and not any(
                _fits_metric(labels, name, metric, run, leads=leads)
                if kind == "metric"
                else name == value or (kind not in label.named and name == selector.get("against"))
                for label, names in saying
                for name in names
            ):
                shown = f"the {kind} {excerpt(value)}" if value else "the whole run"
                message = f"This cell is labelled {excerpt(saying[0][0].text)}, but is bound to"
                raise BindingError(f"{message} {shown}.", "mislabelled-figure")


def _tails(names: set[str]) -> list[str]:
    return [*names, *(name.partition("=")[2] for name in names)]


def _fits_metric(
    labels: Sequence[Reading], name: str, metric: str, run: ScoredRun, *, leads: bool
) -> bool:
    if metric == name or re.search(_RATE_OF.get(name, r"\A\Z"), metric):
        return True
    if metric.startswith(f"{name}."):
        needed = _SAYS_WHICH.get(metric.removeprefix(f"{name}.").partition(".")[0], "")
        return not leads or any(re.search(needed, label.text, re.IGNORECASE) for label in labels)
    if name in FIGURES and (metric in FIGURES or metric in RATES):
        return metric.endswith(f".{name}")
    has_it = any(score.metric == name for score in run.scores)
    is_a_count = any(name in counts.outcomes for counts in run.summary.counts)
    # Where only other runs have a metric of that name, the word is free to mean this one's.
    return not (has_it or (is_a_count and leads))
