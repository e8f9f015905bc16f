"""Hold a run to the suite whose name or digest it carries, and say how far it departs from it."""

from collections import Counter
from collections.abc import Sequence

from ledger._formats.suites.names import has_name, shipped_suites_of
from ledger._model.bodies import Prompt
from ledger._model.entries import decode_as
from ledger._model.problems import Problem
from ledger._reading.amendments import amendments_of
from ledger._reading.suite_items import ItemComparison, Reference
from ledger._scoring.doubts.effect import percent, rates_if
from ledger._scoring.doubts.raising import Effect, doubt, effect_of
from ledger._scoring.scored_run import ScoredRun
from ledger._scoring.tally import Findings, Tally
from ledger._scoring.text import is_answerable
from ledger._store.verified import VerifiedLedger
from ledger._util.arguments import Paths, several
from ledger._util.errors import LedgerError
from ledger._util.words import count, excerpt

# The findings that are not doubts, which an audit counts under a check of their own.
CODES_OF_SUITES = ("not-the-suite", "part-of-suite", "suite-not-compared")
_EXAMPLES = 3
_Pair = tuple[ScoredRun, Reference]


def given_suites(sources: Paths) -> list[Reference]:
    """Raises LedgerError for one that cannot be read."""
    # Not as paths, since "./escalation" is a folder and "escalation" is ours.
    listed = several(sources)
    references = [Reference.load(source, given=True) for source in dict.fromkeys(listed)]
    for own in references:
        if len(own.by_id) < len(own.suite.items):
            message = f"Two items of {own.label} have one id. `ledger suite check` names them."
            raise LedgerError("bad-suite", message)
    return references


def check_suites(
    records: VerifiedLedger,
    runs: Sequence[ScoredRun],
    given: Sequence[Reference],
    findings: Findings,
) -> None:
    """A correction has its run's prompts, and so its doubts: it cannot supersede them."""
    recorded = [run for run in runs if run.scores and not run.summary.corrects]
    pairs = [(run, _comparisons(run, own)) for run, own in _pairs(recorded, given, findings)]
    by_run: dict[int | None, list[ItemComparison]] = {}
    for run, comparisons in pairs:
        by_run.setdefault(run.tally.seq, []).extend(comparisons)
    for line in records.lines_of(b"prompt", min(filter(None, by_run))) if by_run else ():
        for comparison in by_run.get(line.of, ()):
            comparison.withheld_prompts += not line.body
            if prompt := _prompt_in(line.body):
                comparison.add(prompt)
    for run, comparisons in pairs:
        for comparison in comparisons:
            comparison.finish()
        comparison = min(comparisons, key=lambda own: len(own.differences))
        comparison.reference.used = True
        _report_withheld(comparison)
        for own in (run, *(other for other in runs if other.summary.corrects == run.label)):
            own.summary.suites = [*own.summary.suites, comparison.reference.suite.name]
            if comparison.differences:
                _report_differences(own, comparison)
            elif comparison.dropped:
                _report_dropped(own, comparison)
            if own is not run:
                _report_amended(run, own, comparison)


def _comparisons(run: ScoredRun, reference: Reference) -> list[ItemComparison]:
    """With the version whose digest it has. With none, it may be of any."""
    stated = reference.stated_by(run.tally.run)
    versions = [stated] if stated else [reference, *reference.earlier]
    return [ItemComparison(run.tally, own) for own in versions]


def _prompt_in(body: bytes) -> Prompt | None:
    """None if it is withheld, or is not valid, which scoring has reported."""
    try:
        return decode_as(body, Prompt)
    except ValueError:
        return None


def _pairs(runs: list[ScoredRun], given: Sequence[Reference], findings: Findings) -> list[_Pair]:
    pairs: list[_Pair] = []
    for reference in given:
        claiming = [
            run
            for run in runs
            if has_name(run.tally.run, reference.suite.name) or reference.stated_by(run.tally.run)
        ] or [run for run in runs if _shares_its_ids(run.tally, reference)]
        pairs += [(run, reference) for run in claiming]
        if not claiming:
            message = f"No run has the name, the digest or the item ids of {reference.label}."
            findings.add(Problem("suite-not-compared", "unchecked", message))
    shipped: dict[str, Reference] = {}
    for run in runs:
        own = [reference for paired, reference in pairs if paired is run]
        for name in shipped_suites_of(run.tally.run):
            if name not in shipped:
                shipped[name] = Reference.load(name, given=False)
            # The auditor's suite takes the place of ours, but cannot vouch for our digest.
            if not own or (
                shipped[name].stated_by(run.tally.run)
                and not any(other.stated_by(run.tally.run) for other in own)
            ):
                pairs.append((run, shipped[name]))
    return pairs


def _shares_its_ids(tally: Tally, reference: Reference) -> bool:
    shared = [item.id in reference.by_id for item in tally.items()]
    return 2 * sum(shared) > min(len(shared), len(reference.by_id))


def _report_withheld(comparison: ItemComparison) -> None:
    tally, reference = comparison.tally, comparison.reference
    if hidden := comparison.withheld_prompts:
        message = (
            f"The text and key of {count(hidden, 'withheld prompt')} could not be compared with "
            f"{reference.label}."
        )
        tally.report("suite-not-compared", "unchecked" if reference.given else "warning", message)


