"""Write schemas/vectors: small ledgers, most of them invalid, each with its expected result.

It follows docs/format.md and uses none of the product's code.
"""

import base64
import gzip
import hashlib
import io
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path

from blake3 import blake3
from nacl import bindings as sodium

FOLDER = Path(__file__).parent.parent / "schemas/vectors"
ORIGIN, FIRST = "example.org/vectors", "records/000000000000.jsonl"
ORDER = 2**252 + 27742317777372353535851937790883648493
IDENTITY, ORDER_TWO = bytes([1]) + bytes(31), bytes.fromhex("ec" + "ff" * 30 + "7f")
ORDER_EIGHT = bytes.fromhex("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05")


def b64(data: bytes) -> bytes:
    return base64.b64encode(data)


class Key:
    """Its seed is public, so it is good for nothing but these vectors."""

    def __init__(self, seed: int, public: bytes | None = None) -> None:
        self.seed = bytes([seed]) * 32
        own, self._secret = sodium.crypto_sign_seed_keypair(self.seed)
        self.public = public or own
        self.id = hashlib.sha256(f"{ORIGIN}\n\x01".encode() + self.public).digest()[:4]
        self.text = f"{ORIGIN}+{self.id.hex()}+{b64(bytes([1]) + self.public).decode()}"

    def sign(self, message: bytes) -> bytes:
        return sodium.crypto_sign(message, self._secret)[:64]

    def sign_with(self, message: bytes, nonce: int, point: bytes) -> bytes:
        """A signature whose R is chosen, which only a lax verifier accepts."""
        secret = int.from_bytes(sodium.crypto_sign_ed25519_sk_to_curve25519(self._secret), "little")
        challenge = int.from_bytes(hashlib.sha512(point + self.public + message).digest(), "little")
        return point + ((nonce + challenge * secret) % ORDER).to_bytes(32, "little")


KEY, OTHER = Key(1), Key(2)


def genesis(key: Key = KEY, version: bytes = b"1", more: bytes = b"") -> bytes:
    return b'{"format":%s,"origin":"%s","key":"%s"%s}' % (
        version,
        ORIGIN.encode(),
        key.text.encode(),
        more,
    )


def chain(bodies: list[bytes], key: Key = KEY, at: int = -1, **changed) -> list[bytes]:
    """Signed lines. `changed` replaces fields of record `at` before it is signed."""
    lines, prev = [], b"0" * 64
    for seq, body in enumerate(bodies):
        salt = b"%032x" % (seq + 1)
        fields = {
            "seq": b"%d" % seq,
            "prev": b'"%s"' % prev,
            "time": b'"2026-01-01T00:00:00.000Z"',
            "signer": b'"%s"' % key.id.hex().encode(),
            "kind": b'"note"' if seq else b'"genesis"',
            "of": b"0" if seq else b"null",
            "digest": b'"%s"' % blake3(b"eval-ledger/1 body\n" + salt + body).hexdigest().encode(),
        }
        own = changed if seq == at else {}
        header = b"{" + b",".join(
            b'"%s":%s' % (name.encode(), own.get(name, value)) for name, value in fields.items()
        )
        prev = blake3(b"eval-ledger/1 header\n" + header).hexdigest().encode()
        signature = own.get("sign", key.sign)(b"eval-ledger/1 record\n" + prev)
        lines.append(
            b'%s,"sig":"%s","salt":"%s","body":%s}\n' % (header, b64(signature), salt, body)
        )
    return lines


def leaf(line: bytes) -> bytes:
    return line.partition(b',"salt":"')[0]


def root(lines: list[bytes]) -> bytes:
    if len(lines) == 1:
        return hashlib.sha256(b"\0" + leaf(lines[0])).digest()
    split = 1 << (len(lines) - 1).bit_length() - 1
    return hashlib.sha256(b"\1" + root(lines[:split]) + root(lines[split:])).digest()


def signature_line(name: str, data: bytes) -> bytes:
    return f"— {name} ".encode() + b64(data) + b"\n"


