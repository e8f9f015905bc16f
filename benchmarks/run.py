"""Time `ledger` beside its peers in one go, and print each ratio against its target."""

import argparse
import os
import select
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from workload import write_rivals, write_samples

HERE = Path(__file__).resolve().parent
# The environments, which are installed once.
KEPT = Path(os.environ.get("BENCHMARK_KEPT") or HERE / ".kept").resolve()
PEERS = {
    "verievals": "verievals==0.1.0",
    "evalseal": "evalseal==2.2.0",
    "inspect": "inspect-ai==0.3.298",
}
LEDGER = KEPT / "ledger/bin/ledger"
ROUNDS = 5
GROUPS = ["peers", "runs", "large", "inspect", "questions"]
WORK = ("`import`", "`verify --fast`", "`recompute-scores`")
READS = (["verify", "--fast"], ["recompute-scores"])


class Taken(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command) -> Taken:
    """Wall time, and the peak of the resident memory of all its processes together."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=output)
        ended = os.pidfd_open(process.pid)
        while not select.select([ended], [], [], 0.2)[0]:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))
        taken = Taken(time.perf_counter() - start, peak / 1e6)
        os.close(ended)
        output.seek(0)
        if process.wait():
            sys.exit(f"{command} failed:\n{output.read().decode()[-2000:]}")
    print(
        *(Path(str(word)).name for word in command),
        f"{taken.seconds:.2f} s, {taken.megabytes:.0f} MB",
        file=sys.stderr,
    )
    return taken


def median_seconds(*commands) -> list[float]:
    """Of short commands, taken in turn so that a noisy moment hits them alike."""
    times = [[] for _ in commands]
    for turn in range(9):
        for own, command in zip(times, commands, strict=True):
            start = time.perf_counter()
            subprocess.run(
                [str(word).format(turn) for word in command], check=True, capture_output=True
            )
            own.append(time.perf_counter() - start)
    return [statistics.median(own) for own in times]


def installed(name: str, requirement: str | Path) -> Path:
    """Each in an environment of its own, as a user has it."""
    folder = KEPT / name
    if not (folder / "ready").exists() or name == "ledger":
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", requirement], check=True)
        (folder / "ready").touch()
    return folder


def peer(name: str) -> list[Path]:
    return [installed(name, PEERS[name]) / "bin/python", HERE / f"peers/drive_{name}.py"]


def ours(name: str) -> list[Taken]:
    """Import, fast verification and recomputing."""
    shutil.rmtree(name, ignore_errors=True)
    subprocess.run([LEDGER, "init", "--ledger", name], check=True, capture_output=True)
    return [
        measure(LEDGER, *words, "--ledger", name) for words in (["import", f"{name}.jsonl"], *READS)
    ]


def theirs(name: str, driver: list[Path]) -> list[Taken]:
    shutil.rmtree(name, ignore_errors=True)
    actions = (["make", name, "one.jsonl"], ["verify", name], ["recompute", name])
    return [measure(*driver, *action) for action in actions]


def in_turn(sides: dict[str, Callable[[], list[Taken]]]) -> dict[str, list[Taken]]:
    """For each side's steps, the median time and the largest memory of several rounds."""
    rounds = [
        {name: side() for name, side in sides.items() if name != "large" or turn % 2 == 0}
        for turn in range(ROUNDS)
    ]
    return {
        name: [
            Taken(
                statistics.median(one.seconds for one in step), max(one.megabytes for one in step)
            )
            for step in zip(*(own[name] for own in rounds if name in own), strict=True)
        ]
        for name in sides
    }


def show(
    work: str,
    own: float,
    against: float,
    target: float | None,
    unit: str = "s",
    least: bool = False,
) -> None:
    ratio = own / against
    judged = "None |"
    if target is not None:
        met = "yes" if (ratio >= target if least else ratio <= target) else "NO"
        judged = f"{'≥' if least else '≤'} {target} | {met}"
    cells = [f"{one:,.0f} {unit}" if one > 99 else f"{one:.3g} {unit}" for one in (own, against)]
    print(
        f"| {work} | {' | '.join(cells)} | {ratio:.2f} | {judged} |",
        flush=True,
    )


def bare_signatures_a_second() -> float:
    key, message = Ed25519PrivateKey.generate(), bytes(85)
    signature, public, start = key.sign(message), key.public_key(), time.perf_counter()
    for _ in range(20_000):
        public.verify(signature, message)
    return 20_000 / (time.perf_counter() - start)


def beside_peers(taken: dict[str, list[Taken]]) -> None:
    own = taken["one"]
    for work, mine, first, second, target in zip(
        WORK, own, taken["verievals"], taken["evalseal"], (1.2, 0.5, 0.5), strict=True
    ):
        fastest = min(first.seconds, second.seconds)
        show(f"{work}, against the faster peer", mine.seconds, fastest, target)
    full = measure(LEDGER, "verify", "--ledger", "one")
    records = int(Path("one/checkpoint").read_text().split("\n")[1])
    show(
        "`verify`, against a bare loop",
        records / full.seconds,
        bare_signatures_a_second(),
        1.6,
        "a second",
        least=True,
    )
    helps = median_seconds([LEDGER, "--help"], [KEPT / "verievals/bin/verievals", "--help"])
    show("`--help`, against verievals", *helps, 1.0)
    show(
        "Peak memory, against the limit", max(one.megabytes for one in (*own, full)), 250, 1.0, "MB"
    )


