"""Both verifiers on the conformance vectors, and against each other on damaged ledgers."""

import gzip
import importlib
import json
import random
import runpy
import shutil
import subprocess
from pathlib import Path
from unittest import mock

import pytest
from support import ROOT, codes

import ledger

VECTORS = ROOT / "schemas/vectors"
INDEX = json.loads((VECTORS / "index.json").read_text())
WAYS = ("whole", "line by line", "in pairs", "fast")
RESULTS = {0: "valid", 1: "invalid", 3: "unchecked"}


@pytest.fixture(scope="module")
def made():
    return runpy.run_path(str(ROOT / "tools/vectors.py"))


def case_of(vector):
    path, since = VECTORS / vector["path"], []
    if list(path.glob("records/*.gz")):
        path = Path(shutil.copytree(path, Path(path.name).absolute()))
        for packed in path.glob("records/*.gz"):
            packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
            packed.unlink()
    if "since" in vector:
        since = [str(Path(f"{path.name}.since").absolute())]
        Path(since[0]).write_bytes(vector["since"].encode())
    return {"path": str(path), "key": vector["key"], "since": since, "fast": False}


def by_python(case):
    try:
        report = ledger.verify(
            case["path"], key=case["key"], since=case["since"], fast=case["fast"]
        )
    except ledger.LedgerError as error:
        return "invalid", [error.code]
    return RESULTS[report.exit_code], codes(report, "error") or codes(report, "unchecked")


@pytest.fixture
def by_javascript():
    if not shutil.which("node") or not (ROOT / "verifier/node_modules").is_dir():
        pytest.skip("needs Node, and `npm ci` in verifier/")

    def run(cases):
        lines = "".join(json.dumps(case) + "\n" for case in cases)
        command = ["node", ROOT / "verifier/cli.js", "--batch"]
        done = subprocess.run(
            command, input=lines, capture_output=True, encoding="utf-8", timeout=900
        )
        return [json.loads(line) for line in done.stdout.split("\n") if line]

    return run


def test_the_vectors_are_current_and_mostly_invalid(made):
    for name, data in made["vector_files"]().items():
        stored = (VECTORS / name).read_bytes()
        assert (gzip.decompress(stored) if name.endswith(".gz") else stored) == data, name
    assert sum(one["result"] == "invalid" for one in INDEX) > len(INDEX) / 2 >= 20


def holds(vector, case, way):
    store = importlib.import_module("ledger.chain._store")
    stretch = {"line by line": 200, "in pairs": 900}.get(way, store.STRETCH_BYTES)
    with mock.patch.object(store, "STRETCH_BYTES", stretch):
        result, found = by_python(case | {"fast": way == "fast"})
    if way == "fast":
        return result == vector.get("fast", vector["result"])
    return result == vector["result"] and (vector["code"] in found if found else not vector["code"])


@pytest.mark.parametrize("vector", INDEX, ids=lambda vector: vector["path"])
def test_python_passes(vector):
    case = case_of(vector)
    is_large = not Path(case["path"]).is_relative_to(VECTORS)
    for way in WAYS[:1] if is_large else WAYS:
        assert holds(vector, case, way), (way, by_python(case))


def test_javascript_passes(by_javascript):
    found = by_javascript(map(case_of, INDEX))
    assert {
        one["path"]: (own["result"], own["code"]) for one, own in zip(INDEX, found, strict=True)
    } == {one["path"]: (one["result"], one["code"]) for one in INDEX}


PIECES = [
    *(b"\n", b"\r", b" ", b"\t", b"\0", b'"', b"\\", b"{", b"}", b"[", b"]", b",", b":", b"0"),
    *(b"-", b"e", b".", b"=", b"+", b"\xff", b"\xed\xa0\x80", b"\xef\xbb\xbf"),
    *(b"\\ud800", b"\\u0061", b"null"),
    *(b'"a":1,', b"1e999", b"\xe2\x80\xa8", b"true", b'"continues":{},', b'"format":2,'),
]  # fmt: skip


def mutated(data, chance):
    at = chance.randrange(len(data) + 1)
    lines = data.splitlines(keepends=True) or [b""]
    one, other = chance.randrange(len(lines)), chance.randrange(len(lines))
    return chance.choice(
        [
            data[:at] + chance.choice(PIECES) + data[at + chance.randrange(2) :],
            data[:at] + chance.choice(PIECES) + data[at + chance.randrange(2) :],
            data[:at]
            + bytes([(data[at : at + 1] or b"a")[0] ^ 1 << chance.randrange(8)])
            + data[at + 1 :],
            data[:at] + data[at + chance.randrange(1, 9) :],
            data[:at],
            b"".join([*lines[:one], lines[other], *lines[one + chance.randrange(2) :]]),
            b"".join(lines[:one] + lines[one + 1 :]),
        ]
    )


def damaged(made, chance):
    """Half are signed after the change, so that the rules themselves decide."""
    bodies, lines, first = list(made["BODIES"]), made["LINES"], made["FIRST"]
    kind = chance.randrange(8)
    if kind < 3:
        at = chance.choice([0, 2, 2])
        bodies[2] = b'{"a":[1,-2.5e3,{"b":"\\u00e9\xc3\xa9"}],"c":null}'
        bodies[at] = mutated(bodies[at], chance)
        return made["sealed"](made["chain"](bodies))
    if kind == 3:
        return made["GOOD"] | {"checkpoint": made["note"](mutated(made["head"](lines), chance))}
    files = made["GOOD"] | {
        "checkpoint": made["note"](made["head"](lines[: chance.choice([2, 5])]))
    }
    if kind == 4:
        files = made["manifest"](made["GOOD"])
    name = chance.choice([first, first, *files])
    return files | {name: mutated(files[name], chance)}


def damaged_cases(made, chance, number):
    cases = []
    for case in range(number):
        for name, data in damaged(made, chance).items():
            (path := Path(f"{case}/{name}")).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        folder = str(Path(str(case)).absolute())
        cases.append({"path": folder, "key": made["KEY"].text, "since": [], "fast": case % 4 == 0})
    return cases


@pytest.mark.parametrize("number", [300, pytest.param(6000, marks=pytest.mark.scale)])
def test_both_agree_on_seeded_mutations(made, by_javascript, number):
    cases = damaged_cases(made, random.Random(number), number)
    ours = [by_python(case) for case in cases]
    pairs = zip(cases, ours, by_javascript(cases), strict=True)
    assert [(case, own, other) for case, own, other in pairs if own[0] != other["result"]][:8] == []
    assert {result for result, _ in ours} == set(RESULTS.values())
