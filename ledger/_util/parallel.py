"""Run pure functions on several cores, in order, with a bounded amount of work in flight."""

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

T = TypeVar("T")
Jobs = Iterable[tuple[Any, ...]]

_BYTES_WORTH_A_WORKER = 2_000_000


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def tune_process() -> None:
    """For a process of our own, which makes and drops millions of objects but few cycles."""
    gc.freeze()
    gc.set_threshold(100_000)
    # Once glibc has freed a block this large, it reuses smaller ones and stops mapping each anew.
    bytes(8 * 2**20)


class Workers:
    """This process alone. `pools` has those in others."""

    # Whether they may be on other machines, which cannot see this one's temporary files.
    remote = False
    # How many jobs are worth having in flight.
    window = 0

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        done: Future[T] = Future()
        done.set_result(function(*arguments))
        return done

    def map(self, function: Callable[..., T], jobs: Jobs, *, short: int = 0) -> Iterator[T]:
        """Results in the order of `jobs`. If each takes only moments, `short` is their number."""
        return (function(*arguments) for arguments in jobs)


def workers(jobs: int | str, input_bytes: int) -> AbstractContextManager[Workers]:
    """Up to `jobs` processes, or this one alone for a small input; or that scheduler's cluster."""
    size = jobs if isinstance(jobs, str) else min(jobs, input_bytes // _BYTES_WORTH_A_WORKER)
    if isinstance(size, int) and size < 2:
        return nullcontext(Workers())
    from ledger._util import pools

    return pools.cluster(size) if isinstance(size, str) else pools.processes(size)