def note(text: bytes, key: Key = KEY) -> bytes:
    return text + b"\n" + signature_line(ORIGIN, key.id + key.sign(text))


def head(lines: list[bytes]) -> bytes:
    return b"%s\n%d\n%s\n" % (ORIGIN.encode(), len(lines), b64(root(lines)))


def sealed(lines: list[bytes], key: Key = KEY) -> dict[str, bytes]:
    return {FIRST: b"".join(lines), "checkpoint": note(head(lines), key)}


BODIES = [genesis(), *(b'{"text":"%d"}' % n for n in range(1, 5))]
LINES = chain(BODIES)
GOOD = sealed(LINES)
SEALED_BY_OWNER = {"fast": "valid"}
FORK = chain([*BODIES[:2], b'{"text":"other"}', *BODIES[3:]])


def with_body(body: bytes) -> dict[str, bytes]:
    return sealed(chain([*BODIES[:2], body, *BODIES[3:]]))


def with_field(**changed) -> dict[str, bytes]:
    return sealed(chain(BODIES, at=2, **changed))


def stored(*lines: bytes) -> dict[str, bytes]:
    return GOOD | {FIRST: b"".join(lines)}


def edited(old: bytes, new: bytes) -> dict[str, bytes]:
    return stored(*LINES[:2], LINES[2].replace(old, new, 1), *LINES[3:])


def nested(depth: int) -> bytes:
    return b'{"a":' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}"


def of_length(size: int) -> dict[str, bytes]:
    return with_body(b'{"text":"%s"}' % (b"a" * (size - len(LINES[2]) + 1)))


def above_order(message: bytes) -> bytes:
    signature = KEY.sign(message)
    return signature[:32] + (int.from_bytes(signature[32:], "little") + ORDER).to_bytes(
        32, "little"
    )


def with_torsion(message: bytes) -> bytes:
    point = sodium.crypto_scalarmult_ed25519_base_noclamp((7).to_bytes(32, "little"))
    return KEY.sign_with(message, 7, sodium.crypto_core_ed25519_add(point, ORDER_EIGHT))


def manifest(files: dict[str, bytes], signer: Key = KEY, **members) -> dict[str, bytes]:
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    text = json.dumps(
        {"checkpoint": head(LINES).decode(), "files": digests, **members}, indent=1
    ).encode()
    signature = b64(signer.sign(b"eval-ledger/1 manifest\n" + text)) + b"\n"
    return files | {"manifest.json": text, "manifest.sig": signature}


def archive(entries) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as packed:
        for name, data in entries.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3
            packed.writestr(entry, data)
    return buffer.getvalue()


def bodies() -> Iterator[tuple]:
    yield "plain", None, GOOD
    yield "only-record-0", None, sealed(LINES[:1])
    yield "lone-surrogate-escape", None, with_body(rb'{"text":"\ud83d","\udc00":1}')
    yield "separators-in-text", None, with_body('{"text":"\u2028\u0085\\u0000\ufeff"}'.encode())
    yield "huge-numbers", None, with_body(b'{"a":1%s,"b":-1e999999,"c":-0}' % (b"0" * 5000))
    yield "white-space", None, with_body(b'{ "a" :\t[ 1 ,\r2 ] }')
    yield "keys-not-normalised", None, with_body('{"é":1,"e\u0301":2,"__proto__":3}'.encode())
    yield "deepest", None, with_body(nested(128))
    yield "brackets-in-text", None, with_body(b'{"a":"%s\\"%s"}' % (b"[" * 200, b"{" * 200))
    yield "longest-line", None, of_length(2**25)
    yield "line-one-byte-too-long", "line-too-long", of_length(2**25 + 1)
    yield "one-level-too-deep", "too-deep", with_body(nested(129))
    yield "repeated-key", "repeated-key", with_body(b'{"a":1,"a":1}')
    yield "nested-repeated-key", "repeated-key", with_body(b'{"a":[{"b":{"c":1,"c":2}}]}')
    yield (
        "repeated-key-by-escape",
        "repeated-key",
        with_body('{"😀":1,"\\ud83d\\ude00":2}'.encode()),
    )
    yield "repeated-proto", "repeated-key", with_body(b'{"__proto__":1,"__proto__":2}')
    yield "encoded-surrogate", "not-utf8", with_body(b'{"a":"\xed\xa0\xbd"}')
    yield "overlong-utf8", "not-utf8", with_body(b'{"a":"\xc0\xaf"}')
    malformed = {
        "bare-nan": b'{"a":NaN}',
        "leading-zero": b'{"a":01}',
        "trailing-comma": b'{"a":1,}',
        "raw-tab-in-text": b'{"a":"\t"}',
        "array-body": b"[]",
        "space-before-body": b' {"a":1}',
        "second-body": b'{"a":1},"body":{"a":2}',
        "no-break-space": '{"a":\u00a01}'.encode(),
    }
    for name, body in malformed.items():
        yield name, "malformed-line", with_body(body)
    yield "changed-body", "bad-digest", edited(b'"text":"2"', b'"text":"3"')
    yield "re-encoded-body", "bad-digest", edited(b'"text":"2"', b'"text": "2"')
    yield "changed-salt", "bad-digest", edited(b'"salt":"0', b'"salt":"1')
    yield "removed-body", "missing-body", stored(*LINES[:2], leaf(LINES[2]) + b"}\n", *LINES[3:])


