"""A folder, several files or a zip: what is read, what is named and what is ignored."""

import gzip
import json
import os
import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest
from support import codes, row, write_table

import ledger
from ledger._formats import archive, detect
from ledger._formats.tables import reader as tables


def write(name, content):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=1)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def table(name, reply="a"):
    return write(name, f"id,prompt,response,expected\nq1,{Path(name).stem}?,{reply},a\n")


def harness_log(folder, reported=0.5):
    """As lm-evaluation-harness writes it, with one of two replies right."""
    time = "2026-01-01T00-00-00.000000"
    config = {"output_type": "generate_until", "metric_list": [{"metric": "exact_match"}]}
    results = {
        "results": {"t": {"alias": "t", "exact_match,none": reported}},
        "configs": {"t": {"task": "t", **config}},
        "versions": {"t": 1},
        "n-shot": {"t": 0},
        "n-samples": {"t": {"original": 2, "effective": 2}},
        "config": {"model": "hf"},
        "model_name": Path(folder).name,
    }
    rows = [
        {"doc_id": number, "doc": {}, "target": "a", "resps": [[reply]], "filter": "none"}
        | {"arguments": {"gen_args_0": {"arg_0": f"{folder} {number}?", "arg_1": {}}}}
        | {"filtered_resps": [reply], "metrics": ["exact_match"], "exact_match": reply == "a"}
        for number, reply in enumerate("ab")
    ]
    write(f"{folder}/samples_t_{time}.jsonl", "\n".join(map(json.dumps, rows)))
    return write(f"{folder}/results_{time}.json", results)


def zipped(name, members):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as file:
        for inner, content in members.items():
            file.writestr(inner, content)
    return name


def named(report):
    return {problem.file: problem.code for problem in report.problems if problem.run is None}


def test_a_hidden_folders_wrong_headline_fails():
    harness_log("out/base")
    assert ledger.check("out").ok
    harness_log("out/.__out__model", reported=0.9)
    report = ledger.check("out")
    assert (len(report.runs), report.exit_code) == (2, 1)


def test_tools_folders_and_ledgers_are_passed_over(book):
    table("one.csv")
    tools = (".git", "web/node_modules", "lib/site-packages", "py", "conda")
    for folder in tools:
        table(f"{folder}/deep/other.csv")
    write("py/pyvenv.cfg", "")
    write("conda/conda-meta/history", "")
    # These names alone make no ledger.
    table("train/records/two.csv")
    write("train/checkpoint", "model_checkpoint_path: 1")
    report = ledger.check(".")
    assert report.ok and [run.run for run in report.runs] == ["one.csv", "train/records/two.csv"]
    assert set(report.passed_over_folders) == set(tools)
    assert book.path.name in report.not_checked[-1]
    with pytest.raises(ledger.LedgerError, match="is a ledger"):
        ledger.check(book.path)


POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:0a\nsize 9\n"
NO_LOGS = {
    "package.json": {"name": "x", "scripts": {"test": "y"}},
    "options.json": '{\n  // a comment\n  "a": 1,\n}',
    "config.json": {"model": "m", "prompt": "p", "max_output_tokens": 5, "response_format": {}},
    "items.jsonl": '{"question": "q", "expected_output": "b"}\n',
    "tuning.json": [{"instruction": "i", "input": "", "output": "o"}],
    "latin.csv": "town,people\nGen\xe8ve,2\n".encode("latin-1"),
    "numbers.json": [1, 2],
    "none.json": "",
    "header.csv": "a,b\n",
    "book.ipynb": {"cells": [{"outputs": [], "prompt": 1, "response": 2}]},
    "api.json": {"openapi": "3", "paths": {"/": {"responses": {}, "query": {}}}},
    "._one.csv": b"\0\5\26\7",
    "weights.bin": b"\0\1",
    "train.jsonl": POINTER,
    "LICENSE": "Words.",
    "chat.jsonl": '{"id": 1, "instruction": "i", "response": "r"}\n',
    "feedback_log.jsonl": "",
    "locale.json": '{"yes": "oui", "yes": "si",}',
}
LIKE_LOGS = {
    "other.csv": ("question,model_answer,gold\nq,a,a\n", "skipped-file"),
    "nested.json": ({"rows": [{"input": "q", "actualOutput": "a"}]}, "skipped-file"),
    "guesses.jsonl": ('{"question": "q", "answer": "a", "prediction": "a"}\n', "skipped-file"),
    "results.tar.gz": (gzip.compress(bytes(1024)), "skipped-file"),
    "responses.csv": ("prompt,response\nq,a\n", "skipped-file"),
    "grid.csv": ("city,[echo] Hello\nRome,[PASS] Hello\n", "skipped-file"),
    "output.yaml": ("evalId: e\nresults:\n  version: 3\n", "skipped-file"),
    "results.json": ("", "unreadable-file"),
    "notes.json": ('{"a":', "unreadable-file"),
    "ragged.csv": ("prompt,response,expected\nq,a\n", "unreadable-file"),
    "wide.csv": ("prompt,response,expected\nq,a,a\n".encode("utf-16"), "unreadable-file"),
    "cut.jsonl.gz": (gzip.compress(b"{}" * 99)[:-9], "unreadable-file"),
    "empty.eval": ("", "unreadable-file"),
    "cut.zip": (b"PK\3\4" + bytes(40), "unreadable-file"),
    "large.eval": (POINTER, "unreadable-file"),
    "predictions.jsonl": (POINTER, "unreadable-file"),
}


