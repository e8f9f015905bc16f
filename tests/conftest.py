import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest
from hypothesis import settings
from model.census import Census
from stand_in import StandIn
from support import ITEMS, record_run

import ledger

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.pluginmanager.register(Census(Path(__file__).parent))
    # A background job ignores Ctrl-C, and so would every command that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if sys.platform == "win32" and item.get_closest_marker("posix"):
        pytest.skip("needs POSIX: its signals, links, permissions, terminals, shell or file names")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own home and working folder, and none of the user's settings."""
    for name in list(os.environ):
        if name.startswith(("LEDGER_", "OPENAI_", "ANTHROPIC_")) and name != "LEDGER_CORPUS":
            monkeypatch.delenv(name)
    monkeypatch.setenv("LEDGER_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def book():
    return ledger.Ledger.init()


@pytest.fixture
def filled(book):
    """16 records: genesis, run, plan, three attempts of four, and the close."""
    record_run(book, ITEMS, ["42", "Lyon", "ESCALATE"])
    return book


@pytest.fixture
def provider():
    with StandIn() as server:
        yield server


@pytest.fixture(scope="module")
def real_model():
    if not (os.environ.get("LLAMA_SERVER") and os.environ.get("LLAMA_MODEL")):
        pytest.skip("LLAMA_SERVER and LLAMA_MODEL do not name llama-server and a GGUF file")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = f"--alias small --host 127.0.0.1 --port {port} -c 2048 -np 1 -t 1 --no-webui".split()
    command = [os.environ["LLAMA_SERVER"], "-m", os.environ["LLAMA_MODEL"], *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(600):
                try:
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/health").close()
                    break
                except OSError:
                    assert server.poll() is None
                    time.sleep(0.2)
            yield ledger.Model("small", base_url=f"http://127.0.0.1:{port}/v1")
        finally:
            server.kill()


@pytest.fixture(scope="session")
def corpus():
    if not os.environ.get("LEDGER_CORPUS"):
        pytest.skip("LEDGER_CORPUS does not name a folder of real logs")
    return Path(os.environ["LEDGER_CORPUS"])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FAIL_ON_SKIP"):
        report.outcome = "failed"
        report.longrepr = f"skipped, which CI does not allow: {report.longrepr}"
    return report
