"""Verifying and rescoring on a real Dask scheduler with worker processes, on loopback."""

import json
import subprocess
import sys
import time
from pathlib import Path

import msgspec
import pytest
from support import cli_json, codes, read_lines, row, write_lines, write_table

import ledger

pytestmark = pytest.mark.scale


@pytest.fixture
def cluster():
    from distributed import Client

    def started(*words):
        command = [
            sys.executable,
            "-m",
            *words,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            "found.json",
        ]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL)

    scheduler = started("distributed.cli.dask_scheduler", "--port", "0")
    workers = [
        started("distributed.cli.dask_worker", "--no-nanny", "--nthreads", "1") for _ in range(2)
    ]
    try:
        deadline = time.monotonic() + 60
        while not Path("found.json").exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        with Client(scheduler_file="found.json") as client:
            client.wait_for_workers(2, 60)
        yield json.loads(Path("found.json").read_text())["address"], workers
    finally:
        for process in (*workers, scheduler):
            process.kill()
            process.wait()


def test_results_are_identical_even_when_a_worker_is_killed(book, cluster):
    (address, workers), key = cluster, book.verifier_key
    ledger.import_logs(book, write_table([row(str(n % 3), "1", id=n) for n in range(8000)]))
    ledger.bundle("evals.zip")
    for command in ("verify", "recompute-scores"):
        for place in ("evals.ledger", "evals.zip"):
            assert cli_json(command, place, "--key", key, "--scheduler", address) == cli_json(
                command, place, "--key", key
            )

    steps = []

    def kill_a_worker(stage, done, total):
        steps.append(done)
        if len(steps) == 2:
            workers[0].kill()

    found = ledger.recompute_scores(book, key=key, scheduler=address, progress=kill_a_worker)
    assert found.ok and len(steps) > 8 and workers[0].poll() is not None
    assert msgspec.to_builtins(found) == msgspec.to_builtins(ledger.recompute_scores(book, key=key))

    lines = read_lines(book)
    write_lines(book, lines[:20_000] + lines[20_001:])
    assert codes(ledger.verify(book, key=key, scheduler=address)) == ["missing-record"]
