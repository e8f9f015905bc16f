"""A replay under open weights as text."""

import math

from ledger._audit.replays import Replay
from ledger._report.tables import shorten
from ledger._report.text import labelled, wrap
from ledger._util.words import count


def replay_lines(replay: Replay) -> list[str]:
    drawn = f"{replay.drawn:,} of {count(replay.replies, 'reply', 'replies')} of {_source(replay)}"
    penalty = f", with a server's default repetition penalty of {replay.penalty}"
    rows = [
        ("Drawn", f"{drawn}, with the nonce {replay.nonce}"),
        ("Weights", f"{replay.weights}, run in {replay.precision}{penalty * bool(replay.penalty)}"),
        ("Digest", f"sha256:{replay.sha256}"),
    ]
    if replay.upper_bound is not None and replay.fit:
        rows.append(("Shows", _bound(replay)))
    if len(replay.not_fitting) > max(2, replay.drawn / 3):
        causes = "other weights, a 4-bit copy, or a prompt or setting that was not recorded"
        rows.append(("Note", f"so many may depart with no edit, because of {causes}"))
    return [*wrap(f"Replayed: {_counts(replay)}."), "", *labelled(rows), ""]


def replay_text(replay: Replay) -> str:
    """In one sentence, beside a replication or an attestation."""
    text = f"{replay.result.replace('-', ' ')} for {_source(replay)} under "
    text += f"{shorten(replay.weights, 80)} (sha256:{replay.sha256[:16]}): {_counts(replay)}"
    return text + (f"; {_bound(replay)}" if replay.result == "passed" else "")


def _source(replay: Replay) -> str:
    runs = ", ".join(replay.runs[:6]) + ", ..." * (len(replay.runs) > 6)
    models = shorten(", ".join(replay.models), 80)
    return f"{'run' if len(replay.runs) == 1 else 'runs'} {runs} ({models})"


def _counts(replay: Replay) -> str:
    text = f"{replay.fit:,} of {count(replay.drawn, 'reply', 'replies')} fit"
    text += " one by one, but not together" * (replay.upper_bound is None)
    text += f" ({replay.held:,} under the publisher's schema)" * bool(replay.held)
    text += f" ({replay.sampled:,} only as possible samples)" * bool(replay.sampled)
    text += f", {len(replay.not_fitting):,} did not" * bool(replay.not_fitting)
    return text + f", {replay.unknown:,} could not be judged" * bool(replay.unknown)


def _bound(replay: Replay) -> str:
    share = math.ceil((replay.upper_bound or 0) * 1000 - 1e-9) / 10
    text = f"at most {share:g}% of the {count(replay.replies, 'reply', 'replies')} do not fit"
    text += ", since all were drawn" if replay.drawn == replay.replies else ", with 95% confidence"
    return text + ", counting those not judged as not fitting" * bool(replay.unknown)
