"""A replication as text: the answer, and then what an auditor would be vouching for."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ledger._audit.attestations import Answers
from ledger._audit.vouched import choices_in_order, claims_in_order, scores_in_order
from ledger._model.problems import DOUBTED, Problem
from ledger._report.audit import audit_body
from ledger._report.choices import choice_text
from ledger._report.problems import in_order, problem_lines
from ledger._report.replay import replay_text
from ledger._report.text import label_of, labelled, result_line, spaced, unchecked_lines, wrap
from ledger._report.verification import yes_or_no
from ledger._report.vouched import LABEL_WIDTH, by_run, claim_text, entry_lines, score_texts, under
from ledger._sharing.replicate import ReplicationReport
from ledger._util.room import fitted
from ledger._util.words import count

_SCREEN = 45
_NONE = {
    "Scores": "none",
    "Claims": "none was checked",
    "Choices": "no rule that differs from the default was found",
}
_NOUNS = {"Scores": "run", "Claims": "claim", "Choices": "choice"}


def replication_lines(report: ReplicationReport, *, verbose: bool) -> list[str]:
    head = [*wrap(_answer(report)), "", *_answer_lines(report.answers)]
    signed = wrap(f"The result is signed in {report.attestation}.") if report.attestation else []
    texts = _texts(report, verbose=verbose)
    if verbose:
        rows = [
            line for label, own in texts.items() for line in under(label, map(entry_lines, own))
        ]
        body = audit_body(report, with_heads=False, every=True)
        unchecked = unchecked_lines(report.not_checked, verbose=True)
        return [*head, *rows, "", *body, *unchecked, "", *signed, *_result(report)]
    unchecked = unchecked_lines(report.not_checked)
    tail = [*unchecked, "", *signed, *_result(report)]
    return [*head, *_within(texts, report, _SCREEN - len(head) - len(tail)), *tail]


def _result(report: ReplicationReport) -> list[str]:
    errors = {own.code for own in report.problems if own.severity != "warning"}
    if errors == {DOUBTED}:
        doubts = sum(bool(own.doubt and not own.doubt.superseded_by) for own in report.problems)
        return [f"FAILED: the arithmetic holds, but --strict fails on {count(doubts, 'doubt')}."]
    return wrap(result_line(report, "replicated"))


def _answer(report: ReplicationReport) -> str:
    answers, labels = report.answers, Counter(map(label_of, report.problems))
    kinds = [kind for kind in ("DOUBT", "ACCEPTED DOUBT", "WARNING") if labels[kind]]
    beside = " and ".join(count(labels[kind], kind.lower()) for kind in kinds)
    if answers.result != "passed":
        worst = "error" if answers.result == "failed" else "unchecked"
        codes = list(dict.fromkeys(own.code for own in report.problems if own.severity == worst))
        start = "Not replicated" if answers.result == "failed" else "Not confirmed"
        named = ", ".join(codes[:5]) + ", ..." * (len(codes) > 5)
        return f"{start}{' under --strict' * bool(answers.strict)}: {named}."
    claims = Counter(claim.status for claim in report.claims if claim.file)
    held = f"{count(claims['holds'], 'claim')} of the write-ups checked"
    held += f", {claims['unbound']:,} bound to nothing" if claims["unbound"] else ""
    scores = count(answers.from_responses + answers.from_grades, "score")
    return f"Replicated{f', with {beside}' if beside else ''}: {scores} recomputed, {held}."


def _answer_lines(answers: Answers) -> list[str]:
    hidden = f", less the content of {count(answers.withheld_bodies, 'withheld record')}"
    recomputed = f"{count(answers.from_responses, 'score')} from responses"
    if answers.from_grades:
        recomputed += f"; {answers.from_grades:,} taken from stored grades or verdicts"
    if answers.not_recomputed:
        recomputed += f"; {answers.not_recomputed:,} NOT CHECKED"
    rows = [
        ("Intact", yes_or_no(answers.intact, "yes" + hidden * bool(answers.withheld_bodies))),
        ("Complete", yes_or_no(answers.complete, "yes, up to its checkpoint")),
        ("Signed by", answers.signed_by or "nobody you trust"),
        ("Dated by", "; ".join(answers.dated_by) or "the author's clock alone"),
        ("Recomputed", recomputed),
    ]
    for name, digest in answers.suites.items():
        rows.append(("Your suite", f"{name}, sha256:{digest}"))
    rows += [("Replay", replay_text(replay)) for replay in answers.replays]
    if answers.strict:
        rows.append(("Strict", "every page is held as strict, and no doubt is accepted"))
    return labelled(rows, LABEL_WIDTH)


def _texts(report: ReplicationReport, *, verbose: bool) -> dict[str, list[str]]:
    scores = by_run(scores_in_order(report.scores, report.claims), slices=verbose)
    choices = (
        f"Run {choice.run}: {choice_text(choice).removeprefix('Chosen rules: ')}"
        for choice in choices_in_order(report.choices)
    )
    texts = {
        "Scores": score_texts(scores, every=verbose),
        "Claims": [
            claim_text(own, 2000 if verbose else 70) for own in claims_in_order(report.claims)
        ],
        "Choices": [text if verbose else _cut(text, 300) for text in choices],
    }
    # Without scores no rule was looked at, so nothing may be said of them.
    return {
        label: own or [_NONE[label]]
        for label, own in texts.items()
        if report.scores or label != "Choices"
    }


def _cut(text: str, longest: int) -> str:
    """In the middle, since the effect on a score comes last."""
    half = longest // 2
    return text if len(text) <= longest else f"{text[:half]} ... {text[-half:]}"


def _findings(problems: Sequence[Problem]) -> Iterator[list[str]]:
    """Advice on a warning is for the publisher, and is left to --verbose."""
    advised: set[str | None] = set()
    for problem in problems:
        advice = (
            None if problem.severity == "warning" or problem.advice in advised else problem.advice
        )
        advised.add(advice)
        doubt = problem.doubt
        if doubt and doubt.accepted:
            doubt = replace(doubt, accepted=_cut(doubt.accepted, 300))
        short = replace(problem, message=_cut(problem.message, 500), advice=advice, doubt=doubt)
        yield problem_lines([short], name_runs=True, files_first=True)


def _varied(problems: Sequence[Problem]) -> list[Problem]:
    """One of each kind comes before any repeat, so that many of one cannot hide another."""
    seen: Counter[tuple[str, str]] = Counter()
    turns = []
    for problem in in_order(problems):
        seen[kind := (label_of(problem), problem.code)] += 1
        turns.append((seen[kind], problem))
    return [problem for _, problem in sorted(turns, key=lambda turn: turn[0])]


def _within(texts: dict[str, list[str]], report: ReplicationReport, room: int) -> list[str]:
    problems = _varied(report.problems)
    # Lines that count what is cut take room too, so the entries give way until all fits.
    for spare in range(2, 14):
        lists: dict[str, Iterator[list[str]]] = {
            label: map(entry_lines, own) for label, own in texts.items()
        }
        kept = fitted(lists | {"": _findings(problems)}, len, room - spare, "")
        shown = len(kept.pop(""))
        lines = []
        for label, entries in kept.items():
            if more := len(texts[label]) - len(entries):
                rest = count(more, f"more {_NOUNS[label]}")
                if label == "Claims":
                    cut = Counter(own.status for own in claims_in_order(report.claims)[-more:])
                    rest += f" ({', '.join(f'{status}: {n:,}' for status, n in cut.items())})"
                entries.append(entry_lines(f"... and {rest}; see --verbose."))
            lines += under(label, entries)
        found = [line for entry in _findings(in_order(problems[:shown])) for line in entry]
        lines += ["", *spaced(found + _unshown(problems[shown:]))]
        if len(lines) <= room:
            break
    return lines


def _unshown(problems: Sequence[Problem]) -> list[str]:
    kinds = Counter((label_of(problem), problem.code) for problem in in_order(problems))
    named = ", ".join(f"{n:,} {label} [{code}]" for (label, code), n in kinds.items())
    return wrap(f"... and {named}; see --verbose.") if problems else []
