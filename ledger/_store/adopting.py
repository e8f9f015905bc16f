"""Make a copy the folder that this machine writes to."""

from base64 import b64encode
from pathlib import Path

from ledger._model.remarks import Note
from ledger._store import home
from ledger._store.drafts import draft
from ledger._store.original import LeftBehindError, last_signed
from ledger._store.redact import Redactor, secrets_in_environment
from ledger._store.signing import SigningKey
from ledger._store.writer import both_locks, extending


def adopt_copy(folder: Path, key: SigningKey, discard: str | None) -> bool:
    """Whether a tail was recovered. Only with `discard` may the last checkpoint be contradicted."""
    with both_locks(folder, key):
        last = last_signed(folder, key.verifier, home.largest_seen(key.verifier))
        try:
            with extending(folder, key, last) as appender:
                pass
        except LeftBehindError:
            if discard is None or last is None:
                raise
            reason = Redactor(secrets_in_environment()).settings(discard, "reason")
            note = Note(
                f"This key also signed a checkpoint of {last.size} records, with the root "
                f"{b64encode(last.root).decode()}, that this history does not extend. "
                f"Its owner discarded that one. Reason: {reason}"
            )
            with extending(folder, key, None, seal_tail=False) as appender:
                appender.append(draft(note), 0)
        return appender.recovery is not None
