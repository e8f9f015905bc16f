"""Workers in other processes: on this machine, or on a Dask cluster that is trusted as it is."""

import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from ledger._util.errors import LedgerError, explained, missing_extra
from ledger._util.open_files import with_room_for
from ledger._util.parallel import Jobs, Workers, tune_process

T = TypeVar("T")
_SECONDS = 30
_GROUP = 4


class _Pool(Workers):
    def __init__(self, executor: Executor, size: int, *, remote: bool = False) -> None:
        self._executor, self.window, self.remote = executor, 2 * size, remote

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        return self._executor.submit(function, *arguments)

    def map(self, function: Callable[..., T], jobs: Jobs, *, short: int = 0) -> Iterator[T]:
        """`jobs` is read only a little ahead. Many short ones are handed over in groups."""
        waiting, size = iter(jobs), _GROUP if short > 16 * self.window else 1
        pending: deque[Future[list[T]]] = deque()
        # As lists, since Dask may take a tuple that starts with a function for a task.
        while group := list(map(list, islice(waiting, size))):
            pending.append(self.submit(_each, function, group))
            if len(pending) > self.window:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _each(function: Callable[..., T], jobs: list[list[Any]]) -> list[T]:
    return [function(*arguments) for arguments in jobs]


@contextmanager
def processes(size: int) -> Iterator[Workers]:
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork" if can_fork else "spawn")
    # Windows waits for no more at once.
    size = min(size, 61) if sys.platform == "win32" else with_room_for(size, files_each=2)
    executor = ProcessPoolExecutor(size, context, initializer=_start_worker)
    try:
        # Fork now, while this process is small and holds no lock.
        executor.submit(int).result()
        with _watched(executor):
            yield _Pool(executor, size)
    except BrokenExecutor:
        cause = "lack of memory"
        if not can_fork:
            cause += ', or since your script lacks `if __name__ == "__main__":`'
        message = f"A worker process died, perhaps for {cause}. Try --jobs 1."
        raise LedgerError("worker-died", message) from None
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _watched(executor: ProcessPoolExecutor) -> Iterator[None]:
    """If a worker dies halfway through sending a result, the executor waits for the rest for ever.

    Closing every writing end of that pipe makes it give up. It has no public way to do so.
    """
    done = threading.Event()
    workers, results = executor._processes, executor._result_queue

    def watch() -> None:
        while not done.wait(1):
            sentinels = [worker.sentinel for worker in list(workers.values())]
            # Any other death the executor notices by itself.
            if multiprocessing.connection.wait(sentinels, 0) and not done.wait(1):
                for worker in list(workers.values()):
                    worker.kill()
                results._writer.close()  # type: ignore[attr-defined]
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()


def _start_worker() -> None:
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def cluster(scheduler: str) -> Iterator[Workers]:
    """Dask gives the work of a lost worker to another."""
    from importlib.metadata import version

    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise missing_extra("A scheduler", "cluster") from None
    with explained("unreachable", f"No scheduler answers at {scheduler}", OSError):
        client = Client(scheduler, timeout=_SECONDS, set_as_default=False)
    with client:
        with explained("unreachable", f"{scheduler} has no usable worker", OSError, ImportError):
            client.wait_for_workers(1, _SECONDS)
            theirs = set(client.run(version, "eval-ledger").values())
        if theirs != {own := version("eval-ledger")}:
            raise LedgerError("bad-option", f"Every worker must have eval-ledger {own}.")
        try:
            threads = max(1, sum(client.nthreads().values()))
            yield _Pool(client.get_executor(pure=False), threads, remote=True)
        except (KilledWorker, CancelledError):
            raise LedgerError(
                "worker-died", "The cluster lost part of the work for good."
            ) from None
