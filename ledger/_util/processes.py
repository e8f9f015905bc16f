"""Run a command that the user asked for, under a time limit, leaving nothing behind."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_MAX_OUTPUT_BYTES = 2**20


@dataclass(frozen=True)
class Finished:
    """`status` is None after a time-out, and negative after a signal."""

    status: int | None
    output: str


def run_command(
    command: Sequence[str],
    folder: Path,
    seconds: float,
    environment: Mapping[str, str] | None = None,
    stdin: bytes = b"",
) -> Finished:
    """Output holds both streams, up to 1 MiB. Raises OSError if the command cannot start."""
    # Files, not pipes: a child that outlives the command would hold a pipe open for ever.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as written:
        given.write(stdin)
        given.seek(0)
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=given,
            stdout=written,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            status: int | None = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            _end(process)
        written.seek(0)
        return Finished(status, written.read(_MAX_OUTPUT_BYTES).decode(errors="replace"))


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            tree = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
            subprocess.run(tree, capture_output=True, check=False)
    with suppress(OSError):
        process.kill()
    process.wait()
