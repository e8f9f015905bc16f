"""A ledger on disk, as its owner and its readers handle it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from ledger._core.manifest import open_manifest
from ledger._recording.grading import Grading
from ledger._recording.items import Item
from ledger._recording.run import Run, abandonment, require_open
from ledger._scoring.choosing import own_scorer
from ledger._store import private_keys, segments
from ledger._store.browse import Record, read_records
from ledger._store.bundle_files import bundle_at
from ledger._store.create import create
from ledger._store.drafts import draft
from ledger._store.handle import Handle
from ledger._store.private_keys import Passphrase
from ledger._store.redact import Redactor, secrets_in_environment
from ledger._store.writer import transaction
from ledger._util.arguments import PathLike
from ledger._util.errors import LedgerError
from ledger._util.scalars import figure, scalar


class Ledger(Handle):
    """The ledger at `path`, else at LEDGER_DIR, else at ./evals.ledger.

    A bundle or a URL can only be read.
    Its private key is loaded on the first write, with `passphrase` or LEDGER_PASSPHRASE.
    """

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
        predecessor = None if continues is None else segments.existing_ledger(continues)
        key = create(segments.locate(path), origin, predecessor, passphrase)
        ledger = cls(path, passphrase=passphrase)
        ledger._key = key
        return ledger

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
        pattern: str | None = None,
        tolerance: str | float | None = None,
        judge: str | None = None,
        grades: Mapping[Any, str] | None = None,
        resume: bool = False,
    ) -> Run:
        """Open a run: sign its model, settings, rules and plan before any attempt is made.

        `grades` maps each grade to correct, wrong or abstained. With `judge`, a model's name, they
        are read from that judge's replies; without, they are stated to `record`.

        With `resume`, it goes on with the latest run of these very arguments, if there is one:
        `Run.remaining` says what is left, which is nothing if that run has finished.
        """
        scorer = own_scorer(parser, matcher, abstain, pattern=pattern, tolerance=figure(tolerance))
        grading = Grading(scorer, judge, grades)
        key, settings = self._signing_key(), {} if settings is None else settings
        if type(resume := scalar(resume)) is not bool:
            raise LedgerError("bad-option", "resume is True or False. The arguments find the run.")
        return Run(self._folder, key, model, task, items, repeats, settings, grading, resume)

    def abandon(self, run: str | int, reason: str) -> str:
        """Close a run that a dead process left open, and return its number.

        The reason is shown wherever the run is.
        """
        from ledger._recording.setting_aside import number_of

        close = abandonment(reason, Redactor(secrets_in_environment()))
        key, seq = self._signing_key(), number_of(self, run)
        with transaction(self._folder, key) as appender:
            require_open(appender, seq)
            appender.append(draft(close), seq)
        return str(seq)

    def withdraw(self, run: str | int, reason: str) -> str:
        """Take a finished run and its corrections out of the rankings, and return its number.

        Its scores stay in view of every auditor, with the reason. This cannot be undone.
        """
        from ledger._recording.setting_aside import withdraw

        return withdraw(self, run, reason)

    def recover(self, *, adopt: bool = False, discard: str | None = None) -> bool:
        """Seal what an interrupted writer left, as any write does first. False if nothing was.

        With `adopt`, this copy becomes the one that is written to, and the old place is refused.
        If it lacks records that the key has signed, `discard` is the reason to go on without them.
        """
        if discard is not None and not (adopt and discard.strip()):
            raise LedgerError("bad-option", "Discarding records needs a reason, and --adopt.")
        if adopt:
            from ledger._store.adopting import adopt_copy

            return adopt_copy(self._folder, self._signing_key(), discard)
        with transaction(self._folder, self._signing_key()) as appender:
            return appender.recovery is not None

    def change_passphrase(self, passphrase: str | None) -> Path:
        """Store the private key under a new passphrase, or none. Returns the key's file."""
        return private_keys.save(self._signing_key(), passphrase)

    def records(self, start: int = 0, *, kind: str | None = None) -> Iterator[Record]:
        """The records from number `start` on, each checked alone against the ledger's own key.

        This is for looking, not for trusting: only `verify` judges the chain and its signer.
        """
        key, withheld = self._own_key(), None
        head = segments.signed_checkpoint(self._folder / "checkpoint", key)
        with suppress(ValueError):
            withheld = open_manifest(bundle_at(self._folder), key, head).ranges() if head else None
        yield from read_records(self._folder, key, head.size if head else 0, start, kind, withheld)


def as_ledger(given: PathLike | None, passphrase: Passphrase = None) -> Ledger:
    """A Ledger is itself a path, and may already hold its key."""
    return given if isinstance(given, Ledger) else Ledger(given, passphrase=passphrase)
