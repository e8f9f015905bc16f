"""Locks that end with their process, and that tell whoever waits who holds them."""

import json
import logging
import os
import platform
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ledger._store.segments import read_start

# Unless a program sets up logging, Python prints a warning as it is on standard error.
log = logging.getLogger("ledger")
_QUIET_SECONDS = 1.0
# A long run may wait for the same process at each of its commits.
_announced: set[tuple[str, str]] = set()


@contextmanager
def locked(path: Path, what: str) -> Iterator[None]:
    """Hold the lock on `path`, which guards `what`. A wait of more than a moment is announced."""
    lock = FileLock(path)
    try:
        held = lock.acquire(timeout=_QUIET_SECONDS)
    except Timeout:
        held = None
    if held is None:
        who, since = _holder(path)
        if (what, who) not in _announced:
            _announced.add((what, who))
            log.warning("Waiting for the lock on %s, held by %s%s.", _plain(what, 300), who, since)
        held = lock.acquire()
    with held:
        # Beside the lock's file, which Windows lets nobody else read.
        note = holder_file(path)
        try:
            with suppress(OSError):
                note.unlink(missing_ok=True)
                with note.open("x", encoding="ascii") as file:
                    file.write(json.dumps([os.getpid(), platform.node(), _command(), time.time()]))
            yield
        finally:
            with suppress(OSError):
                note.unlink()


def holder_file(lock: Path) -> Path:
    return lock.with_name(f"{lock.name}.holder")


def is_held(path: Path) -> bool:
    try:
        with FileLock(path, blocking=False):
            return False
    except Timeout:
        return True


def _command() -> str:
    """Without its arguments, which may hold a credential."""
    if (click := sys.modules.get("click")) and (context := click.get_current_context(silent=True)):
        return str(context.command_path)
    program = Path(sys.argv[0] if sys.argv else "")
    if program.name == "__main__.py":
        return program.parent.name
    return "python" if program.name in ("", "-", "-c") else program.name


def _holder(lock: Path) -> tuple[str, str]:
    try:
        process, host, command, since = json.loads(read_start(holder_file(lock), 2000) or b"")
        where = "" if host == platform.node() else f" on {_plain(host)}"
        started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(since))
        return f"process {process:d}{where} ({_plain(command)})", f" since {started}"
    except (OSError, ValueError, TypeError, OverflowError, RecursionError):
        return "another process", ""


def _plain(text: str, limit: int = 60) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text)[:limit])
