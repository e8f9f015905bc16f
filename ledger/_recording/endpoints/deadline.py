"""A limit on the whole of an exchange. An HTTP client's own timeout is for each read."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

# A deadline learns of a socket as it connects, so none may be kept for the next call.
HEADERS = {"Connection": "close"}


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds, self.has_passed = seconds, False
        self._sockets: list[socket.socket] = []

    def trace(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._sockets.append(info["return_value"].get_extra_info("socket"))
            if self.has_passed:
                self.hang_up()

    def hang_up(self) -> None:
        """Unlike closing, this wakes the thread that reads, and tells the server to stop."""
        self.has_passed = True
        for connected in self._sockets:
            with suppress(OSError):
                socket.socket.shutdown(connected, socket.SHUT_RDWR)

    def check(self) -> None:
        if self.has_passed and self._sockets:
            raise TimeoutError(f"no whole reply within the timeout of {self.seconds:g} s") from None


_current: ContextVar[Deadline] = ContextVar("deadline")


def watch(request: Any) -> None:
    """An httpx hook, which puts each request under its thread's deadline."""
    request.extensions["trace"] = _current.get().trace


@contextmanager
def within(seconds: float) -> Iterator[Deadline]:
    """What fails because the time ran out raises TimeoutError instead."""
    deadline = Deadline(seconds)
    token, timer = _current.set(deadline), threading.Timer(seconds, deadline.hang_up)
    timer.daemon = True
    timer.start()
    try:
        yield deadline
    except Exception as error:
        # An error that holds a response arrived in time.
        if not hasattr(error, "response"):
            deadline.check()
        raise
    finally:
        timer.cancel()
        _current.reset(token)