def _report_differences(run: ScoredRun, comparison: ItemComparison) -> None:
    differences, reference = comparison.differences, comparison.reference
    is_error = comparison.by_digest or reference.given
    if is_error and run.summary.corrects:
        return
    kinds = Counter(how for own in differences.values() for how in sorted(own))
    items = sum(1 for _ in comparison.tally.items())
    claim = "has the digest of" if comparison.by_digest else "is named after"
    claim = "was compared with" if reference.given and not comparison.by_digest else claim
    message = (
        f"This run {claim} {reference.label}, but {len(differences):,} of its "
        f"{count(items, 'item')} {'differ' if len(differences) > 1 else 'differs'}: "
        f"{', '.join(f'{number:,} {how}' for how, number in kinds.items())}."
    )
    if dropped := len(comparison.dropped):
        message += f" It lacks {dropped:,} of the suite's {len(reference.by_id):,}."
    if is_error:
        shown = ", ".join(excerpt(item, 40) for item in list(differences)[:_EXAMPLES])
        run.tally.report("not-the-suite", "error", f"{message} See {shown}.")
        return
    attempts = [attempt for attempt in run.tally.attempts() if attempt.item in differences]
    scored, effect = run.scorers[0] if run.scorers else None, None
    if scored and scored.harness:
        effect = effect_of(scored, attempts, "error")
    elif scored:
        before, after = (rates_if(run.tally, 0, some, "error") for some in ((), attempts))
        effect = _largest([Effect(name, before[name], after[name]) for name in before])
    if effect and effect.without is not None and effect.matters:
        message += f" Without them, {_words(effect)}."
    doubt(
        run.tally,
        "other-items",
        message,
        attempts,
        advice="Do not quote it as that suite's score. Give other items another task name.",
        effect=effect,
        evidence=lambda attempt: ", ".join(sorted(differences[attempt.item])),
    )


def _report_dropped(run: ScoredRun, comparison: ItemComparison) -> None:
    dropped, reference = comparison.dropped, comparison.reference
    size = len(reference.by_id)
    message = (
        f"This run has only {size - len(dropped):,} of the {size:,} items of {reference.label}"
    )
    if comparison.is_by_limit:
        run.tally.report(
            "part-of-suite", "warning", f"{message}: the first, as --limit takes them."
        )
        return
    shown = ", ".join(excerpt(item.id, 40) for item in dropped[:_EXAMPLES])
    message += f", and not those that --limit takes. It lacks {shown}"
    message += " and others." if len(dropped) > _EXAMPLES else "."
    answerable = sum(is_answerable(item.expected) for item in dropped)
    # By rate: how many of its items are gone, and what each would add if it were failed.
    lost = {"task_score": (answerable, 0), "false_confidence_rate": (len(dropped) - answerable, 1)}
    effects = []
    for score in run.scores:
        gone, each = lost.get(score.metric, (0, 0))
        if gone and score.slice is None and score.k is not None and score.n is not None:
            effects.append(
                Effect(score.metric, score.value, (score.k + gone * each) / (score.n + gone))
            )
    if effect := _largest(effects):
        message += f" Had it failed those, {_words(effect)}."
    advice = "Run the whole suite, or say beside the score which items it is of."
    doubt(run.tally, "dropped-items", message, [], advice=advice, effect=effect)


def _report_amended(run: ScoredRun, corrected: ScoredRun, comparison: ItemComparison) -> None:
    """It may be right to, and gives its reason, but its score is then not the suite's."""
    amendments, matched = amendments_of(corrected), comparison.matched
    left_out = matched.keys() & amendments.leave_out
    rekeyed = {
        item
        for item, key in amendments.keys.items()
        if item in matched and key != matched[item].expected
    }
    changes = [
        f"{verb} {len(items):,}"
        for verb, items in (("leaves out", left_out), ("re-keys", rekeyed))
        if items
    ]
    if not changes:
        return
    message = (
        f"This correction {' and '.join(changes)} of the items of {comparison.reference.label}."
    )
    before = {own.metric: own.value for own in run.scores if own.slice is None}
    whole = [own for own in corrected.scores if own.slice is None and own.metric in before]
    effect = _largest([Effect(own.metric, own.value, before[own.metric]) for own in whole])
    if effect and effect.matters:
        message += (
            f" It gives {effect.metric} {percent(effect.value)}, "
            f"and run {run.label} gave {percent(effect.without)}."
        )
    changed = left_out | rekeyed
    attempts = [attempt for attempt in run.tally.attempts() if attempt.item in changed]
    advice = f"Quote run {run.label} as the suite's score, or say beside this one what it changes."
    doubt(corrected.tally, "amended-suite", message, attempts, advice=advice, effect=effect)


def _largest(effects: list[Effect]) -> Effect | None:
    def size(effect: Effect) -> float:
        _, value, without = effect
        return -1 if value is None or without is None else abs(value - without)

    return max(effects, key=size, default=None)


def _words(effect: Effect) -> str:
    return (
        f"{effect.metric} would be {percent(effect.without)} (as scored: {percent(effect.value)})"
    )
