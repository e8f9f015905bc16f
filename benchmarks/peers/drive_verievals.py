"""Drive verievals offline, by its fastest way of writing a run.

Usage: make FOLDER SAMPLES | verify FOLDER | recompute FOLDER
"""

import json
import sys
from pathlib import Path

from verievals.benchmarks.base import Benchmark, Task
from verievals.cli import keys
from verievals.ledger.merkle_log import MerkleLog
from verievals.ledger.verifier import verify_record
from verievals.models.fixture import FixtureModel
from verievals.records.store import RecordStore
from verievals.runner.config import RunConfig
from verievals.runner.engine import run_eval


def make(root, samples):
    with Path(samples).open(encoding="utf-8") as f:
        rows = [json.loads(line) for line in f]
    if not (root / "signer.key").exists():
        keys.generate_and_save(root / "signer")
    key = keys.load_signing_key(root / "signer.key")
    # An identical run is refused as a duplicate, so number the runs through the seed.
    seed = len(RecordStore(root / "records").record_ids())
    tasks = [Task(id=str(r["id"]), prompt=r["prompt"], expected=r["expected"]) for r in rows]
    bench = Benchmark(id="bench", version="1", scorer="exact_match", tasks=tasks)
    model = FixtureModel({r["prompt"]: r["response"] for r in rows})
    record = run_eval(bench, model, config=RunConfig(seed=seed), signing_key=key)
    RecordStore(root / "records").save(record)
    MerkleLog(root / "ledger").append(record)
    print("accuracy", record.body.aggregate.metrics["accuracy"])
    return 0


def verify(root, recompute=False):
    ledger = MerkleLog(root / "ledger")
    pinned = (root / "signer.pub").read_text().strip()
    ok, runs, accuracy = True, 0, None
    for record in RecordStore(root / "records").iter_records():
        extra = {}
        if recompute:
            results = record.body.results
            tasks = [Task(id=r.task_id, prompt=r.prompt, expected=r.expected) for r in results]
            extra["benchmark"] = Benchmark(
                id="bench", version="1", scorer="exact_match", tasks=tasks
            )
            extra["model"] = FixtureModel({r.prompt: r.output for r in results})
        ok &= (
            verify_record(record, ledger=ledger, **extra).ok
            and record.signature.public_key == pinned
        )
        runs, accuracy = runs + 1, record.body.aggregate.metrics["accuracy"]
    ok &= runs > 0
    print("OK" if ok else "FAIL", "runs", runs, "accuracy", accuracy)
    return 0 if ok else 1


if __name__ == "__main__":
    action, folder, *samples = sys.argv[1:]
    sys.exit(
        make(Path(folder), *samples) if samples else verify(Path(folder), action == "recompute")
    )
