"""The verifier keys that a user gives, as text or in files."""

import os
import re
from pathlib import Path

from ledger._core.keys import VerifierKey
from ledger._util.arguments import KeySource, several
from ledger._util.errors import LedgerError, explained
from ledger._util.words import excerpt

_MAX_KEYS_CHARACTERS = 2**20


def parse_key(text: str, *, cosigner: bool = False) -> VerifierKey:
    with explained("bad-key", f"{excerpt(text)} is not a usable verifier key"):
        return VerifierKey.parse(text, cosigner=cosigner)


def read_keys(source: KeySource, *, cosigners: bool = False) -> list[VerifierKey]:
    """Verifier keys given as text, or as files that hold one on each line."""
    sources = several(source)
    if not sources:
        raise LedgerError("bad-key", "The list of trusted keys is empty.")
    return [key for given in sources for key in _read_keys(os.fspath(given), cosigners=cosigners)]


def _read_keys(source: str, *, cosigners: bool) -> list[VerifierKey]:
    # Text that has the form of a key is one, so that no file can stand in for it.
    if "PRIVATE KEY" not in source and re.search(r"\+[0-9a-f]{8}\+[A-Za-z0-9+/]{30}", source):
        return [parse_key(source.strip(), cosigner=cosigners)]
    text = source
    if "PRIVATE KEY" not in source:
        try:
            with Path(source).expanduser().open(encoding="utf-8-sig") as file:
                text = file.read(_MAX_KEYS_CHARACTERS + 1)
        except UnicodeDecodeError:
            raise LedgerError("bad-key", f"{source} is not UTF-8 text. Save it as UTF-8.") from None
        except (OSError, ValueError):
            message = f"{excerpt(source)} is neither a verifier key nor a readable file."
            raise LedgerError("bad-key", message) from None
        if len(text) > _MAX_KEYS_CHARACTERS:
            raise LedgerError("bad-key", f"{source}: it is over the limit of 1 MiB.")
    if "PRIVATE KEY" in text:
        message = "That is a private key. Give the public one, which `ledger key export` prints."
        raise LedgerError("bad-key", message)
    keys = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and not line.startswith("#"):
            try:
                keys.append(parse_key(line, cosigner=cosigners))
            except LedgerError as error:
                raise LedgerError("bad-key", f"{source} line {number}: {error}") from None
    if not keys:
        raise LedgerError("bad-key", f"{source} holds no verifier key.")
    return keys
