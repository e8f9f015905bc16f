"""After any fault the ledger verifies or names its tail, and nothing acknowledged is missing."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import pytest
from faults import Disk, restore
from hypothesis import HealthCheck, given, settings, strategies as st
from support import codes, row, start, write_table

import ledger
from ledger._model.remarks import Note
from ledger._store import writer as _writer
from ledger._store.drafts import draft

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /proc")
NEW = ["first", "second", "third"]


def write(book, texts):
    book._append([(Note(text), 0) for text in texts])


def notes(book):
    return [record.body["text"] for record in book.records(kind="note")]


def leave_a_tail(book, texts, torn=b'{"seq":'):
    """As a writer does that dies before its checkpoint."""
    heads = [book.path / "checkpoint", *Path(os.environ["LEDGER_HOME"]).glob("seen/*.checkpoint")]
    before = {path: path.read_bytes() for path in heads}
    write(book, texts)
    for path, data in before.items():
        path.write_bytes(data)
    with max(book.path.glob("records/*")).open("ab") as segment:
        segment.write(torn)


def use(place, monkeypatch):
    monkeypatch.setenv("LEDGER_HOME", str(Path(place, "home").absolute()))
    return ledger.Ledger(Path(place, "evals.ledger"))


@pytest.fixture(params=["append", "segment roll", "recovery"])
def acknowledged(request, monkeypatch):
    """The ledger under ./start, and the notes that it has sealed."""
    if request.param != "append":
        monkeypatch.setattr(_writer, "MAX_SEGMENT_BYTES", 1000)
    monkeypatch.setenv("LEDGER_HOME", str(Path("start/home").absolute()))
    write(book := ledger.Ledger.init("start/evals.ledger"), ["old"])
    if request.param == "recovery":
        leave_a_tail(book, ["unsealed", "also unsealed", "last unsealed"])
    return ["old"]


def assert_recovers(book, acknowledged, returned):
    found = ledger.verify(book)
    assert set(codes(found)) <= {"unsealed-tail"}, found.problems
    assert found.records > len(acknowledged) + len(NEW) * returned
    write(book, ["next"])
    assert codes(ledger.verify(book)) == []
    kept = notes(book)
    assert kept[: len(acknowledged)] == acknowledged and kept[-1] == "next"
    new = [text for text in kept if text in NEW]
    assert new == (NEW if returned else NEW[: len(new)])


def attempt(book, monkeypatch, nth, fault):
    """Whether the write returned, and whether it reached its `nth` step."""
    steps = itertools.count(1)

    def before(kind, tear):
        step = next(steps)
        # A full disk stays full, but lets files be cut and removed.
        if step == nth or (step > nth and fault == errno.ENOSPC and kind in ("write", "mkdir")):
            tear()
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError(fault, os.strerror(fault))

    with monkeypatch.context() as patch, warnings.catch_warnings(action="ignore"):
        disk = Disk(book.path.parent, patch, before)
        try:
            write(book, NEW)
        except OSError:
            return False, True
        finally:
            disk.close()
    return True, next(steps) > nth


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(
    "fault", [pytest.param("kill", marks=pytest.mark.scale), errno.EIO, errno.ENOSPC]
)
def test_a_fault_at_every_step(acknowledged, monkeypatch, fault):
    for nth in itertools.count(1):
        book = use(shutil.copytree("start", str(nth)), monkeypatch)
        if fault != "kill":
            returned, reached = attempt(book, monkeypatch, nth, fault)
        elif child := os.fork():
            reached = os.waitpid(child, 0)[1] != 0
            returned = not reached
        else:
            try:
                attempt(book, monkeypatch, nth, fault)
            finally:
                os._exit(0)
        assert_recovers(book, acknowledged, returned)
        if not reached:
            break
    assert nth > 10


@pytest.mark.parametrize("loss", ["dropped", "torn", "hole", "zeroed"])
def test_a_power_cut_at_every_step(acknowledged, monkeypatch, loss):
    book, left = use("start", monkeypatch), []
    with monkeypatch.context() as patch:
        disk = Disk("start", patch, lambda *_: left.append(disk.after_power_cut(loss)))
        write(book, NEW)
    left.append(disk.after_power_cut(loss))
    disk.close()
    assert len(left) > 10
    for step, tree in enumerate(left, 1):
        restore(tree, Path(str(step)))
        assert_recovers(use(str(step), monkeypatch), acknowledged, step == len(left))


TEXTS = st.lists(st.text(min_size=1, max_size=300), min_size=1, max_size=4)
STEPS = st.lists(
    st.tuples(st.sampled_from(["write", "die", "tear", "forget", "refuse"]), TEXTS), max_size=8
)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(STEPS)
def test_the_writer_behaves_as_a_list(monkeypatch, steps):
    monkeypatch.setattr(_writer, "MAX_SEGMENT_BYTES", 2500)
    place = Path(tempfile.mkdtemp(dir="."))
    monkeypatch.setenv("LEDGER_HOME", str(place.absolute() / "home"))
    book, model, has_tail = ledger.Ledger.init(place / "evals.ledger"), [], False
    for action, texts in steps:
        if action == "forget":
            shutil.rmtree(book.path / ".cache", ignore_errors=True)
        elif action == "refuse":
            with (
                pytest.raises(KeyError),
                _writer.transaction(book.path, book._signing_key()) as appender,
            ):
                for text in texts:
                    appender.append(draft(Note(text)), 0)
                appender._flush(keep=0)
                raise KeyError
            has_tail = False
        elif action == "write":
            write(book, texts)
            model, has_tail = model + texts, False
        else:
            book.recover()
            leave_a_tail(book, texts, b'{"seq":1' * (action == "tear"))
            model, has_tail = model + texts, True
        assert set(codes(ledger.verify(book))) == ({"unsealed-tail"} if has_tail else set())
    assert book.recover() == has_tail and notes(book) == model


WRITER = """
import sys, ledger
from ledger._store import writer as _writer
from ledger._model.remarks import Note
from ledger._store.drafts import draft
_writer.MAX_SEGMENT_BYTES = 5000
book = ledger.Ledger()
for n in range(25):
    book._append([(Note(f"{sys.argv[1]} {n}"), 0)])
"""


def test_eight_writers_while_another_process_verifies(book):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, str(n)]) for n in range(8)]
    sizes = []
    while any(one.poll() is None for one in writers):
        found = ledger.verify(book)
        assert set(codes(found)) <= {"unsealed-tail"}, found.problems
        sizes.append(found.records)
    assert [one.returncode for one in writers] == [0] * 8 and ledger.verify(book).ok
    assert sizes == sorted(sizes) and len(set(sizes)) > 1
    kept = notes(book)
    for writer in range(8):
        assert [one for one in kept if one[0] == str(writer)] == [
            f"{writer} {n}" for n in range(25)
        ]


@pytest.mark.scale
def test_an_import_that_is_killed_halfway_counts_nothing_twice(book):
    table = write_table([row(f"r{n}", "a", id=n) for n in range(10_000)])
    segment, importer = next(book.path.glob("records/*")), start("import", table)
    while segment.stat().st_size < 3_000_000 and importer.poll() is None:
        time.sleep(0.005)
    importer.kill()
    importer.communicate()
    assert set(codes(ledger.verify(book))) == {"unsealed-tail"}
    ledger.import_logs(book, table)
    report = ledger.recompute_scores(book)
    assert [run.state for run in report.runs] == ["finished"]
    assert [one.n for one in report.scores if one.metric == "task_score"] == [10_000]
