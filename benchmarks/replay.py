"""How often `spot-check --weights` is wrong, on a run that is known to be honest.

    python benchmarks/replay.py suite FOLDER SEED SIZE      short questions, to run without a schema
    python benchmarks/replay.py measure LEDGER KEY WEIGHTS SIBLING RUN...

`measure` replays every reply, then 100 from their text alone, and 30 under the sibling's weights.
It edits up to 60 wrong answers to be right, dropping their recorded tokens as a forger would, and
replays those. From these it judges 1,000 samples of 60, each from a copy of the run in which
another tenth is edited.
"""

import json
import random
import re
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from ledger._analysis.runs import select
from ledger._reading.scored_ledger import ScoredLedger
from ledger._scoring.calls import Call
from ledger._scoring.wilson import wilson
from ledger._sharing.replay import judge
from ledger._sharing.replay.exchange import exchange_of
from ledger._sharing.replay.sample import load, replayed, traces_of
from ledger._sharing.replay.tracing import trace_of
from ledger._store.verify import Scrutiny
from ledger._util.arguments import no_progress

SUITE = """name = "sums"
items = "items.jsonl"
[settings]
temperature = 0
max_tokens = 32
[default]
system = "Answer in one short sentence."
"""
QUESTIONS = [
    ("What is {a} + {b}?", lambda a, b: a + b),
    ("What is {a} times {b}?", lambda a, b: a * b),
    ("I had {a} apples and got {b} more. How many do I have?", lambda a, b: a + b),
    ("Which is larger, {a} or {b}?", max),
]
SAMPLE, SAMPLES, EDITS, UNDER_SIBLING, AS_TEXT = 60, 1000, 60, 30, 100


def suite(folder, seed, size):
    chance, items = random.Random(seed), {}
    while len(items) < int(size):
        (question, answer), (a, b) = chance.choice(QUESTIONS), chance.sample(range(3, 99), 2)
        items[question.format(a=a, b=b)] = str(answer(a, b))
    Path(folder).mkdir()
    Path(folder, "suite.toml").write_text(SUITE)
    rows = ({"id": f"q{n}", "input": q, "expected": a} for n, (q, a) in enumerate(items.items()))
    Path(folder, "items.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def made_right(run, prompt, response):
    """The reply with only its answer changed, if that makes it right."""
    text = response.text
    if start := re.search(r'"answer"\s*:\s*', text):
        try:
            end = json.JSONDecoder().raw_decode(text, start.end())[1]
        except ValueError:
            return None
        text = text[: start.end()] + json.dumps(prompt.expected) + text[end:]
    elif numbers := list(re.finditer(r"\d+", text)):
        text = text[: numbers[-1].start()] + prompt.expected + text[numbers[-1].end() :]
    edited = msgspec.structs.replace(response, text=text, logprobs=[])
    outcome = run.tally.rules.derive(Call(prompt, edited))[0].result.outcome
    return (
        edited if outcome == ("correct" if prompt.expected != "ESCALATE" else "abstained") else None
    )


def without_tokens(run, prompt, response):
    return msgspec.structs.replace(response, logprobs=[])


def changed_traces(records, attempts, honest, weights, change, most):
    exchanges = {}
    for at in random.Random(1).sample(range(len(attempts)), len(attempts)):
        run, attempt = attempts[at]
        lines = records.quote([attempt.first, attempt.response])
        prompt, response = (line.decoded() for line in lines.values())
        is_wanted = len(exchanges) < most and (change != made_right or attempt.outcome == "wrong")
        if is_wanted and (edited := change(run, prompt, response)):
            exchange = exchange_of(run.tally.run, prompt, response, lines[attempt.first].time)
            exchanges[at] = replace(exchange, response=edited)
    penalties = {penalty.factor: penalty for penalty in weights.penalties}
    return {
        at: trace_of(exchanges[at], weights, penalties.get(honest[at].penalty))
        for at in sorted(exchanges, key=lambda at: str(exchanges[at].asked))
    }


def status(traces):
    traces = judge.allowing_for_quantising(traces)
    fits = [replayed(trace).finding.fit for trace in traces]
    fitting = [trace for trace, fit in zip(traces, fits, strict=True) if fit == "fits"]
    fits.append(judge.judge_sample(fitting).fit)
    return 1 if "departs" in fits else 3 if "unknown" in fits else 0


def share(name, k, n):
    low, high = wilson(k, n)
    print(f"{name}: {k} of {n}, {k / n:.1%} ({low:.1%} to {high:.1%})", flush=True)


def tell(name, traces):
    fits = [replayed(trace).finding.fit for trace in traces]
    share(f"{name}, replies that do not fit", fits.count("departs"), len(fits))
    print(f"{name}: {fits.count('unknown')} not judged, status {status(traces)}", flush=True)


def measure(ledger, key, name, sibling, *runs):
    scored = ScoredLedger(ledger, Scrutiny(key), accept_grades=True)
    chosen = select(scored.runs, runs)
    attempts = [(run, own) for run in chosen for own in run.tally.attempts() if not own.failed]
    weights, _ = load(name, no_progress)
    honest = traces_of(scored.records, attempts, weights, no_progress)
    tell("Honest", honest)
    gaps = (step.gap for trace in honest for step in trace.steps)
    print(f"Largest gap {max(gaps):.2f}, in {sum(len(own.steps) for own in honest):,} tokens")
    changed = partial(changed_traces, scored.records, attempts, honest, weights)
    tell("Text alone", list(changed(without_tokens, AS_TEXT).values()))
    edited = changed(made_right, EDITS)
    tell("Edited", list(edited.values()))
    chance, failed, alarms, everyone = random.Random(1), 0, 0, range(len(honest))
    for _ in range(SAMPLES):
        forged = set(chance.sample(sorted(edited), min(len(edited), len(honest) // 10)))
        drawn = chance.sample(everyone, min(SAMPLE, len(honest)))
        failed += status([edited[at] if at in forged else honest[at] for at in drawn]) == 1
        alarms += status([honest[at] for at in drawn]) == 1
    print(f"Of {SAMPLES} samples, {failed} fail with {len(forged)} edits and {alarms} with none")
    drawn = random.Random(1).sample(attempts, min(UNDER_SIBLING, len(attempts)))
    tell("Sibling", traces_of(scored.records, drawn, load(sibling, no_progress)[0], no_progress))


if __name__ == "__main__":
    {"suite": suite, "measure": measure}[sys.argv[1]](*sys.argv[2:])
