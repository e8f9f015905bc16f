"""Drive Inspect offline. It signs nothing, so its verify only reads and adds up grades.

Usage: make FOLDER SAMPLES | verify FOLDER | recompute FOLDER
"""

import json
import sys
from pathlib import Path

from inspect_ai import Task, eval, score
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSample, read_eval_log, recompute_metrics, write_eval_log
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageUser,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.scorer import Score, match


def scorer():
    return match(location="exact")


def accuracy(log):
    return log.results.scores[0].metrics["accuracy"].value


def run(rows, log_dir, **options):
    answers = {r["prompt"]: r["response"] for r in rows}

    def reply(messages, tools, tool_choice, config):
        out = ModelOutput.from_content("mockllm", answers[messages[-1].text])
        out.usage = (
            ModelUsage()
        )  # without usage, mockllm counts tokens and so downloads a tokenizer
        return out

    task = Task(
        [Sample(id=r["id"], input=r["prompt"], target=r["expected"]) for r in rows], scorer=scorer()
    )
    model = get_model("mockllm/model", custom_outputs=reply, memoize=False)
    return eval(
        task, model=model, log_dir=str(log_dir), display="none", ctl_server=False, **options
    )[0]


def make(root, samples):
    with Path(samples).open(encoding="utf-8") as f:
        rows = [json.loads(line) for line in f]
    location = run(rows[:1], root).location  # a genuine header, to which samples are added
    log = read_eval_log(location)
    log.samples = [
        EvalSample(
            id=r["id"],
            epoch=1,
            input=r["prompt"],
            target=r["expected"],
            messages=[
                ChatMessageUser(content=r["prompt"]),
                ChatMessageAssistant(content=r["response"]),
            ],
            output=ModelOutput.from_content("mockllm", r["response"]),
            scores={"match": Score(value="C" if r["response"] == r["expected"] else "I")},
        )
        for r in rows
    ]
    log.eval.dataset.samples, log.eval.dataset.sample_ids = len(rows), [r["id"] for r in rows]
    recompute_metrics(log)
    Path(location).unlink()
    write_eval_log(log, location)
    print("accuracy", accuracy(log))
    return 0


def verify(root, rescore=False):
    ok, runs, stored = True, 0, None
    for path in sorted([*root.glob("*.eval"), *root.glob("*.json")]):
        log = read_eval_log(str(path))
        stored = accuracy(log)
        if rescore:
            log = score(
                log, scorer(), model="mockllm/model", action="overwrite", display="none", copy=False
            )
        else:
            recompute_metrics(log)
        ok &= abs(accuracy(log) - stored) < 1e-12
        runs += 1
    ok &= runs > 0
    print("OK" if ok else "FAIL", "runs", runs, "accuracy", stored)
    return 0 if ok else 1


if __name__ == "__main__":
    action, folder, *samples = sys.argv[1:]
    sys.exit(
        make(Path(folder), *samples) if samples else verify(Path(folder), action == "recompute")
    )