def test_what_is_plainly_no_log_is_ignored():
    paths = [str(write(f"a/b/{name}", content)) for name, content in NO_LOGS.items()]
    with pytest.raises(ledger.LedgerError, match=r"holds no log\. Ignored as no logs: 18 "):
        ledger.check("a")
    harness_log("a/b")
    report = ledger.check("a")
    assert (report.problems, sorted(report.ignored_files)) == ([], sorted(paths))


@pytest.mark.parametrize("name", LIKE_LOGS)
def test_what_looks_like_a_log_is_named_and_hides_nothing(name):
    content, code = LIKE_LOGS[name]
    files = [write(f"a/b/{name}", content), table("a/b/z.csv")]
    for given in ("a", files):
        report = ledger.check(given)
        assert (len(report.runs), report.exit_code) == (1, 3)
        assert named(report) == {f"a/b/{name}": code}
    with pytest.raises(ledger.LedgerError):
        ledger.check(files[0])


def test_an_example_or_a_test_set_is_no_log():
    example = {"input": "q", "target": "a", "metadata": {"answer": "a"}}
    pair = {"user_input": "q", "response": "a", "reference": "a"}
    write("a/b/c/drop.json", {"meta": {}, "example": {"data": example}})
    write("a/b/c/steps.json", {"readme": "", "example": {"data": example | {"model": "m"}}})
    write("a/b/c/mini_testset.json", [pair] * 2)
    like_logs = [
        write("a/b/c/gpt.json", [pair] * 2),
        write("a/b/c/graded_testset.json", [pair | {"model": "m"}] * 2),
        write("a/b/c/many.json", {"meta": {}, "all": {"one": example, "two": example}}),
    ]
    table("a/one.csv")
    assert sorted(named(ledger.check("a"))) == list(map(str, like_logs))


def test_a_tasks_questions_and_a_vocabulary_are_no_logs():
    write("a/registry/data/sums/samples.jsonl", POINTER)
    write("a/benchmarks/race/samples.jsonl", "{'question': 'q', 'answer': 'A'}\n")
    write("a/b/words.json", {f"w{n}": n for n in range(600)} | {"response": 1, "Response": 2})
    like_logs = [
        write("a/b/c/by_item.csv", "model,prompt_id,score\nm,1,1\n"),
        write("a/data/results/samples.jsonl", POINTER),
    ]
    table("a/one.csv")
    assert sorted(named(ledger.check("a"))) == list(map(str, like_logs))


def test_a_large_data_set_is_not_read(monkeypatch):
    write("a/items.json", {"data": [{"question": "q" * 999, "answer": "a"}] * 5000})
    table("a/one.csv")
    looked, look_at = [], detect.look_at
    monkeypatch.setattr(
        detect, "look_at", lambda *given: looked.append(given[0]) or look_at(*given)
    )
    assert ledger.check("a").ok and looked == [Path("a/one.csv")]


