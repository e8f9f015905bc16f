"""A ledger's folder, with the key that signs it once that is needed."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ledger._core.keys import VerifierKey
from ledger._model.bodies import Body
from ledger._store import home, private_keys
from ledger._store.create import own_key
from ledger._store.drafts import draft
from ledger._store.location import open_folder
from ledger._store.original import original_elsewhere, require_original
from ledger._store.private_keys import Passphrase
from ledger._store.signing import SigningKey
from ledger._store.writer import both_locks, transaction
from ledger._util.arguments import PathLike
from ledger._util.errors import LedgerError


class Handle:
    def __init__(self, path: PathLike | None = None, *, passphrase: Passphrase = None) -> None:
        self._source = open_folder(path)
        self._folder = self._source.folder
        self._passphrase = passphrase
        self._key: SigningKey | None = None

    @property
    def path(self) -> Path:
        return self._folder

    def __fspath__(self) -> str:
        return str(self._folder)

    @property
    def verifier_key(self) -> str:
        """The public key that the ledger names. For its owner to publish, not to be trusted."""
        return str(self._own_key())

    def _own_key(self) -> VerifierKey:
        if fault := self._source.fault:
            raise LedgerError("bad-bundle", f"{self._source} cannot be opened: {fault}.")
        return own_key(self._folder)

    def _require_writable(self) -> None:
        if self._source.is_copy or self._source.is_bundle:
            message = f"{self._source} is a bundle or a remote copy, and cannot be written to."
            with suppress(LedgerError, OSError):
                if found := original_elsewhere(self._folder, own_key(self._folder)):
                    message += f" This machine writes to the ledger at {found[0]}."
            raise LedgerError("read-only", message)

    def _signing_key(self) -> SigningKey:
        self._require_writable()
        if self._key is None:
            self._key = private_keys.load(own_key(self._folder), self._passphrase)
        return self._key

    def _require_original(self) -> None:
        """Refuse a copy now, before work is done or paid for that could not be recorded."""
        key = self._signing_key()
        with both_locks(self._folder, key):
            require_original(self._folder, key.verifier, home.largest_seen(key.verifier))

    def _append(self, records: Iterable[tuple[Body, int | None]]) -> list[int]:
        """Commit bodies, each with the record that it is about. Returns their numbers."""
        drafts = [(draft(body), of) for body, of in records]
        with transaction(self._folder, self._signing_key()) as appender:
            return [appender.append(*pair) for pair in drafts]


def as_handle(given: PathLike | None, passphrase: Passphrase = None) -> Handle:
    """A handle is itself a path, and may already hold its key."""
    return given if isinstance(given, Handle) else Handle(given, passphrase=passphrase)
