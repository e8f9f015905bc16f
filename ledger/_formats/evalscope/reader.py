"""EvalScope: a report with the reviews and predictions of its subsets, as one run."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from ledger._formats.evalscope.report import Report, ReportedFigures
from ledger._formats.evalscope.reviews import ReviewReader, Reviews
from ledger._formats.format import Format, Found
from ledger._formats.json_stream import json_value
from ledger._formats.log import Log, UnreadableError, UnrecognisedError, expecting
from ledger._formats.options import ImportOptions
from ledger._formats.source import OpenFiles, SourceFile, naming
from ledger._model.bodies import Notice, Run
from ledger._model.storable import storable
from ledger._store.redact import Redactor
from ledger._util.paths import without_litter
from ledger._util.words import count, excerpt

_PARTS = _REPORTS, _REVIEWS, _PREDICTIONS = "reports", "reviews", "predictions"


def _part(found: Found) -> str | None:
    if found.has("dataset_name", "model_name", "metrics") and (
        found.has("name", "score") or found.has("name", "schema_version")
    ):
        return _REPORTS
    if found.has("index", "sample_score.score") or found.has("reviewed", "reviewer_spec"):
        return _REVIEWS
    is_prediction = found.has("index", "model", "model_output", "messages")
    return _PREDICTIONS if is_prediction or found.has("answer_id", "model_spec") else None


def _beside(path: Path, part: str) -> dict[str, Path]:
    """The files of one part for the same model, by their names without suffixes."""
    whole = path.absolute()
    top = next((folder for folder in whole.parents if folder.name in _PARTS), None)
    folder = top and top.with_name(part) / whole.parent.relative_to(top)
    names = without_litter(folder.glob("*.json*")) if folder else []
    named = ((file.name.removesuffix(".gz").rpartition("."), file) for file in names)
    return {stem: file for (stem, _, suffix), file in named if suffix in ("json", "jsonl")}


def _report(source: SourceFile) -> Report:
    with expecting("a readable report of EvalScope"):
        return msgspec.convert(storable(json_value(source)), Report)


def _files(report: Report, path: Path, part: str) -> dict[str, Path]:
    beside = _beside(path, part)
    stems = {one.name: f"{report.dataset_name}_{one.name}" for one, _ in report.subsets()}
    return {subset: beside[stem] for subset, stem in stems.items() if stem in beside}


def _run_of(found: Found) -> tuple[Path | None, dict[str, Path], dict[str, Path]]:
    """Its report, and by subset its reviews and predictions."""
    part, stem = _part(found), found.path.name.removesuffix(".gz").rpartition(".")[0]
    reports = _beside(found.path, _REPORTS).items()
    near = [path for name, path in reports if stem.startswith(f"{name}_")]
    for path in [found.path] if part == _REPORTS else near:
        with suppress(UnreadableError), closing(SourceFile(path, "utf-8")) as source:
            report = _report(source)
            reviews, predictions = (_files(report, path, one) for one in _PARTS[1:])
            if part == _REPORTS or found.path.absolute() in {
                *reviews.values(),
                *predictions.values(),
            }:
                return path, reviews, predictions
    if part == _REPORTS:
        return found.path, {}, {}
    alone = (
        found.path if one == part else _beside(found.path, one).get(stem) for one in _PARTS[1:]
    )
    reviews, predictions = ({stem: path} if path else {} for path in alone)
    return None, reviews, predictions


def _companions(found: Found) -> list[Path]:
    """The main file is nobody's companion, so it names the run if it is among the inputs."""
    report, reviews, predictions = _run_of(found)
    return [*reviews.values(), *predictions.values()][report is None :]


def _read(found: Found, files: OpenFiles, options: ImportOptions) -> Iterator[Log]:
    main, reviewed, predicted = _run_of(found)
    notices = []
    if main:
        with naming(main, unless=found.path):
            report = _report(files[main])
    elif reviewed:
        ((stem, main),) = reviewed.items()
        in_run = main.absolute().parent.parent.name == _REVIEWS
        report = Report(storable(stem), storable(main.absolute().parent.name * in_run), [])
        message = "No report of its run counts these reviews, so their number is not known."
        notices.append(Notice("no-results-file", message))
    else:
        raise UnrecognisedError("it holds predictions of EvalScope, with no reviews or report")
    categories = {subset.name: category for subset, category in report.subsets()}
    reviews, unreviewed = {}, 0
    for subset, path in reviewed.items():
        tags = {"subset": subset}
        if len(set(categories.values())) > 1:
            tags["category"] = categories[subset]
        with naming(path, unless=found.path):
            reviews[subset] = Reviews(files[path], tags)
        if subset in predicted:
            with naming(predicted[subset]):
                unreviewed += reviews[subset].add_predictions(files[predicted[subset]])
    figures, redactor = ReportedFigures(report, reviews), Redactor()
    model = redactor.settings(report.model_name or "unknown", "model")
    run = Run(model, report.dataset_name, figures.scorers, 0, notices=notices)
    run.redacted = redactor.take_places()
    read = [*reviewed.values(), *(path for name, path in predicted.items() if name in reviewed)]
    run.source = files.describe("evalscope", main, *(path for path in read if path != main))
    run.source.expects_headline = True
    run.source.not_compared = ["latency and token counts"] * bool(report.perf_metrics)
    if any(metric.num_correct is not None for metric in report.metrics):
        run.source.not_compared.append("num_correct")
    absent = {one.name: one.num for one, _ in report.subsets() if one.name not in reviews}
    present = sum(own.attempts for own in reviews.values())
    run.source.declared_attempts = min(present + sum(absent.values()), 2**53) or None
    failed = report.execution_summary.errored if report.execution_summary else 0
    notices += _notices(list(absent), sorted(figures.surplus), max(failed, unreviewed))
    reader = ReviewReader(model, [scorer.name for scorer in run.scorers], options.tags)
    samples = (raw for own in reviews.values() for raw in own.samples())
    repeats = None if present else range(1, 2)
    asked_for = options.tags if present else ()
    yield Log(run, samples, reader, figures.claims, repeats=repeats, asked_for=asked_for)


def _notices(absent: list[str], surplus: list[str], unreviewed: int) -> Iterator[Notice]:
    def some(subsets: list[str]) -> str:
        return excerpt(subsets[0]) + f" and {count(len(subsets) - 1, 'other')}" * bool(subsets[1:])

    if absent:
        message = f"Beside reports/, there is no file under reviews/ for the subset {some(absent)}."
        yield Notice("no-samples-file", message, "unchecked")
    if surplus:
        message = (
            f"The subset {some(surplus)} has a sample reviewed twice, or more reviews than the "
            "report counts."
        )
        yield Notice("surplus-reviews", message, "unchecked")
    if unreviewed:
        message = f"The scores leave out {count(unreviewed, 'sample')} with no review."
        yield Notice("unreviewed-samples", message)


FORMAT = Format("EvalScope", lambda found: bool(_part(found)), _read, companions=_companions)
