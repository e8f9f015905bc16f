"""Keep within the limit on open files, which on macOS starts at 256."""

import os
import sys
from contextlib import suppress

# For the ledger, its locks and the logs, and what libraries open.
_SPARE = 48


def with_room_for(wanted: int, files_each: int) -> int:
    """How many of `wanted` can work at once, after raising the limit as far as is allowed."""
    if sys.platform == "win32":
        return wanted
    import resource

    limit, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    taken = _SPARE
    with suppress(OSError):
        taken += len(os.listdir("/dev/fd"))  # noqa: PTH208
    needed = taken + wanted * files_each
    if limit == resource.RLIM_INFINITY or limit >= needed:
        return wanted
    with suppress(OSError, ValueError):
        raised = needed if ceiling == resource.RLIM_INFINITY else min(needed, ceiling)
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, ceiling))
        limit = raised
    return max(1, (limit - taken) // files_each)