def test_a_log_without_a_suffix_is_found():
    write("a/llama-3.1", '{"prompt": "q", "response": "a", "expected": "a"}\n')
    assert len(ledger.check("a").runs) == 1


@pytest.mark.posix
def test_links_and_pipes_are_named():
    table("a/one.csv"), table("elsewhere/two.csv")
    links = {"gone.json": "nowhere", "logs": "logs", "out": "../elsewhere"}
    harmless = {"here": ".", "same.csv": "one.csv", "x.so": "no", "latest": "gone", "loop": "loop"}
    for name, target in (links | harmless).items():
        Path("a", name).symlink_to(target)
    os.mkfifo("a/pipe.jsonl")
    report = ledger.check("a")
    assert set(named(report)) == {f"a/{name}" for name in (*links, "pipe.jsonl")}
    assert (len(report.runs), report.exit_code) == (1, 3)
    assert "a/out" not in named(ledger.check(["a", "elsewhere"]))


def test_a_folder_that_cannot_be_listed_is_named(monkeypatch):
    table("a/one.csv"), table("a/shut/two.csv")
    scandir = os.scandir

    def refusing(folder):
        """Permissions do not bind root."""
        if str(folder) == "a/shut":
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    (problem,) = ledger.check("a").problems
    assert problem.message == "a/shut was not read: it cannot be opened (Permission denied)."


def test_a_readers_own_failure_hides_nothing(monkeypatch):
    harness_log("a"), table("a/one.csv")
    monkeypatch.delenv("LEDGER_DEBUG", raising=False)
    monkeypatch.setattr(tables, "table_log", lambda *_: {}["slip"])
    report = ledger.check("a")
    assert (len(report.runs), named(report)) == (1, {"a/one.csv": "unreadable-file"})
    assert "KeyError" in report.problems[0].message


def test_a_missing_file_among_several_is_a_slip():
    with pytest.raises(ledger.LedgerError, match=r"two\.csv: no such file"):
        ledger.check([table("one.csv"), "two.csv"])
    assert ledger.check(["one.csv", write("README.md", "Words."), write("LICENSE", "So.")]).ok


def test_an_import_takes_all_or_nothing(book):
    table("a/one.csv"), write("a/package.json", "{}")
    write("a/other.csv", LIKE_LOGS["other.csv"][0])
    cut = write("a/cut.json", '{\n"results": {"a": ')
    with pytest.raises(ledger.LedgerError, match=r"cut\.json"):
        ledger.import_logs(book, "a")
    cut.unlink()
    (run,) = ledger.import_logs(book, "a")
    assert run.new and [found.code for found in run.findings] == ["skipped-file"]


def test_an_option_applies_where_it_can(book):
    harness_log("a"), table("a/plain.csv")
    write("a/own.csv", "prompt,said,expected,topic\nq,a,a,sums\n")
    options = ledger.ImportOptions(columns={"response": "said"})
    report = ledger.check("a", options)
    assert report.ok and len(report.runs) == 3
    assert named(report) == {"a/plain.csv": "unused-option"}
    ledger.import_logs(book, "a")
    assert [run.file for run in ledger.import_logs(book, "a", options) if run.new] == ["a/own.csv"]
    for slip in ({"columns": {"response": "siad"}}, {"tags": ["tpoic"]}, {"formula": "1"}):
        with pytest.raises(ledger.LedgerError, match=r"siad|tpoic|--formula"):
            ledger.check("a", ledger.ImportOptions(**slip))


def test_copies_count_once():
    harness_log("a/first")
    shutil.copytree("a/first", "a/second")
    shutil.copy(write_table([row("a", "a")], "a/one.csv"), "a/two.csv")
    report = ledger.check("a")
    assert (len(report.runs), codes(report)) == (2, ["copied-log"] * 2)


