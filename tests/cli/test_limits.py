"""Each limit on input, from both sides, with memory and processor time capped.

The caps catch blow-ups; speed is not asserted. With -s, each case prints what it used.
"""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from typing import NamedTuple

import forge
import oversized as make
import pytest
from oversized import HEADER, MIB, numbered, sparse, text
from support import row, write_table

from ledger._cli.main import cli

pytestmark = pytest.mark.scale
CAPPED = """
import atexit, importlib, json, re, resource, sys, time
megabytes, seconds, lowered = json.loads(sys.argv.pop(1))
resource.setrlimit(resource.RLIMIT_AS, (megabytes * 10**6,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)
for name, value in lowered.items():
    module, _, constant = f"ledger.{name}".rpartition(".")
    getattr(importlib.import_module(module), constant)
    setattr(sys.modules[module], constant, value)

@atexit.register
def used():
    peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    print(f"\\n{time.process_time():.1f} s, {peak * 1024 // 10**6} MB", file=sys.stderr)

from ledger._cli.main import main
main()
"""


class Case(NamedTuple):
    build: Callable[[], object]
    command: str
    status: int
    says: str = ""
    megabytes: int = 500
    seconds: int = 20
    # For a limit that costs too much to reach.
    lowered: dict[str, int] = {}


LINE = 16 * MIB
JSON_ROW = '{"prompt":"Q","response":"a","expected":"a","x":'
SMALLER_ROWS = {"_formats.json_stream.MAX_SAMPLE_BYTES": 48 * MIB}
DOCS = "audit docs p"
# The model's name is the length of its reply.
NARRATE = "narrate --json --base-url PROVIDER --model "
FORMULA = "check download --accept-grades --formula "

