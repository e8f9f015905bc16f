"""Time `ledger` beside its peers in one go, and print each ratio against its target."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from workload import write_samples

HERE = Path(__file__).resolve().parent
KEPT = HERE / ".kept"
PEERS = {
    "verievals": "verievals==0.1.0",
    "evalseal": "evalseal==2.2.0",
    "inspect": "inspect-ai==0.3.298",
}
LEDGER = Path(sys.executable).with_name("ledger")
READS = (["verify", "--fast"], ["recompute-scores"])


class Taken(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command) -> Taken:
    """Wall time, and the peak of the resident memory of all its processes together."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=output)
        while True:
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.25)
                break
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_info().rss for one in family))
        taken = Taken(time.perf_counter() - start, peak / 1e6)
        output.seek(0)
        if status:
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


def peer(name: str) -> list[Path]:
    folder = KEPT / name
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", PEERS[name]], check=True)
        (folder / "ready").touch()
    return [folder / "bin/python", HERE / f"peers/drive_{name}.py"]


def ours(name: str, samples: int, models: int = 1) -> list[Taken]:
    """Import, fast verification and recomputing."""
    write_samples(Path(f"{name}.jsonl"), samples, models)
    subprocess.run([LEDGER, "init", "--ledger", name], check=True, capture_output=True)
    return [
        measure(LEDGER, *words, "--ledger", name) for words in (["import", f"{name}.jsonl"], *READS)
    ]


def show(
    work: str, own: float, against: float, target: float, unit: str = "s", least: bool = False
) -> None:
    ratio = own / against
    met = "yes" if (ratio >= target if least else ratio <= target) else "NO"
    sign = "≥" if least else "≤"
    cells = [f"{one:,.0f} {unit}" if one > 99 else f"{one:.3g} {unit}" for one in (own, against)]
    print(
        f"| {work} | {' | '.join(cells)} | {ratio:.2f} | {sign} {target} | {met} |",
        flush=True,
    )


def bare_signatures_a_second() -> float:
    key, message = Ed25519PrivateKey.generate(), bytes(85)
    signature, public, start = key.sign(message), key.public_key(), time.perf_counter()
    for _ in range(20_000):
        public.verify(signature, message)
    return 20_000 / (time.perf_counter() - start)


def beside_peers(samples: int) -> list[Taken]:
    drivers = {name: peer(name) for name in ("verievals", "evalseal")}
    own = ours("one", samples)
    for work, taken, action, target in zip(
        ("`import`", "`verify --fast`", "`recompute-scores`"),
        own,
        ("make", "verify", "recompute"),
        (1.0, 0.5, 0.5),
        strict=True,
    ):
        theirs = [
            measure(*driver, action, name, *["one.jsonl"] * (action == "make")).seconds
            for name, driver in drivers.items()
        ]
        show(f"{work}, against the faster peer", taken.seconds, min(theirs), target)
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
    return own


def beside_inspect() -> None:
    driver, logs = peer("inspect"), KEPT / "log"
    if not list(logs.glob("*.eval")):
        write_samples(Path("inspect.jsonl"), 10_000)
        measure(*driver, "make", logs, "inspect.jsonl")
    own, theirs = measure(LEDGER, "check", logs), measure(*driver, "recompute", logs)
    show("`check` of 10,000 samples, against Inspect", own.seconds, theirs.seconds, 0.2)


def against_one_run(name: str, taken: list[Taken], one: list[Taken], target: float) -> None:
    for work, own, base in zip(
        ("`import`", "`verify --fast`", "`recompute-scores`"), taken, one, strict=True
    ):
        show(f"{work} of {name}", own.seconds, base.seconds, target)


def at_ten_times(samples: int, one: list[Taken]) -> None:
    taken = ours("large", 10 * samples)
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=100_000)
    parser.add_argument("--without", nargs="*", default=[], choices=["inspect", "runs", "large"])
    asked = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["LEDGER_HOME"] = f"{scratch}/home"
        print("| Work | Ours | Against | Ratio | Target | Met |\n|---|---|---|---|---|---|")
        base = beside_peers(asked.samples)
        if "inspect" not in asked.without:
            beside_inspect()
        if "runs" not in asked.without:
            against_one_run(
                "runs of 100, against one run",
                ours("many", asked.samples, asked.samples // 100),
                base,
                1.5,
            )
        if "large" not in asked.without:
            at_ten_times(asked.samples, base)
