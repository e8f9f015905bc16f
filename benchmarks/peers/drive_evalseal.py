"""Drive evalseal offline, with its cassette written in bulk, which is its best case.

Usage: make FOLDER SAMPLES | verify FOLDER | recompute FOLDER
"""

import json
import os
import sys
from pathlib import Path

from evalseal.adapters.dataset import Dataset
from evalseal.adapters.recording import FORMAT_VERSION, Cassette
from evalseal.adapters.scorer import ExactMatchScorer
from evalseal.adapters.target import OpenAICompatibleTarget
from evalseal.anchor import check_artifacts
from evalseal.executor import run_eval
from evalseal.ledger import load_all, seal_and_append, verify_chain
from evalseal.signing import generate_keypair, sign_head, verify_signatures

URL = "local://mock"  # only a cassette key: replay mode never opens a connection
LEDGER, KEY, PUB = Path("ledger.jsonl"), Path("signer.key"), Path("signer.pub")


def replay(dataset, cassette):
    target = OpenAICompatibleTarget(
        "mock", Cassette(cassette, record=False), base_url=URL, temperature=0.0
    )
    return run_eval(
        Dataset.from_jsonl(dataset),
        target,
        ExactMatchScorer(),
        n_repeats=1,
        dataset_path=dataset,
        artifact_paths={"dataset": dataset, "cassette": cassette},
    )


def make(root, samples):
    samples = Path(samples).resolve()
    root.mkdir(parents=True, exist_ok=True)
    os.chdir(root)  # evalseal seals artifact paths relative to the working directory
    if not KEY.exists():
        generate_keypair(KEY, PUB)
    run = len(list(Path().glob("cassette-*.json")))
    dataset, cassette = f"dataset-{run}.jsonl", f"cassette-{run}.json"
    tape, entries = Cassette(cassette, record=False), {}
    with (
        Path(samples).open(encoding="utf-8") as src,
        Path(dataset).open("w", encoding="utf-8") as out,
    ):
        for line in src:
            r = json.loads(line)
            out.write(
                json.dumps(
                    {"case_id": str(r["id"]), "prompt": r["prompt"], "expected": r["expected"]}
                )
                + "\n"
            )
            body = {
                "model": "mock",
                "messages": [{"role": "user", "content": r["prompt"]}],
                "temperature": 0.0,
            }
            request = {"url": URL, "body": body}
            reply = {"model": "mock", "choices": [{"message": {"content": r["response"]}}]}
            entries[tape.entry_key(request, 0)] = reply
    stored = json.dumps({"version": FORMAT_VERSION, "entries": entries})
    Path(cassette).write_text(stored, encoding="utf-8")
    del tape, entries, stored
    accuracy = seal_and_append(replay(dataset, cassette), LEDGER, relink=True).aggregate.mean_score
    sign_head(LEDGER, KEY)
    print("accuracy", accuracy)
    return 0


def verify(root, recompute=False):
    os.chdir(root)
    ok = verify_chain(LEDGER)[0] and verify_signatures(LEDGER, str(PUB))[0]
    runs, accuracy = 0, None
    for record in load_all(LEDGER):
        ok &= all(a.status == "ok" for a in check_artifacts(record))
        if recompute:
            paths = {a.role: a.path for a in record.manifest.artifacts}
            again = replay(paths["dataset"], paths["cassette"])
            ok &= [c.scores for c in again.results] == [c.scores for c in record.results]
            ok &= again.aggregate.mean_score == record.aggregate.mean_score
        runs, accuracy = runs + 1, record.aggregate.mean_score
    print("OK" if ok else "FAIL", "runs", runs, "accuracy", accuracy)
    return 0 if ok else 1


if __name__ == "__main__":
    action, folder, *samples = sys.argv[1:]
    sys.exit(
        make(Path(folder), *samples) if samples else verify(Path(folder), action == "recompute")
    )