def headers() -> Iterator[tuple]:
    yield "unknown-kind", None, with_field(kind=b'"from-the-future"')
    yield "impossible-time", None, with_field(time=b'"9999-99-99T99:99:99.999Z"')
    yield "seq-with-leading-zero", "malformed-line", with_field(seq=b"02")
    yield "seq-as-float", "malformed-line", with_field(seq=b"2.0")
    yield "huge-of", "malformed-line", with_field(of=b"9007199254740993")
    yield "of-itself", "malformed-line", with_field(of=b"2")
    yield "escaped-kind", "malformed-line", with_field(kind=rb'"n\u006fte"')
    yield (
        "other-digits-in-time",
        "malformed-line",
        with_field(time='"٢026-01-01T00:00:00.000Z"'.encode()),
    )
    yield "space-in-header", "malformed-line", with_field(of=b" 0")
    spare = LINES[2].index(b'==","salt"') - 1
    respelled = LINES[2][:spare] + bytes([LINES[2][spare] + 1]) + LINES[2][spare + 1 :]
    yield "signature-respelled", "malformed-line", stored(*LINES[:2], respelled, *LINES[3:])
    yield "byte-order-mark", "malformed-line", stored(b"\xef\xbb\xbf", *LINES)
    yield "blank-line", "malformed-line", stored(*LINES[:2], b"\n", *LINES[2:])
    yield "changed-header", "bad-signature", edited(b"2026", b"2025")
    yield "signed-by-another", "bad-signature", with_field(sign=OTHER.sign), SEALED_BY_OWNER
    yield "s-above-order", "bad-signature", with_field(sign=above_order), SEALED_BY_OWNER
    yield (
        "r-of-small-order",
        "bad-signature",
        with_field(sign=lambda text: KEY.sign_with(text, 0, IDENTITY)),
        SEALED_BY_OWNER,
    )
    yield "r-with-torsion", "bad-signature", with_field(sign=with_torsion), SEALED_BY_OWNER
    yield (
        "another-signer-id",
        "foreign-record",
        with_field(signer=b'"%s"' % OTHER.id.hex().encode()),
    )
    yield "wrong-prev", "broken-link", with_field(prev=b'"%s"' % (b"1" * 64))
    yield "second-genesis", "bad-genesis", with_field(kind=b'"genesis"', of=b"null")
    yield "format-as-float", "bad-genesis", sealed(chain([genesis(version=b"1.0"), *BODIES[1:]]))
    yield "format-as-text", "bad-genesis", sealed(chain([genesis(version=b'"1"'), *BODIES[1:]]))
    yield "genesis-names-another-key", "bad-genesis", sealed(chain([genesis(OTHER), *BODIES[1:]]))
    yield "later-format", "unknown-format", sealed(chain([genesis(version=b"2"), *BODIES[1:]]))
    for name, signer, code in (
        ("successor", OTHER, None),
        ("forged-predecessor", KEY, "bad-genesis"),
    ):
        before = json.dumps({"key": OTHER.text, "checkpoint": note(head(FORK), signer).decode()})
        yield (
            name,
            code,
            sealed(chain([genesis(more=b',"continues":' + before.encode()), *BODIES[1:]])),
        )


