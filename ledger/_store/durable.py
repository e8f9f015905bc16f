"""Writes that survive a kill or a power cut. Every sync and rename of the product is here."""

import errno
import os
import sys
import time
from pathlib import Path

_SYNC_FAILED = (errno.EIO, errno.ENOSPC, errno.EDQUOT)
_PAUSES = [0.01 * 2**doubling for doubling in range(9)]


def sync_file(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        try:
            # fsync on macOS stops at the drive's cache.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
        except OSError as error:
            # Network shares and the like lack it, and say so in many ways.
            if error.errno in _SYNC_FAILED:
                raise
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make a folder's list of names durable. Windows cannot open a folder, and does not need to."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync_file(descriptor)
        except OSError as error:
            # Some file systems sync files alone.
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(descriptor)


def make_folder(folder: Path, mode: int = 0o777) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode, exist_ok=True)
        sync_folder(folder.parent)


def rename(source: Path, target: Path) -> None:
    """Windows refuses while a reader or a virus scanner has either open, so wait five seconds."""
    for pause in _PAUSES if sys.platform == "win32" else ():
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    source.replace(target)


def replace_file(path: Path, data: bytes, mode: int = 0o666, sync: bool = True) -> None:
    """Leave either the old content or the new at `path`, never a part."""
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            if sync:
                sync_file(file.fileno())
        rename(temporary, path)
    except OSError as error:
        error.filename, error.filename2 = str(path), None
        raise
    finally:
        temporary.unlink(missing_ok=True)
    if sync:
        sync_folder(path.parent)


def cut_file(path: Path, size: int) -> None:
    """Shorten a file to `size` bytes, or remove it if that leaves nothing."""
    if size == 0:
        path.unlink(missing_ok=True)
        sync_folder(path.parent)
        return
    with path.open("r+b") as file:
        file.truncate(size)
        sync_file(file.fileno())
