"""A ledger on disk, as its owner and its readers handle it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from ledger._paths import PathLike
from ledger._problems import LedgerError
from ledger.chain import _private_keys, _store
from ledger.chain._bodies import Body
from ledger.chain._browse import Record, read_records
from ledger.chain._bundle_files import read_manifest
from ledger.chain._checkpoint import Checkpoint
from ledger.chain._create import create, own_key
from ledger.chain._drafts import draft
from ledger.chain._keys import SigningKey, VerifierKey
from ledger.chain._manifest import Ranges
from ledger.chain._opened import opened
from ledger.chain._private_keys import Passphrase
from ledger.chain._writer import transaction
from ledger.recording._redact import Redactor, secrets_in_environment
from ledger.recording._rules import own_scorer
from ledger.recording._run import Item, Run, abandonment, require_open


class Ledger:
    """The ledger at `path`, else at LEDGER_DIR, else at ./evals.ledger.

    A bundle or a URL can only be read.
    Its private key is loaded on the first write, with `passphrase` or LEDGER_PASSPHRASE.
    """

    def __init__(self, path: PathLike | None = None, *, passphrase: Passphrase = None) -> None:
        self._opened = opened(path)
        self._folder = self._opened.folder
        self._passphrase = passphrase
        self._key: SigningKey | None = None

    @classmethod
    def init(
        cls,
        path: PathLike | None = None,
        *,
        origin: str | None = None,
        continues: PathLike | None = None,
        passphrase: Passphrase = None,
    ) -> Self:
        """Start a ledger with a key of its own, and pin that key here.

        With `continues`, it names that ledger's checkpoint, endorsed by the old key if it is held.
        """
        predecessor = None if continues is None else _store.existing_ledger(continues)
        key = create(_store.locate(path), origin, predecessor, passphrase)
        ledger = cls(path, passphrase=passphrase)
        ledger._key = key
        return ledger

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
        if fault := self._opened.fault:
            raise LedgerError("bad-bundle", f"{self._opened} cannot be opened: {fault}.")
        return own_key(self._folder)

    def _require_writable(self) -> None:
        if self._opened.is_copy or self._opened.is_bundle:
            message = f"{self._opened} is a bundle or a remote copy, and cannot be written to."
            raise LedgerError("read-only", message)

    def _signing_key(self) -> SigningKey:
        self._require_writable()
        if self._key is None:
            self._key = _private_keys.load(own_key(self._folder), self._passphrase)
        return self._key

    def _append(self, records: Iterable[tuple[Body, int | None]]) -> list[int]:
        """Commit bodies, each with the record that it is about. Returns their numbers."""
        drafts = [(draft(body), of) for body, of in records]
        with transaction(self._folder, self._signing_key()) as appender:
            return [appender.append(*one) for one in drafts]

    def run(
        self,
        *,
        model: str,
        task: str,
        items: Iterable[Item],
        repeats: int = 1,
        settings: Mapping[str, Any] | None = None,
        parser: str = "auto",
        matcher: str = "normalised",
        abstain: Sequence[str] = (),
    ) -> Run:
        """Open a run: sign its model, settings, rules and plan before any attempt is made."""
        scorer = own_scorer(parser, matcher, abstain)
        key = self._signing_key()
        return Run(self._folder, key, model, task, items, repeats, settings or {}, scorer)

    def abandon(self, run: str | int, reason: str) -> None:
        """Close a run that a dead process left open. The reason is shown wherever the run is."""
        close = abandonment(reason, Redactor(secrets_in_environment()))
        if not (str(run).isascii() and str(run).isdigit() and len(str(run)) <= 12):
            raise LedgerError(
                "no-such-run", "Give the run's number, which `ledger log --kind run` shows."
            )
        with transaction(self._folder, self._signing_key()) as appender:
            require_open(appender, int(run))
            appender.append(draft(close), int(run))

    def recover(self) -> bool:
        """Seal what an interrupted writer left, as any write does first. False if nothing was."""
        with transaction(self._folder, self._signing_key()) as appender:
            return appender.recovery is not None

    def change_passphrase(self, passphrase: str | None) -> Path:
        """Store the private key under a new passphrase, or none. Returns the key's file."""
        return _private_keys.save(self._signing_key(), passphrase)

    def records(self, start: int = 0, *, kind: str | None = None) -> Iterator[Record]:
        """The records from number `start` on, each checked alone against the ledger's own key.

        This is for looking, not for trusting: only `verify` judges the chain and its signer.
        """
        key, sealed, withheld = self._own_key(), 0, None
        with suppress(ValueError):
            head = Checkpoint.parse(_store.read_note(self._folder / "checkpoint") or b"")
            sealed = head.size if head.signed_by(key) else 0
            named = read_manifest(self._folder, key, head)[0].withheld
            withheld = Ranges.of(stretch for one in named for stretch in one.records)
        yield from read_records(self._folder, key, sealed, start, kind, withheld)


def as_ledger(given: PathLike | None, passphrase: Passphrase = None) -> Ledger:
    """A Ledger is itself a path, and may already hold its key."""
    return given if isinstance(given, Ledger) else Ledger(given, passphrase=passphrase)
