"""The checks of `_scan`, a column at a time, for a stretch in which nothing is wrong.

Pure. It never finds fault: in any doubt it gives None, and the stretch is scanned line by line.
"""

import re
from binascii import a2b_base64
from typing import NamedTuple

from ledger.chain._json import all_valid
from ledger.chain._keys import VerifierKey
from ledger.chain._record import (
    LINE,
    MAX_LINE_BYTES,
    SIGNATURE_DOMAIN,
    body_digests,
    leaf_pattern,
    record_ids,
)

_HEX = b"0123456789abcdef"
_BASE64 = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
# Digits are left open here, which is faster, and are checked below.
_WHOLE_LINE = re.compile(leaf_pattern(b".", b".") + rb',"salt":"(.{32})","body":(\{.*\})\}', re.S)


class Sound(NamedTuple):
    """Whole records that follow one another."""

    seqs: range
    prev: bytes
    last_id: bytes
    leaves: tuple[bytes, ...]
    kinds: tuple[bytes, ...]
    parents: list[int | None]
    bodies: tuple[bytes, ...]


def sound(lines: list[bytes], key: VerifierKey, signatures_from: int) -> Sound | None:
    if not lines or not LINE.match(lines[0]) or max(map(len, lines)) >= MAX_LINE_BYTES:
        return None
    rows = [match.groups() for match in map(_WHOLE_LINE.fullmatch, lines) if match]
    if len(rows) < len(lines):
        return None
    leaves, headers, numbers, prevs, _, signers, kinds, ofs, digests, sigs, salts, bodies = zip(
        *rows, strict=True
    )
    seqs = range(int(numbers[0]), int(numbers[0]) + len(lines))
    parents = [None if of == b"null" else int(of) for of in ofs]
    ids = record_ids(headers)
    if not (
        list(map(int, numbers)) == list(seqs)
        and b"".join(prevs[1:]) == ids[:-64]
        and set(signers) == {key.id.hex().encode()}
        and all(of is None or of < seq for of, seq in zip(parents, seqs, strict=True))
        and b"".join(sigs).translate(None, _BASE64) == b"==" * len(sigs)
        and not b"".join(salts).translate(None, _HEX)
        and b"".join(digests) == body_digests(salts, bodies)
        and all_valid(bodies)
        and all(
            key.verifies(a2b_base64(sigs[at]), SIGNATURE_DOMAIN + ids[64 * at : 64 * at + 64])
            for at in range(max(0, signatures_from - seqs[0]), len(seqs))
        )
    ):
        return None
    return Sound(seqs, prevs[0], ids[-64:], leaves, kinds, parents, bodies)