# One case to a line.
# ruff: noqa: E501
# fmt: off
CASES = {
    # Tables
    "line past": Case(lambda: text("t.csv", HEADER, "Q,a,", ("a", LINE - 3), "\n"), "import t.csv", 2, "line 2: it is longer than the limit of 16,777,216"),
    "line under": Case(lambda: text("t.csv", HEADER, ("Q", LINE - 4), ",a,a\r\n"), "import t.csv", 0),
    "line endless": Case(lambda: (text("t.csv", HEADER), sparse("t.csv")), "import t.csv", 2, "16,777,216"),
    "line of commas": Case(lambda: text("t.csv", HEADER, "Q,a,a", (",", LINE - 9), "\n"), "import t.csv", 0),
    "header under": Case(lambda: text("t.csv", (HEADER[:-1] + "".join(numbered(8000, ",c{}"))).ljust(MIB, "c"), "\nQ,a,a", (",x", 8000)), "import t.csv", 0),
    "header past": Case(lambda: text("t.csv", HEADER[:-1] + ",", ("c", MIB), "\nQ,a,a,x\n"), "import t.csv", 2, "line 1: the header is longer than the limit of 1,048,576"),
    "cell past": Case(lambda: text("t.csv", HEADER, '"', ("a" * 63 + "\n", LINE // 64), 'a",a,a\n'), "import t.csv", 2, "16,777,216"),
    "row of cells past": Case(lambda: text("t.csv.gz", HEADER, ('"\n"' + ",ab" * 1000 + ",", 80_000)), "import t.csv.gz", 2, "line 2: the row is longer", 800),
    "lines past": Case(lambda: text("t.csv.gz", HEADER, ("Q,a,a\n", 10**7), ("\n", 4 * 10**7)), "import t.csv.gz", 2, "50,000,000 lines"),
    "lines past, plain": Case(lambda: text("t.jsonl", JSON_ROW + "0}\n", ("\n", 5 * 10**7)), "import t.jsonl", 2, "50,000,000 lines"),
    "lines under": Case(lambda: text("t.csv", HEADER, "Q,a,a\n", ("\r\n", 10**5 - 2)), "import t.csv", 0, lowered={"_formats.source.MAX_LINES": 10**5}),
    "array row past": Case(lambda: make.json_array(48 * MIB + 1), "import t.json", 2, "48 MiB", lowered=SMALLER_ROWS),
    "array row endless": Case(lambda: text("t.json", "[" + JSON_ROW + '"', ("a", 257 * MIB)), "import t.json", 2, "256 MiB", 1200),
    "array row under": Case(lambda: make.json_array(48 * MIB), "import t.json", 0, lowered=SMALLER_ROWS),
    "record past": Case(lambda: text("t.jsonl", JSON_ROW, '"', ("€", 11 * MIB), '"}\n'), "import t.jsonl", 2, "32 MiB"),
    "record under": Case(lambda: text("t.jsonl", JSON_ROW, '"', ("€", 32 * MIB // 3 - 300), '"}\n'), "import t.jsonl", 0),
    "record of arrays past": Case(lambda: text("t.json", "[" + JSON_ROW + "[", ("[],", 11 * MIB), "0]}]"), "import t.json", 2, "32 MiB", 2500),
    "nesting past": Case(lambda: write_table([row("a", "a", x=make.nested(101))], "t.jsonl"), "import t.jsonl", 2, "100 levels"),
    "nesting under": Case(lambda: write_table([row("a", "a", x=make.nested(100))], "t.jsonl"), "import t.jsonl", 0),
    "nesting endless": Case(lambda: text("t.json", "[" + JSON_ROW, ("[", LINE)), "import t.json", 2, "100 levels"),
    "number past": Case(lambda: text("t.jsonl", JSON_ROW, ("9", LINE - 99), "}\n"), "import t.jsonl", 2, "number that is too long"),
    "repeats past": Case(lambda: make.repeats(10_001), "import table.csv", 2, "10,000 repeats"),
    "repeats under": Case(lambda: make.repeats(10_000), "import table.csv", 0),
    "gzip ratio past": Case(lambda: text("t.csv.gz", HEADER, (" ", 2**33)), "import t.csv.gz", 2, "256 MiB and 500 times"),
    "gzip ratio under": Case(lambda: text("t.jsonl.gz", JSON_ROW + "0}\n", ("\t" * 65_535 + "\n", 2**12 - 1)), "import t.jsonl.gz", 0),
    "gzip size past": Case(lambda: text("t.csv.gz", HEADER, ("Q,a,a\n", 2**24)), "import t.csv.gz", 2, "unzips to more than", lowered={"_formats.source.MAX_UNZIPPED_BYTES": 2**26}),
    "bzip2 ratio past": Case(lambda: text("t.csv.bz2", HEADER, (" ", 2**33)), "import t.csv.bz2", 2, "256 MiB and 500 times"),
    "xz ratio past": Case(lambda: text("t.csv.xz", HEADER, (" ", 2**33)), "import t.csv.xz", 2, "256 MiB and 500 times"),
    "zstd ratio past": Case(lambda: text("t.csv.zst", HEADER, (" ", 2**33)), "import t.csv.zst", 2, "256 MiB and 500 times"),
    "xz window past": Case(lambda: make.wide_window("t.csv.xz"), "import t.csv.xz", 2, "limit of 128 MiB"),
    "zstd window past": Case(lambda: make.wide_window("t.csv.zst"), "import t.csv.zst", 2, "limit of 128 MiB"),
    "parquet ratio past": Case(lambda: make.parquet(MIB, 10**5), "import t.parquet", 2, "256 MiB and 500 times"),
    "parquet row past": Case(lambda: make.parquet(65 * MIB, 1), "import t.parquet", 2, "64 MiB"),
    "parquet under": Case(lambda: make.parquet(1000, 100), "import t.parquet", 0),
    "excel size past": Case(lambda: make.workbook("", declared=2**30), "import t.xlsx", 2, "1 GiB"),
    "excel ratio past": Case(lambda: make.workbook(" ", 32 * MIB), "import t.xlsx", 2, "16 MiB and 500 times"),
    "excel tags past": Case(lambda: make.workbook("<row>" + "<c/>" * 10**6 + "</row>"), "import t.xlsx", 2, "500,000 XML tags"),
    "excel shared text past": Case(lambda: make.workbook("<row>" + '<c t="s"><v>0</v></c>' * 3 + "</row>", 10_000, "a" * MIB), "import t.xlsx", 2, "256 MiB and 500 times"),
    "excel row number past": Case(lambda: make.workbook('<row r="2000000000"><c><v>1</v></c></row>'), "import t.xlsx", 2, "1,048,576 rows"),
    # Harness logs
    "sample past": Case(lambda: make.inspect_archive(0, declared=256 * MIB + 1), "import log.eval", 2, "256 MiB"),
    "sample under": Case(lambda: make.inspect_archive(256 * MIB, noise=MIB), "import log.eval", 0, "", 1200),
    "sample understated": Case(lambda: make.inspect_archive(256 * MIB, declared=999), "import log.eval", 2, "size or checksum", 250),
    "archive ratio past": Case(lambda: make.inspect_archive(0, 2, 129 * MIB), "import log.eval", 2, "256 MiB and 500 times"),
    "archive size past": Case(lambda: make.inspect_archive(0, 129, 256 * MIB), "import log.eval", 2, "32 GiB"),
    "epochs past": Case(lambda: make.inspect_log(epochs=10_001), "import log.json", 2, "10000"),
    "epochs under": Case(lambda: make.inspect_log(epochs=10_000, ids=20_000), "check log.json", 3, "missing"),
    "pattern time past": Case(lambda: make.inspect_log("(a+)+$", "a" * 50 + "!"), "check log.json", 3, "ran out of time"),
    "pattern length past": Case(lambda: make.inspect_log("(yes)".ljust(10_001, "|")), "check log.json", 3, "10,000"),
    "pattern length under": Case(lambda: make.inspect_log("(yes)".ljust(10_000, "|")), "check log.json", 0),
    "groups past": Case(lambda: make.lm_eval_groups(21), "import out", 2, "more than 20 deep"),
    "groups under": Case(lambda: make.lm_eval_groups(20), "import out", 0),
    "formula length past": Case(make.kaggle_run, FORMULA + repr("mean(a)".ljust(1001)), 2, "1,000 characters"),
    "formula parts past": Case(make.kaggle_run, FORMULA + f"mean(a)+-{make.balanced_sum(99)}", 2, "200 parts"),
    "formula depth past": Case(make.kaggle_run, FORMULA + "mean(a)" + "+0" * 20, 2, "20 levels"),
    "formula depth endless": Case(make.kaggle_run, FORMULA + "0+" + "-" * 990 + "mean(a)", 2, "20 levels"),
    "formula under": Case(make.kaggle_run, FORMULA + repr(f"mean(a){'+0' * 18}+{make.balanced_sum(81)}".ljust(1000)), 0),
    # Ledgers
    "sealed line past": Case(lambda: make.sealed_line(32 * MIB + 1), "verify", 1, "32 MiB"),
    "sealed line under": Case(lambda: make.sealed_line(32 * MIB), "verify", 0),
    "body depth past": Case(lambda: make.sealed_body({"a": make.nested(128)}), "verify", 1, "128 levels"),
    "body depth under": Case(lambda: make.sealed_body({"a": make.nested(127)}), "verify", 0),
    "segment past": Case(lambda: make.segment(50_000_000), "verify", 1, "50 MB"),
    "segment endless": Case(lambda: make.segment(2**38), "verify", 1, "50 MB", seconds=3),
    "segment endless, at a URL": Case(lambda: make.segment(2**38), "verify file://./evals.ledger", 1, "50 MB"),
    "segment of line feeds": Case(lambda: make.segment(49_999_999, b"\n"), "verify", 3, "unsealed-tail"),
    "segment past, recovered": Case(lambda: make.segment(2**30), "recover", 2, "50 MB"),
    "checkpoint past": Case(lambda: make.checkpoint(size=MIB + 1), "verify", 1, "1 MiB"),
    "checkpoint under": Case(lambda: make.checkpoint(100, MIB), "verify", 0),
    "checkpoint signatures past": Case(lambda: make.checkpoint(101), "verify", 1, "100 signatures"),
    "earlier checkpoint endless": Case(lambda: sparse("c"), "verify --since c", 2, "1 MiB"),
    "key endless": Case(lambda: sparse("k"), "verify --key k", 2, "limit"),
    "timestamp root endless": Case(lambda: sparse("k"), "verify --timestamp-root k", 2, "limit"),
    # Bundles, proofs and statements
    "bundle files past": Case(lambda: make.bundle(numbered(65_000)), "verify b.zip", 1, "65,000 files"),
    "bundle directory endless": Case(lambda: make.directory_of(2 * 10**6), "verify b.zip", 1, "65,000 files"),
    "bundle folders past": Case(lambda: make.bundle(numbered(30_000, "{}" + "/a" * 97)), "verify b.zip", 2, "65,000 folders"),
    "bundle name past": Case(lambda: make.bundle(["n" * 201]), "verify b.zip", 1, "200 characters"),
    "bundle file past": Case(lambda: make.bundle(["f"], 50_000_000), "verify b.zip", 1, "50 MB"),
    "bundle ratio past": Case(lambda: make.bundle(numbered(6), 45 * MIB), "verify b.zip", 2, "256 MiB and 200 times"),
    "bundle size past": Case(lambda: make.bundle(numbered(1457), 45 * MIB), "verify b.zip", 2, "64 GiB"),
    "manifest endless": Case(lambda: make.unpacked_bundle("manifest.json", 2**36), "verify b", 1, "50 MB"),
    "manifest files past": Case(lambda: make.listing_files(64_999), "verify b --key KEY", 1, "65,000 files"),
    "bundled page past": Case(lambda: sparse("post.md", 4 * MIB + 1), "bundle -o b.zip --write-up post.md", 2, "4 MiB"),
    "disclosure endless": Case(lambda: (make.bundle(), sparse("d")), "replicate b.zip --disclosed d", 2, "32 MiB"),
    "proof past": Case(lambda: sparse("p.json", 256 * MIB + 1), "check-proof p.json", 2, "256 MiB"),
    "proof under": Case(lambda: make.proof(256 * MIB), "check-proof p.json", 0, "", 1200),
    "attestation past": Case(lambda: sparse("a.json", MIB + 1), "file a.json", 2, "1 MiB"),
    "grades endless": Case(lambda: sparse("g.jsonl"), "grades add g.jsonl", 2, "limit"),
    # Queries
    "query time past, in one call": Case(make.filled, "query --timeout 1 \"select instr(hex(zeroblob(5000000)), hex(zeroblob(2000000)) || 'x')\"", 2, "over 1 seconds"),
    "query result past": Case(make.filled, "query 'with recursive n(i) as (select 1 union all select i from n) select hex(zeroblob(500000)) from n'", 2, "512 MiB", 1000),
    "query row past": Case(make.filled, f"query 'select {', '.join(['zeroblob(100000000)'] * 30)}'", 2, "512 MiB", 2000),
    "query value past": Case(make.filled, f"query 'select zeroblob({128 * MIB + 1})'", 2, "128 MiB"),
    "query result under": Case(make.filled, "query 'with recursive n(i) as (select 1 union all select i from n limit 500) select hex(zeroblob(500000)) from n'", 0, "", 1200),
    # Settings
    "settings past": Case(lambda: text("a.toml", "#", ("é", 2 * MIB)), "audit a.toml", 2, "4 MiB"),
    "settings under": Case(lambda: text("a.toml", ("# a 'b' \"c\" d.e\n", MIB // 4)), "audit a.toml", 3),
    "settings dotted": Case(lambda: text("a.toml", ("a.", MIB), "a = 1"), "audit a.toml", 2, "100 levels"),
    "settings nested": Case(lambda: text("a.toml", "a = ", ("[", MIB)), "audit a.toml", 2, "100 levels"),
    "run repeats past": Case(lambda: None, "run escalation --model m --dry-run --repeats 10001", 2, "10,000"),
    "narration past": Case(make.filled, NARRATE + "1001", 0, "longer than 1,000 characters"),
    "narration under": Case(make.filled, NARRATE + "1000", 0, '"written_by": "model"'),
    # Write-ups and docs
    "write-up past": Case(lambda: make.write_up(("a", 4 * MIB)), "audit", 1, "4 MiB"),
    "write-up under": Case(lambda: make.write_up(("Some words, and 12 more. " * 20 + "\n\n", 8300)), "audit", 0),
    "write-up brackets": Case(lambda: make.write_up(("[a", 2 * MIB - 99)), "audit", 1, "line 3 has more than 100,000 characters"),
    "write-up blocks past": Case(lambda: make.write_up(("***\n", 100_000)), "audit", 1, "100,000 blocks"),
    "write-up tags past": Case(lambda: make.write_up("<div>", ("<br>", 400_000)), "audit", 1, "400,000 HTML tags"),
    "write-up tags under": Case(lambda: make.write_up("<div>", ("<b>a</b> ", 199_000)), "audit", 0),
    "write-up tags open": Case(lambda: make.write_up(("<div>", 300_000)), "audit", 1, "left open"),
    "write-up references": Case(lambda: make.write_up("[a]: x '", ("x", MIB // 4), "'", ("\n\n[a]", 5000)), "audit", 1, "32 MiB of HTML"),
    "write-up image": Case(lambda: make.write_up("![plot](data:image/png;base64,", ("AAAA", MIB // 4), ")"), "audit", 0),
    "page past": Case(lambda: make.project("a.md", ("a", 4 * MIB + 1)), DOCS, 3, "4 MiB"),
    "page under": Case(lambda: make.project("a.md", ("Call `kiln.fire`".ljust(4094, "a") + "\n\n", 1024)), DOCS, 0),
    "page of anchors": Case(lambda: make.project("a.md", ("# a\n[sound](#a-5) [broken](#b)\n", 1500)), DOCS, 1, "broken-anchor"),
    "page of references": Case(lambda: make.project("a.md", "[a]: ", ("x", MIB // 4), ("\n\n[a]", 5000)), DOCS, 0),
    "page blocks past": Case(lambda: make.project("a.md", ("***\n", 100_001)), DOCS, 3, "100,000 blocks"),
    "page of comments": Case(lambda: make.project("a.md", ("<!-- ledger: ignore -->", 90_000)), DOCS, 0),
    "page of tables": Case(lambda: make.project("a.md", ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250 + "\n", 2)), DOCS, 3, "more cells than"),
    "paragraph past": Case(lambda: make.project("a.md", ("a", 20_001)), DOCS, 3, "20,000"),
    "paragraph endless": Case(lambda: make.project("a.md", ("[a", 2 * MIB)), DOCS, 3, "20,000"),
    "paragraph under": Case(lambda: make.project("a.md", ("[a", 10_000)), DOCS, 0),
    "markdown past": Case(lambda: make.project("{}.md", ("a", 4 * MIB + 1), copies=4), DOCS, 3, "16 MiB of pages"),
    "source past": Case(lambda: make.project("a.py", ("#", 4 * MIB + 1)), DOCS, 3, "4 MiB"),
    "source under": Case(lambda: make.project("a.py", ("def fire(pot, heat=3):\n    return pot.bake(heat + 1)\n#".ljust(1023) + "\n", 4096)), DOCS, 0),
    "python past": Case(lambda: make.project("m{}.py", ("#" * 63 + "\n", 2**16), copies=4), DOCS, 3, "16 MiB of Python"),
    "project copy past": Case(lambda: (make.project("a.md", "<!-- ledger: run -->\n```sh\ntrue\n```"), sparse("p/data", 2**30)), DOCS + " --execute", 3, "1 GiB"),
    "project files past": Case(lambda: make.project("f{}", copies=200), DOCS, 1, "200 files", lowered={"_doccheck.files._MAX_FILES": 200}),
}
# fmt: on


def listing():
    """Without caches, which a command may fill whatever its result."""
    found = {}
    for folder, folders, names in os.walk("."):
        folders[:] = set(folders) - {".cache", "indexes", "pins"}
        for path in (f"{folder}/{name}" for name in names if not name.endswith(".lock")):
            status = os.lstat(path)
            found[path] = status.st_size, status.st_mtime_ns
    return found


@pytest.fixture
def scratch(tmp_path):
    """Temporary files go where leftovers are seen, and nothing large outlives its test."""
    (folder := tmp_path / "scratch").mkdir()
    yield folder
    subprocess.run(["rm", "-rf", *tmp_path.iterdir()], check=True)


@pytest.mark.parametrize("name", CASES)
def test_a_limit(name, book, provider, scratch, tmp_path_factory):
    case = CASES[name]
    case.build()
    provider.reply = lambda body: "[1] It ".ljust(int(body["model"]), "a")
    before, arguments = (
        listing(),
        shlex.split(case.command.replace("PROVIDER", provider.url).replace("KEY", forge.KEY.text)),
    )
    if any(option.name == "jobs" for option in cli.get_command(None, arguments[0]).params):
        arguments += ["--jobs", "1"]
    # Where Python is told to keep no bytecode, compiling would take most of the time.
    compiled = {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(tmp_path_factory.getbasetemp() / "bytecode"),
    }
    caps = json.dumps([case.megabytes, case.seconds, case.lowered])
    with (tmp_path_factory.getbasetemp() / "output").open("w+", errors="replace") as output:
        done = subprocess.run(
            [sys.executable, "-c", CAPPED, caps, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, "TMPDIR": str(scratch), **compiled},
            timeout=30 * case.seconds,
        )
        output.seek(0)
        said = " ".join((output.read(MIB) + done.stderr).split())
        output.truncate(0)
    print(f"\n{name}:", *done.stderr.splitlines()[-1:])
    assert done.returncode == case.status, said[:1500]
    assert case.says in said, said[:1500]
    assert not any(word in said for word in ("Traceback", "itself failed", "MemoryError")), said[
        :1500
    ]
    assert not any(scratch.iterdir())
    if case.status:
        assert listing() == before
