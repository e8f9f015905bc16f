"""Memory, cores and progress at 100,000 samples. Speed is not asserted."""

import json
import os
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from formats.test_inspect_logs import log, members, sample
from support import row, write_table

from ledger._util.parallel import all_cores

pytestmark = pytest.mark.scale
SAMPLES = 100_000


def on_a_terminal(*arguments):
    """Peak resident megabytes of all processes together, the most processes, and the screen."""
    screen, terminal = pytest.importorskip("pty").openpty()
    os.set_blocking(screen, False)
    command = [sys.executable, "-m", "ledger", *arguments, "--jobs", str(min(2, all_cores()))]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=terminal)
    peak = most = 0
    shown = b""
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            most = max(most, len(family))
        with suppress(BlockingIOError):
            shown += os.read(screen, 2**16)
        time.sleep(0.05)
    os.close(screen)
    os.close(terminal)
    assert process.returncode == 0, shown[-500:]
    print(arguments, peak // 10**6, "MB")
    return peak / 10**6, most, shown.decode()


def write_log(name):
    replies = [f"{'words ' * 48}{n}" for n in range(SAMPLES)]
    if name.endswith(".jsonl"):
        return write_table(
            [row(text, text, id=n, prompt=text * 2) for n, text in enumerate(replies)], name
        )
    document = log(
        [sample(n, text, "C", str(n), input=text * 2) for n, text in enumerate(replies)], accuracy=1
    )
    if name.endswith(".json"):
        with Path(name).open("w") as file:
            return json.dump(document, file)
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, data in members(document).items():
            archive.writestr(member, data)
    return None


@pytest.mark.parametrize("name", ["table.jsonl", "log.eval", "log.json"])
def test_100_000_samples_stay_under_250_mb(book, name):
    write_log(name)
    for command in (["import", name], ["verify"], ["recompute-scores"]):
        megabytes, processes, screen = on_a_terminal(*command)
        assert megabytes < 250, command
        assert processes > min(2, all_cores()) or all_cores() == 1
        assert "%" in screen and "[#" in screen
