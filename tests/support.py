"""Helpers: the real command, small ledgers and tables, and a dishonest publisher."""

import base64
import csv
import json
import os
import subprocess
import sys
from pathlib import Path

from blake3 import blake3

import ledger
from ledger._core.merkle import Frontier, leaf_hashes, subtrees
from ledger._store.signing import SigningKey

ROOT = Path(__file__).parent.parent
FIRST_SEGMENT = "records/000000000000.jsonl"
ITEMS = [
    ledger.Item("sum", "What is 6 * 7?", "42", shape="maths"),
    ledger.Item("city", "Capital of France?", "Paris", shape="facts"),
    ledger.Item("secret", "What am I thinking?", ledger.ESCALATE, shape="facts"),
]


def cli(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, "-m", "ledger", *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        stdin=subprocess.DEVNULL,
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
    )
    assert "Traceback" not in done.stderr and "ledger itself failed" not in done.stderr, done.stderr
    return done


def cli_json(*arguments, **environment):
    done = cli(*arguments, "--json", **environment)
    output = json.loads(done.stdout)
    assert output["ok"] == (done.returncode == 0)
    return done.returncode, output


def schema(name):
    return json.loads((ROOT / f"schemas/{name}.json").read_text())


def record_run(book, items, replies, model="m", **options):
    with book.run(model=model, task="t", items=items, **options) as run:
        for item, reply in zip(items, replies, strict=True):
            run.record(item, reply)
    return run


def write_table(rows, name="table.csv"):
    path = Path(name)
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        else:
            writer = csv.DictWriter(file, list({name: 0 for row in rows for name in row}))
            writer.writeheader()
            writer.writerows(rows)
    return path


def row(reply, answer, /, **columns):
    return {"prompt": "Q?", "response": reply, "expected": answer, **columns}


def codes(report, severity=None):
    return [one.code for one in report.problems if severity in (None, one.severity)]


def score(report, metric, slice_name=None):
    (found,) = [one for one in report.scores if (one.metric, one.slice) == (metric, slice_name)]
    return found


def outcomes(report):
    return {name: number for name, number in report.runs[0].counts[0].outcomes.items() if number}


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def read_lines(book):
    return (book.path / FIRST_SEGMENT).read_bytes().splitlines(keepends=True)


def write_lines(book, lines):
    (book.path / FIRST_SEGMENT).write_bytes(b"".join(lines))


def read_records(book):
    return [json.loads(line) for line in read_lines(book)]


def other_key(origin):
    return SigningKey.from_seed(origin, os.urandom(32))


def rewrite(book, records, key=None, keep_signatures=False):
    """Chain, sign and seal `records` anew, following docs/format.md and not the writer.

    `of` refers to a record's old `seq`, so records can be added and removed freely. A body given
    as bytes is stored as it is.
    """
    key = key or book._signing_key()
    numbers, lines, leaves, prev = {}, [], [], "0" * 64
    for seq, record in enumerate(records):
        body = record["body"]
        if not isinstance(body, bytes):
            text = json.dumps(body, separators=(",", ":"), ensure_ascii=False)
            body = text.encode("utf-8", "backslashreplace")
        digest = blake3(b"eval-ledger/1 body\n" + record["salt"].encode() + body).hexdigest()
        fields = {"seq": seq, "prev": prev, "time": record["time"], "signer": key.verifier.id.hex()}
        fields |= {"kind": record["kind"], "of": numbers.get(record["of"]), "digest": digest}
        numbers[record["seq"]] = seq
        header = json.dumps(fields, separators=(",", ":"))[:-1]
        prev = blake3(b"eval-ledger/1 header\n" + header.encode()).hexdigest()
        signature = base64.b64encode(key.sign(b"eval-ledger/1 record\n" + prev.encode())).decode()
        leaf = f'{header},"sig":"{record["sig"] if keep_signatures else signature}"'.encode()
        lines.append(leaf + f',"salt":"{record["salt"]}","body":'.encode() + body + b"}\n")
        leaves.append(leaf)
    write_lines(book, lines)
    if not keep_signatures:
        tree = Frontier()
        tree.extend(subtrees(0, leaf_hashes(leaves)))
        (book.path / "checkpoint").write_bytes(key.seal(tree.size, tree.root()).note)


def verify(book, **options):
    return ledger.verify(book, key=str(book._signing_key().verifier), **options)


def recompute(book, **options):
    return ledger.recompute_scores(book, key=str(book._signing_key().verifier), **options)


def imported(book, rows, name="table.jsonl", **options):
    ledger.import_logs(book, write_table(rows, name), ledger.ImportOptions(**options))
    return ledger.Results(book)


def fits_a_terminal(*arguments, status=0):
    done = cli(*arguments)
    assert done.returncode == status, done.stdout + done.stderr
    assert max(map(len, done.stdout.split("\n"))) <= 100
    return done.stdout


def write_suite(size=3, toml="", name="suite.toml"):
    """Items q0, q1 and so on, whose input is their id and whose answer is 4."""
    items = [
        {"id": f"q{n}", "input": f"q{n}", "expected": "4", "rationale": "HIDDEN"}
        for n in range(size)
    ]
    write_table(items, "items.jsonl")
    Path(name).write_text(
        f'items = "items.jsonl"\n{toml}\n[settings]\ntemperature = 0\nmax_tokens = 20\n'
    )
    return name


def start(*arguments):
    command = [sys.executable, "-m", "ledger", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def kill_after(book, action, every=1):
    """Leave the ledger as if `action` had been killed after each of its records in turn."""
    kept = [book.path / "checkpoint", *Path("home/seen").glob("*.checkpoint")]
    before, start = {path: path.read_bytes() for path in kept}, len(read_lines(book))
    action()
    lines = read_lines(book)
    for end in range(start + 1, len(lines) + 1, every):
        for path, data in before.items():
            path.write_bytes(data)
        for fragment in book.path.glob("recovered/*"):
            fragment.unlink()
        # Every other time, in the middle of the next line.
        write_lines(book, [*lines[:end], b"".join(lines[end : end + 1])[: 200 * (end % 2)]])
        yield end