def test_a_zip_is_read_as_a_folder(book, monkeypatch, tmp_path):
    harness_log("run", reported=0.9)
    members = {f"logs/deep/{path.name}": path.read_bytes() for path in Path("run").iterdir()}
    members |= {"__MACOSX/logs/._x.json": b"\0", "logs/a.png": b"", "logs\\cut.json": "{"}
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    report = ledger.check(zipped("logs.zip", members))
    assert report.exit_code == 1 and report.runs[0].run.startswith("logs.zip/logs/deep/results_")
    assert named(report) == {"logs.zip/logs/cut.json": "unreadable-file"}
    assert "scratch" not in repr(report) and not any(scratch.iterdir())
    del members["logs\\cut.json"]
    assert ledger.import_logs(book, zipped("logs.zip", members))[0].file.startswith("logs.zip/")
    assert not ledger.import_logs(book, "run")[0].new


def test_a_zip_writes_nowhere_else(monkeypatch, tmp_path):
    (scratch := tmp_path / "deep/scratch").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    text = table("one.csv").read_text()
    inner = Path(zipped("inner.zip", {"two.csv": text})).read_bytes()
    members = {"one.csv": text, "../../../out.csv": text, "logs/inner.zip": inner}
    report = ledger.check(zipped("a.zip", members | {f"{tmp_path}/rooted.json": "{"}))
    assert (len(report.runs), len(named(report)), report.exit_code) == (1, 3, 3)
    assert not [*tmp_path.rglob("out.csv"), *tmp_path.rglob("rooted.json")]


def test_a_zip_past_the_limits_is_refused_before_it_is_unpacked(monkeypatch):
    data = bytearray(Path(zipped("bomb.zip", {"a.jsonl": "{}"})).read_bytes())
    stated_size = data.index(b"PK\1\2") + 24
    data[stated_size : stated_size + 4] = (2**31).to_bytes(4, "little")
    with pytest.raises(ledger.LedgerError, match="unzips to more than the limit"):
        ledger.check(write("bomb.zip", bytes(data)))
    monkeypatch.setattr(archive, "MAX_MEMBERS", 1)
    with pytest.raises(ledger.LedgerError, match="more than the limit of 1 files"):
        ledger.check(zipped("many.zip", {"a.csv": "", "b.csv": ""}))


def test_fixtures_are_named_and_read_only_if_asked_or_alone():
    harness_log("a/tests/data/wrong", reported=0.9), write("a/web/fixtures/cut.json", "{")
    write("a/package.json", "{}"), write("a/items.csv", "question,answer\nq,a\n")
    assert ledger.check("a").exit_code == 1
    harness_log("a/tests/results")
    report = ledger.check("a")
    assert report.ok and len(report.runs) == 1
    assert named(report) == dict.fromkeys(["a/tests/data", "a/web/fixtures"], "test-fixtures")
    for given in ("a/tests/data", ["a", "a/tests/data"]):
        assert ledger.check(given).exit_code == 1


def test_helms_index_is_named_only_if_it_lists_a_run_that_is_absent():
    suite, name = "benchmark_output/runs/v1", "mmlu:model=m"
    stats = [{"name": {"name": "exact_match", "split": "test"}, "count": 1, "sum": 1, "mean": 1}]
    entry = {"run_path": f"{suite}/{name}", "run_spec": {"model": "m", "input": ""}, "stats": stats}
    entry["run_spec"]["num_outputs"] = 1
    write(f"{suite}/{name}/stats.json", stats), write(f"{suite}/runs.json", [entry])
    table("benchmark_output/scenarios/data/test.csv")
    report = ledger.check(".")
    assert (len(report.runs), named(report)) == (1, {})
    write(f"{suite}/runs.json", [entry, entry | {"run_path": f"{suite}/absent"}])
    assert named(ledger.check(".")) == {f"{suite}/runs.json": "skipped-file"}


def test_promptfoos_csv_is_named_for_what_it_is_unless_its_json_is_beside_it():
    table("a/one.csv"), write("a/output.csv", LIKE_LOGS["grid.csv"][0])
    assert "promptfoo's output as CSV" in ledger.check("a").problems[0].message
    row = {"provider": {"id": "echo"}, "prompt": {"raw": "Hello"}, "vars": {}, "success": True}
    row |= {"response": {"output": "Hello"}, "score": 1}
    stats = {"successes": 1, "failures": 0}
    write("a/output.json", {"results": {"version": 2, "results": [row], "stats": stats}})
    report = ledger.check("a")
    assert len(report.runs) == 2 and not named(report)