def keys() -> Iterator[tuple]:
    yield "another-key", "wrong-key", sealed(chain([genesis(OTHER), *BODIES[1:]], OTHER), OTHER)
    points = {
        "identity-key": IDENTITY,
        "key-of-order-two": ORDER_TWO,
        "key-with-torsion": sodium.crypto_core_ed25519_add(KEY.public, ORDER_EIGHT),
        "non-canonical-key": bytes.fromhex("ee" + "ff" * 30 + "7f"),
    }
    for name, point in points.items():
        weak = Key(1, point)
        weak.sign = lambda message: IDENTITY + bytes(32)
        yield name, "bad-key", sealed(chain([genesis(weak)], weak), weak), {"key": weak.text}
    yield "key-with-wrong-id", "bad-key", GOOD, {"key": KEY.text.replace(KEY.id.hex(), "0" * 8)}


def order() -> Iterator[tuple]:
    split = GOOD | {FIRST: b"".join(LINES[:2]), "records/000000000002.jsonl": b"".join(LINES[2:])}
    yield "two-segments", None, split
    yield "litter", None, GOOD | {"records/Thumbs.db": b"x", "notes.txt": b"x"}
    yield (
        "misnamed-segment",
        "misnamed-segment",
        stored(*LINES[:2]) | {"records/000000000003.jsonl": b"".join(LINES[2:])},
    )
    yield "stray-file", "stray-file", GOOD | {"records/0.jsonl": LINES[0]}
    yield "missing-record", "missing-record", stored(*LINES[:2], *LINES[3:])
    yield "repeated-record", "repeated-record", stored(*LINES[:3], *LINES[2:])
    yield "swapped-records", "out-of-order", stored(*LINES[:2], LINES[3], LINES[2], LINES[4])
    yield "cut-tail", "cut-tail", stored(*LINES[:3])
    yield "no-records", "empty-ledger", {"checkpoint": GOOD["checkpoint"]}
    yield "no-final-line-feed", "torn-line", GOOD | {FIRST: GOOD[FIRST][:-1]}
    yield "crlf", "line-ends-changed", GOOD | {FIRST: GOOD[FIRST].replace(b"\n", b"\r\n")}
    shorter = {"checkpoint": note(head(LINES[:3]))}
    yield "unsealed-records", "unsealed-tail", GOOD | shorter
    yield "torn-tail", "unsealed-tail", stored(*LINES[:3], LINES[3][:100]) | shorter
    yield "empty-last-segment", "unsealed-tail", GOOD | {"records/000000000005.jsonl": b""}
    forged = chain(BODIES[:4], at=3, sign=OTHER.sign)
    yield "forged-tail", "bad-signature", stored(*forged) | shorter


def checkpoints() -> Iterator[tuple]:
    good, text = GOOD["checkpoint"], head(LINES)
    witness = signature_line("witness.example", bytes(76))
    notes = {
        "with-cosignature": (None, good + witness),
        "hundred-signatures": (None, good + witness * 99),
        "hundred-and-one-signatures": ("bad-checkpoint", good + witness * 100),
        "checkpoint-by-another": ("bad-checkpoint", note(text, OTHER)),
        "one-good-one-bad-signature": (
            "bad-checkpoint",
            good + signature_line(ORIGIN, KEY.id + bytes(64)),
        ),
        "extension-line": ("bad-checkpoint", note(text + b"more\n")),
        "size-with-leading-zero": ("bad-checkpoint", note(text.replace(b"\n5\n", b"\n05\n"))),
        "size-zero": ("bad-checkpoint", note(text.replace(b"\n5\n", b"\n0\n"))),
        "another-origin": ("bad-checkpoint", note(text.replace(b"vectors", b"other"))),
        "hyphen-for-dash": ("bad-checkpoint", good.replace("—".encode(), b"-")),
        "checkpoint-without-line-feed": ("bad-checkpoint", good[:-1]),
        "root-of-a-fork": ("root-mismatch", note(head(FORK))),
    }
    for name, (code, data) in notes.items():
        yield name, code, GOOD | {"checkpoint": data}
    yield "no-checkpoint", "missing-checkpoint", {FIRST: GOOD[FIRST]}
    yield "extends-earlier", None, GOOD, {"since": note(head(LINES[:3])).decode()}
    yield "fork-of-earlier", "history-rewritten", GOOD, {"since": note(head(FORK[:3])).decode()}
    yield "older-copy", "rolled-back", sealed(LINES[:3]), {"since": good.decode()}


