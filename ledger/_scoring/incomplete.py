"""Why a run is not whole: it never closed, was abandoned, or lacks attempts."""

from ledger._model.bodies import Close
from ledger._scoring.tally import Tally
from ledger._util.words import count


def report_incomplete(
    tally: Tally, close: Close | None, close_seq: int | None, expected: int
) -> None:
    source = tally.run.source
    progress = f"{tally.recorded:,} of {count(expected, 'sample' if source else 'attempt')}"
    if close is None:
        advice = f"If it will never finish: `ledger abandon {tally.label} --reason ...`."
        if source and tally.run.fingerprint:
            advice = f"Repeat its import to finish it. {advice}"
        elif not (source or tally.run.suite):
            advice = f"Its loop can go on with resume=True. {advice}"
        message = f"The run was never closed; it has {progress}."
        tally.report("unfinished-run", "unchecked", message, advice=advice)
    elif close.status == "abandoned":
        message = (
            f"Abandoned after {progress}, and not scored. Reason: {close.reason or 'none given'}"
        )
        tally.report("abandoned-run", "warning", message, close_seq)
        if close.scores or close.counts or not (close.reason or "").strip():
            message = "An abandoned run closes with a reason, and with no counts or scores."
            tally.report("invalid-record", "error", message, close_seq)
    elif tally.planned < tally.run.planned:
        message = f"The plan lists {tally.planned:,} of the {count(expected, 'attempt')} declared."
        tally.report("bad-plan", "error", message)
    else:
        missing = expected - tally.recorded
        message = f"Only {progress} present, {missing:,} missing: the scores cannot be confirmed."
        tally.report(
            "missing-samples", "unchecked", message if expected else "There are no samples."
        )
