"""A disk that fails, or loses power, at a chosen write, sync, rename or removal."""

import builtins
import io
import os
import stat
from pathlib import Path


class Disk:
    """Calls `before(kind, tear)` ahead of each change. `tear` does half of a write."""

    def __init__(self, root, patch, before):
        self.root, self._before, self._busy = Path(root).absolute(), before, False
        # By inode, as of its last sync: a file's bytes, or a folder's names.
        self._synced = {}
        self._held = []
        for path in (self.root, *self.root.rglob("*")):
            self._note(os.open(path, os.O_RDONLY))
        self._open, sync = io.open, os.fsync

        def synced(descriptor):
            self._step("sync")
            sync(descriptor)
            self._note(os.open(f"/proc/self/fd/{descriptor}", os.O_RDONLY))

        patch.setattr(os, "fsync", synced)
        for name in ("replace", "unlink", "mkdir"):
            patch.setattr(os, name, self._stepping(name, getattr(os, name)))
        for module in (io, builtins):
            patch.setattr(module, "open", self._opened)

    def _step(self, kind, tear=lambda: None):
        if not self._busy:
            self._busy = True
            try:
                self._before(kind, tear)
            finally:
                self._busy = False

    def _stepping(self, kind, function):
        def stepped(*arguments, **options):
            self._step(kind)
            return function(*arguments, **options)

        return stepped

    def _opened(self, path, mode="r", *arguments, **options):
        if self._busy or mode not in ("ab", "xb", "wb", "r+b"):
            return self._open(path, mode, *arguments, **options)
        step = self._step

        class File(io.FileIO):
            def write(self, data):
                step("write", lambda: io.FileIO.write(self, data[: len(data) // 2]))
                return super().write(data)

            def truncate(self, size):
                step("truncate")
                return super().truncate(size)

        return File(path, mode, opener=options.get("opener"))

    def _note(self, descriptor):
        # Kept open, so that no inode is used twice.
        self._held.append(descriptor)
        status = os.fstat(descriptor)
        if stat.S_ISDIR(status.st_mode):
            self._synced[status.st_ino] = _names(descriptor)
        else:
            self._synced[status.st_ino] = os.pread(descriptor, status.st_size, 0)

    def close(self):
        while self._held:
            os.close(self._held.pop())

    def after_power_cut(self, loss):
        """What is left, as a tree of names and bytes.

        "dropped" loses all that is unsynced. The others keep every name, and of unsynced bytes
        "torn" keeps the first half, "hole" the second, and "zeroed" only their length.
        """

        def synced(inode, is_folder):
            kept = self._synced.get(inode, {} if is_folder else b"")
            return {name: synced(*entry) for name, entry in kept.items()} if is_folder else kept

        def damaged(path):
            if path.is_dir():
                return {one.name: damaged(one) for one in path.iterdir()}
            old, now = self._synced.get(path.stat().st_ino, b""), path.read_bytes()
            if not now.startswith(old):
                return old
            new, half = now[len(old) :], (len(now) - len(old)) // 2
            kept = {"torn": new[:half], "hole": bytes(half) + new[half:], "zeroed": bytes(len(new))}
            return old + kept[loss]

        return synced(self.root.stat().st_ino, True) if loss == "dropped" else damaged(self.root)


def _names(descriptor):
    with os.scandir(descriptor) as entries:
        return {one.name: (one.stat().st_ino, one.is_dir()) for one in entries}


def restore(tree, folder):
    folder.mkdir(0o700)
    for name, content in tree.items():
        if isinstance(content, dict):
            restore(content, folder / name)
        else:
            (folder / name).touch(0o600)
            (folder / name).write_bytes(content)
