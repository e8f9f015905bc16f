"""Ask a model for one sentence about a ledger, and keep it only if code can check it."""

from typing import Literal

from ledger._analysis.boxes import RULE, boxes_of, plain_sentence
from ledger._analysis.runs import RunNames, select
from ledger._analysis.sentences import check_sentence
from ledger._model.bodies import Response
from ledger._model.problems import Problem, Report
from ledger._model.remarks import Narration
from ledger._model.storable import storable
from ledger._reading.in_part import scored_for
from ledger._reading.results import about
from ledger._recording.connecting import connect
from ledger._recording.endpoints.endpoint import ChatRequest, Model
from ledger._recording.job import ask_once
from ledger._recording.ledger import as_ledger
from ledger._scoring.v1.parsers import without_reasoning
from ledger._scoring.verdicts import is_cut
from ledger._store.verify import Scrutiny
from ledger._util.arguments import KeySource, PathLike, Progress, no_progress

# Without an example, which small models copy word for word.
_TASK = (
    "Restate the most important of these facts as one short sentence. Use only numbers that are in "
    "the facts. Begin with that fact's number in square brackets."
)


class NarrationReport(Report, kw_only=True):
    # Box 1 is the first.
    boxes: list[str] = []
    sentence: str | None = None
    written_by: Literal["model", "code"] | None = None
    draft: str | None = None
    # Why the sentence is not the model's.
    reasons: list[str] = []
    record: int | None = None


def narrate(
    runs: RunNames = (),
    *,
    model: Model | None = None,
    record: bool = False,
    ledger: PathLike | None = None,
    key: KeySource | None = None,
    accept_grades: bool = False,
    jobs: int = 1,
    progress: Progress = no_progress,
) -> NarrationReport:
    """A sentence by `model` if `check_sentence` accepts it, and else one by code.

    With `record`, the owner signs the boxes, the draft, the decision and its reasons.
    """
    book = as_ledger(ledger)
    if record:
        book._require_original()
    scrutiny = Scrutiny(key, jobs=jobs, progress=progress)
    scored = scored_for(book, scrutiny, runs, accept_grades=accept_grades)
    chosen = select(scored.runs, runs) if scored.sound else []
    finished = [run for run in chosen if run.summary.state == "finished"]
    report = NarrationReport(boxes=boxes_of(finished))
    if report.boxes:
        report.draft, report.reasons = (
            _draft(model, report.boxes) if model else (None, ["no model was asked"])
        )
        accepted = not report.reasons
        report.written_by = "model" if accepted else "code"
        report.sentence = (
            report.draft if accepted and report.draft else plain_sentence(report.boxes)
        )
        if model and report.draft is None:
            message = f"The model gave no draft: {report.reasons[0]}"
            report.problems.append(Problem("no-draft", "warning", message))
        if record:
            labels, name = [run.label for run in finished], storable(model.name) if model else None
            outcome = (report.draft, accepted, report.reasons, report.sentence)
            (report.record,) = book._append(
                [(Narration(RULE, labels, report.boxes, name, *outcome), None)]
            )
    elif scored.sound:
        message = "No finished run has a confirmed figure to write about."
        report.problems.append(Problem("nothing-to-narrate", "unchecked", message))
    scored.report_into(report, about(chosen))
    if report.written_by == "model":
        report.not_checked.insert(0, "that the sentence uses each number for what its box says")
    return report


def _draft(model: Model, boxes: list[str]) -> tuple[str | None, list[str]]:
    response = _ask(model, boxes)
    if response.error is not None:
        return None, [response.error]
    # Small models go on to restate every box, one on each line.
    first, _, rest = without_reasoning(response.text or "").strip().partition("\n")
    draft = first.strip()
    cut = ["it was cut short by a length cap"] if is_cut(response) and not rest else []
    return draft, cut + check_sentence(draft, boxes).reasons


def _ask(model: Model, boxes: list[str]) -> Response:
    listed = "\n".join(f"[{number}] {box}" for number, box in enumerate(boxes, 1))
    messages = [{"role": "user", "content": f"{listed}\n\n{_TASK}"}]
    request = ChatRequest(messages, {"temperature": 0, "max_tokens": 300})
    return ask_once(connect(model), request).response
