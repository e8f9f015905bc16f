"""Seal a prediction."""

from collections.abc import Mapping, Sequence

from ledger._audit.grades.stated import StatedGrades
from ledger._audit.predictions import conditions
from ledger._audit.predictions.conditions import Beats, ClosesBy, Condition, Spearman
from ledger._audit.predictions.review import PredictionResult, review_predictions
from ledger._model.examination import Examination
from ledger._model.problems import Report
from ledger._model.remarks import Prediction
from ledger._model.storable import storable
from ledger._reading.in_part import in_outline
from ledger._reading.scored_ledger import ScoredLedger
from ledger._recording.ledger import as_ledger
from ledger._store.people import KnownKeys
from ledger._store.redact import without_credentials
from ledger._store.signing import record_time
from ledger._store.verify import Scrutiny
from ledger._util.arguments import PathLike, several
from ledger._util.errors import LedgerError
from ledger._util.words import excerpt


class PredictionReport(Report, kw_only=True):
    prediction: PredictionResult


def predict(
    claim: str,
    *,
    when: str | None = None,
    groups: Mapping[str, Sequence[str]] | None = None,
    task: str | None = None,
    slice: str | None = None,
    ledger: PathLike | None = None,
) -> PredictionReport:
    """Seal `claim`, with the condition under which it is a hit, and the models of its `groups`.

    `when` is such as "some small has false_confidence_rate > 20%". Without it, only a stated grade
    decides. The report says how the prediction stands now, and warns if its data is already there.
    """
    if not claim.strip():
        raise LedgerError("bad-option", "The claim is empty.")
    if slice is not None and "=" not in slice:
        raise LedgerError("bad-option", "A slice is a tag and its value, as in shape=judge.")
    members = {name: _models(name, models) for name, models in (groups or {}).items()}
    condition = None if when is None else conditions.parse(when)
    book = as_ledger(ledger)
    before = in_outline(book, Scrutiny())
    before.require_intact()
    if condition:
        _require_decidable(condition, members, before)
    rule = conditions.as_rule(condition) if condition else None
    body = Prediction(without_credentials(claim.strip()), rule, *storable((members, task, slice)))
    (seq,) = book._append([(body, None)])
    examination = Examination("predictions")
    after = ScoredLedger(book, Scrutiny(), accept_grades=True)
    stated = StatedGrades(after, KnownKeys(None, use_pins=True))
    (result,) = (
        marked for marked in review_predictions(stated, examination) if marked.record == seq
    )
    problems = [
        problem
        for problem in examination.problems
        if problem.record == seq and problem.code != "ungraded-prediction"
    ]
    return PredictionReport(prediction=result, problems=problems)


def _models(name: str, models: Sequence[str]) -> list[str]:
    listed = [model.strip() for model in several(models)]
    if not conditions.GROUP_NAME.fullmatch(name) or not listed or not all(listed):
        message = f"The group {excerpt(name)} needs a one-word name and its models: small=a,b."
        raise LedgerError("bad-option", message)
    return list(dict.fromkeys(listed))


def _require_decidable(
    condition: Condition, groups: dict[str, list[str]], scored: ScoredLedger
) -> None:
    """A prediction is permanent, so refuse one that no run could decide."""
    cause = None
    if missing := [name for name in conditions.groups_of(condition) if name not in groups]:
        cause = f"name the models of {excerpt(missing[0])}, as in --group {missing[0]}=a,b"
    elif isinstance(condition, Spearman) and len(groups[condition.group]) < 3:
        cause = "a correlation needs at least three models"
    elif (
        isinstance(condition, Beats)
        and len({*groups[condition.group], *groups[condition.other_group]}) < 2
    ):
        cause = "a model cannot beat itself"
    elif isinstance(condition, ClosesBy) and condition.day < record_time()[:10]:
        cause = f"{condition.day} has passed, in UTC"
    elif isinstance(condition, ClosesBy) and condition.run is not None:
        run = scored.by_label.get(str(condition.run))
        if not run or run.summary.state != "unfinished":
            cause = f"{condition.run} is not an open run"
    if cause:
        raise LedgerError("bad-condition", f"The prediction was not sealed: {cause}.")