def beside_inspect() -> None:
    driver, logs = peer("inspect"), KEPT / "log"
    if not list(logs.glob("*.eval")):
        write_samples(Path("inspect.jsonl"), 10_000)
        measure(*driver, "make", logs, "inspect.jsonl")
    own, other = measure(LEDGER, "check", logs), measure(*driver, "recompute", logs)
    show("`check` of 10,000 samples, against Inspect", own.seconds, other.seconds, 0.2)


def against_one_run(name: str, taken: list[Taken], one: list[Taken], target: float) -> None:
    for work, own, base in zip(WORK, taken, one, strict=True):
        show(f"{work} of {name}", own.seconds, base.seconds, target)


def at_ten_times(taken: list[Taken], one: list[Taken]) -> None:
    against_one_run("ten times the samples", taken, one, 11)
    show(
        "Peak memory of those, against the limit",
        max(own.megabytes for own in taken),
        500,
        1.0,
        "MB",
    )
    write_samples(Path("few.jsonl"), 100)
    subprocess.run([LEDGER, "init", "--ledger", "empty"], check=True, capture_output=True)
    appends = (
        [LEDGER, "import", "few.jsonl", "--model", "m{}", "--ledger", name]
        for name in ("large", "empty")
    )
    show("Appending 100 to that, against a new ledger", *median_seconds(*appends), 1.2)


def filled(name: str) -> list:
    shutil.rmtree(name, ignore_errors=True)
    subprocess.run([LEDGER, "init", "--ledger", name], check=True, capture_output=True)
    measure(LEDGER, "import", f"{name}.jsonl", "--ledger", name)
    return [LEDGER, "--ledger", name]


def of_forty_runs() -> list[Taken]:
    """Each round has a new ledger, so that no question gains from having been asked before."""
    ledger = filled("forty")
    key = subprocess.check_output([*ledger, "key", "export"], text=True).strip()
    stranger = ["env", f"LEDGER_HOME={tempfile.mkdtemp(dir='.')}"]
    return [
        measure(*ledger, "note", "m7", "--item", "s000123", "The key may be outdated."),
        measure(*ledger, "failures", "m23"),
        measure(*stranger, *ledger, "failures", "m23", "--key", key),
        measure(*ledger, "recompute-scores"),
    ]


def questions() -> None:
    write_rivals(Path("forty.jsonl"), 40, 1000)
    write_rivals(Path("crowd.jsonl"), 200, 100)
    crowd = filled("crowd")
    asked = ("compare", "recompute-scores")
    taken = in_turn(
        {"forty": of_forty_runs, "crowd": lambda: [measure(*crowd, own) for own in asked]}
    )
    note, failures, elsewhere, whole = (own.seconds for own in taken["forty"])
    show("`note` on one of 40 runs of 1,000, against `recompute-scores`", note, whole, 0.25)
    show("`failures MODEL` there, against the same", failures, whole, 0.5)
    show("The same, as the first question on another machine", elsewhere, whole, None)
    times = (own.seconds for own in taken["crowd"])
    show("Bare `compare` of 200 runs of 100, against `recompute-scores`", *times, 3)


def at_scale(groups: list[str], samples: int) -> None:
    sizes = {"one": (samples, 1)}
    sizes |= {"many": (samples, samples // 100)} if "runs" in groups else {}
    sizes |= {"large": (10 * samples, 1)} if "large" in groups else {}
    for name, size in sizes.items():
        write_samples(Path(f"{name}.jsonl"), *size)
    peers = ("verievals", "evalseal") if "peers" in groups else ()
    sides = {name: partial(theirs, name, peer(name)) for name in peers}
    results = in_turn(sides | {name: partial(ours, name) for name in sizes})
    if peers:
        beside_peers(results)
    if "many" in results:
        against_one_run("runs of 100, against one run", results["many"], results["one"], 1.5)
    if "large" in results:
        at_ten_times(results["large"], results["one"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=100_000)
    parser.add_argument("--only", nargs="+", default=GROUPS, choices=GROUPS, help="groups of rows")
    asked = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    # Else the installed package might not be the one that is timed.
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["LEDGER_HOME"] = f"{scratch}/home"
        installed("ledger", HERE.parent)
        print("| Work | Ours | Against | Ratio | Target | Met |\n|---|---|---|---|---|---|")
        if {"peers", "runs", "large"} & set(asked.only):
            at_scale(asked.only, asked.samples)
        if "inspect" in asked.only:
            beside_inspect()
        if "questions" in asked.only:
            questions()
