"""Replay a drawn sample, and say what it shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from ledger._audit.replays import Departure, Replay
from ledger._model.problems import Problem
from ledger._scoring.attempts import Attempt
from ledger._scoring.scored_run import ScoredRun
from ledger._scoring.wilson import wilson
from ledger._sharing.replay.exchange import CannotReplayError, exchange_of
from ledger._sharing.replay.files import digest_of, model_files
from ledger._sharing.replay.judge import (
    Finding,
    Trace,
    allowing_for_quantising,
    judge_reply,
    judge_sample,
)
from ledger._sharing.replay.steering import keys_of, steers
from ledger._store.verified import VerifiedLedger
from ledger._util.arguments import Progress
from ledger._util.errors import missing_extra
from ledger._util.words import count, excerpt

if TYPE_CHECKING:
    from ledger._sharing.replay.weights import Weights

Sample = Sequence[tuple[ScoredRun, Attempt]]


class Replayed(msgspec.Struct):
    finding: Finding
    departure: Departure | None = None


def require_extra() -> None:
    if not all(map(find_spec, ("torch", "transformers", "llguidance"))):
        raise missing_extra("--weights", "weights")


def load(name: str, progress: Progress) -> tuple["Weights", str]:
    """The model, and the digest of its files."""
    files = model_files(name)
    digest = digest_of(files, progress)
    return _loaded(name, tuple(files), digest), digest


@lru_cache(maxsize=1)
def _loaded(name: str, files: tuple[Path, ...], digest: str) -> "Weights":
    from ledger._sharing.replay.weights import Weights

    return Weights(name, list(files))


def traces_of(
    records: VerifiedLedger, drawn: Sample, weights: "Weights", progress: Progress
) -> list[Trace | str]:
    """For each attempt its trace, or why it has none."""
    from ledger._sharing.replay.tracing import traces_of_run

    lines = records.quote(seq for _, own in drawn for seq in (own.first, own.response))
    traces: dict[int, Trace | str] = {}
    exchanges, keys = {}, {}
    for at, (run, attempt) in enumerate(drawn):
        prompt, response = lines[attempt.first].decoded(), lines[attempt.response].decoded()
        body = run.tally.run
        time = (body.source and body.source.started) or lines[attempt.first].time
        try:
            if attempt.withheld or prompt is None or response is None:
                raise CannotReplayError("it is withheld")
            exchanges[at] = exchange_of(body, prompt, response, time)
            keys[at] = keys_of(prompt)
        except CannotReplayError as cause:
            traces[at] = str(cause)
    for label in dict.fromkeys(run.label for run, _ in drawn):
        own = [at for at in exchanges if drawn[at][0].label == label]
        for at in own:
            if steers(exchanges[at], keys[at], ((exchanges[n], keys[n]) for n in own)):
                why = "its schema offers the expected answer among options that no prompt gives"
                exchanges[at] = replace(exchanges[at], shortfall=why)
        # Prompts that start alike come together, so that the model reads that start once.
        own.sort(key=lambda at: str(exchanges[at].asked))
        found = traces_of_run(
            [exchanges[at] for at in own], weights, partial(_of_run, progress, label)
        )
        traces.update(zip(own, allowing_for_quantising(found), strict=True))
    return [traces[at] for at in range(len(drawn))]


def _of_run(progress: Progress, run: str, stage: str, done: int, total: int) -> None:
    progress(f"{stage}, run {run}", done, total)


def replayed(trace: Trace | str) -> Replayed:
    if isinstance(trace, str):
        return Replayed(Finding("unknown", trace))
    finding = judge_reply(trace)
    if finding.at is None:
        return Replayed(finding)
    step = trace.steps[finding.at]
    before = "".join(own.text or "" for own in trace.steps[: finding.at])
    before = before if len(before) <= 40 else "..." + before[-40:].split(" ", 1)[-1]
    preferred = step.rival if step.lead > 0 else step.text
    departure = Departure(finding.at + 1, before, step.text, preferred, round(step.gap, 3))
    return Replayed(finding, departure)


def conclude(
    replay: Replay, drawn: Sample, traces: Sequence[Trace | str], found: Sequence[Replayed]
) -> list[Problem]:
    """Fills in the counts and the result."""
    problems = [
        Problem("reply-does-not-fit", "error", _told(attempt, own), attempt.response, run=run.label)
        for (run, attempt), own in zip(drawn, found, strict=True)
        if own.finding.fit == "departs"
    ]
    fitting: dict[str, list[Trace]] = {}
    for (run, _), trace, own in zip(drawn, traces, found, strict=True):
        if own.finding.fit == "fits" and isinstance(trace, Trace):
            fitting.setdefault(run.label, []).append(trace)
    replay.not_fitting = [problem.record or 0 for problem in problems]
    replay.fit = sum(map(len, fitting.values()))
    replay.unknown = len(drawn) - replay.fit - len(problems)
    replay.sampled = sum(bool(own.temperature) for run in fitting.values() for own in run)
    replay.held = sum(own.is_held for run in fitting.values() for own in run)
    penalties = (trace.penalty for trace in traces if isinstance(trace, Trace))
    replay.penalty = next(filter(None, penalties), None)
    whole = _of_the_whole(fitting)
    if not whole:
        others = len(drawn) - replay.fit
        is_census = len(drawn) == replay.replies
        replay.upper_bound = others / len(drawn) if is_census else wilson(others, len(drawn))[1]
    problems += [*whole, *_unknown(drawn, found)]
    if replay.sampled:
        message = (
            f"{count(replay.sampled, 'reply', 'replies')} that fit were sampled. That shows only "
            "that the model could have drawn them: whoever has the weights can give any likely "
            "text its right probabilities."
        )
        problems.append(Problem("sampled-replies", "warning", message))
    severities = {problem.severity for problem in problems}
    if "error" in severities:
        replay.result = "failed"
    elif "unchecked" not in severities:
        replay.result = "passed"
    return problems


def _of_the_whole(fitting: dict[str, list[Trace]]) -> list[Problem]:
    """Each run by itself too, so that an honest run cannot cover for another."""
    groups: list[tuple[str | None, list[Trace]]] = [*fitting.items()]
    groups += [(None, [own for run in fitting.values() for own in run])] * (len(fitting) > 1)
    for run, traces in groups:
        fit, why, _ = judge_sample(traces)
        if fit == "departs":
            message = f"Taken together, the sample does not fit: {why}."
            return [Problem("sample-does-not-fit", "error", message, run=run)]
        if fit == "unknown":
            message = f"The sample as a whole cannot be judged: {why}."
            return [Problem("not-replayed", "unchecked", message, run=run)]
    return []


def _unknown(drawn: Sample, found: Sequence[Replayed]) -> list[Problem]:
    """One problem for each cause, with its first reply."""
    causes: Counter[str] = Counter()
    firsts: dict[str, tuple[Attempt, Replayed]] = {}
    for (_, attempt), own in zip(drawn, found, strict=True):
        if own.finding.fit == "unknown":
            kind = "".join(filter(str.isalpha, own.finding.why or ""))
            causes[kind] += 1
            firsts.setdefault(kind, (attempt, own))
    return [
        Problem(
            "not-replayed",
            "unchecked",
            f"{number:,} of {count(len(drawn), 'drawn reply', 'drawn replies')} cannot be judged. "
            f"The first is record {firsts[kind][0].response}. {_told(*firsts[kind])}",
            firsts[kind][0].response,
        )
        for kind, number in causes.most_common()
    ]


def _told(attempt: Attempt, replayed: Replayed) -> str:
    item, where, (fit, why, _) = excerpt(attempt.item, 40), replayed.departure, replayed.finding
    if where is None:
        return f"Item {item}: {why}."
    recorded, preferred = (
        "the end of the reply" if text is None else excerpt(text, 40)
        for text in (where.recorded, where.preferred)
    )
    told = f"Item {item} departs at token {where.token:,}"
    told += f", after {excerpt(where.after, 100)}" if where.after else ""
    told += f": it has {recorded}"
    told += f" where the model would have written {preferred}" if where.gap else ""
    return f"{told} ({why})." if fit == "departs" else f"{told}. But {why}."