def bundles() -> Iterator[tuple]:
    page = GOOD | {"files/post.md": b"90%"}
    without = stored(*LINES[:2], leaf(LINES[2]) + b"}\n", *LINES[3:])

    def withholding(first, last, reason="private"):
        return archive(manifest(without, withheld=[{"reason": reason, "records": [[first, last]]}]))

    yield "bundle", None, archive(manifest(page, write_ups=["files/post.md"]))
    yield "unpacked-bundle", None, manifest(page)
    yield "withheld-and-named", None, withholding(2, 3)
    yield "withheld-and-not-named", "missing-body", withholding(3, 3)
    yield "withheld-without-reason", "bad-manifest", withholding(2, 2, "")
    yield "withheld-record-0", "bad-manifest", withholding(0, 2)
    yield "withheld-range-as-float", "bad-manifest", withholding(2.0, 2)
    yield "no-manifest", "bad-manifest", archive(page)
    yield "manifest-by-another", "bad-manifest", archive(manifest(page, OTHER))
    yield (
        "manifest-of-another-checkpoint",
        "bad-manifest",
        archive(manifest(page, checkpoint=head(LINES[:3]).decode())),
    )
    yield "edited-write-up", "altered-file", archive(manifest(page) | {"files/post.md": b"99%"})
    yield "added-file", "unlisted-file", archive(manifest(GOOD) | {"post.md": b"99%"})
    yield "name-leaves-the-folder", "bad-bundle", archive(manifest(GOOD) | {"../x": b""})
    yield "names-differ-in-case", "bad-bundle", archive(manifest(GOOD) | {"Checkpoint": b""})
    shorter = {"checkpoint": note(head(LINES[:3]))}
    with_tail = manifest(GOOD | shorter, checkpoint=head(LINES[:3]).decode())
    yield "archive-with-a-tail", "bad-bundle", archive(with_tail)
    yield "data-before-the-archive", "bad-bundle", b"PK\0\0" + archive(manifest(GOOD))
    yield "cut-archive", "bad-bundle", archive(manifest(GOOD))[:-30]
    yield "wrong-crc", "bad-bundle", archive(manifest(page)).replace(b"90%", b"99%")


def vector_files() -> dict[str, bytes]:
    """By path. A file whose name ends in .gz is given here as it is before packing."""
    files, index = {}, []
    for group in (bodies, headers, keys, order, checkpoints, bundles):
        for name, code, content, *more in group():
            is_archive = isinstance(content, bytes)
            result = (
                "unchecked"
                if code in ("unknown-format", "unsealed-tail")
                else "invalid"
                if code
                else "valid"
            )
            path = f"{name}.zip" if is_archive else name
            index.append(
                {"path": path, "key": KEY.text, "result": result, "code": code} | dict(*more)
            )
            for own, data in {path: content}.items() if is_archive else content.items():
                files[own if is_archive else f"{name}/{own}{'.gz' * (len(data) > 2**20)}"] = data
    return files | {"index.json": json.dumps(index, indent=1).encode() + b"\n"}


if __name__ == "__main__":
    for path, data in vector_files().items():
        (FOLDER / path).parent.mkdir(parents=True, exist_ok=True)
        (FOLDER / path).write_bytes(gzip.compress(data, mtime=0) if path.endswith(".gz") else data)
