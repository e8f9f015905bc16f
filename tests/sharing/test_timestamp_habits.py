"""Tokens in the forms that real authorities send, from an authority of the tests' own."""

import hashlib
import io
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from asn1crypto import algos, cms, core, parser, tsp, x509 as parsed
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding
from rfc3161_client import decode_timestamp_response
from support import codes, verify

import ledger
from ledger._store.timestamps import stamped_at

NOON = datetime(2026, 1, 2, 12, tzinfo=UTC)
HABITS = [
    "chain order",
    "open lengths",
    "octets in pieces",
    "attribute certificate",
    "certificate twice",
    "revocation list",
    "unsorted attributes",
    "granted with modifications",
]


def issue(name, issuer=None, *, is_clock=False, until=NOON + timedelta(1)):
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(name)
    builder = x509.CertificateBuilder(
        issuer.certificate.subject if issuer else subject,
        subject,
        key.public_key(),
        x509.random_serial_number(),
        NOON - timedelta(9),
        until,
    ).add_extension(x509.BasicConstraints(not is_clock, None), critical=True)
    if is_clock:
        purpose = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.TIME_STAMPING])
        builder = builder.add_extension(purpose, critical=True)
    certificate = builder.sign(issuer.key if issuer else key, hashes.SHA256())
    return SimpleNamespace(
        key=key, certificate=certificate, der=certificate.public_bytes(Encoding.DER)
    )


ROOT = issue("CN=Root")
MIDDLE = issue("CN=Middle", ROOT)
CLOCK = issue("CN=Clock", MIDDLE, is_clock=True)
SEQUENCE, SET, OCTETS, FIRST, SECOND, THIRD = 0x30, 0x31, 0x24, 0xA0, 0xA1, 0xA2


def token(habits, message=b"head", nonce=None, clock=CLOCK):
    def built(tag, *parts):
        if "open lengths" in habits:
            return bytes([tag, 0x80]) + b"".join(parts) + b"\0\0"
        return parser.emit(tag >> 6, 1, tag & 31, b"".join(parts))

    sha256 = algos.DigestAlgorithm({"algorithm": "sha256"})
    imprint = {"hash_algorithm": sha256, "hashed_message": hashlib.sha256(message).digest()}
    fields = {"version": 1, "policy": "1.2.3", "message_imprint": imprint, "serial_number": 1}
    stated = tsp.TSTInfo(fields | {"gen_time": NOON, "nonce": nonce}).dump()
    signed = {"content_type": "tst_info", "message_digest": hashlib.sha256(stated).digest()}
    attributes = [cms.CMSAttribute({"type": k, "values": [v]}).dump() for k, v in signed.items()]
    covered = parser.emit(0, 1, 17, b"".join(attributes))
    own = parsed.Certificate.load(clock.der)
    signer = built(
        SEQUENCE,
        core.Integer(1).dump(),
        built(SEQUENCE, own.issuer.dump(), core.Integer(own.serial_number).dump()),
        sha256.dump(),
        built(FIRST, *sorted(attributes, reverse="unsorted attributes" in habits)),
        algos.SignedDigestAlgorithm({"algorithm": "sha256_ecdsa"}).dump(),
        core.OctetString(clock.key.sign(covered, ec.ECDSA(hashes.SHA256()))).dump(),
    )
    chain = [clock.der, MIDDLE.der] * (1 + ("certificate twice" in habits))
    chain += [built(THIRD, built(SEQUENCE))] * ("attribute certificate" in habits)
    octets = core.OctetString(stated).dump()
    if "octets in pieces" in habits:
        pieces = (core.OctetString(piece).dump() for piece in (stated[:9], stated[9:]))
        octets = built(OCTETS, *pieces)
    data = built(
        SEQUENCE,
        core.Integer(3).dump(),
        built(SET, sha256.dump()),
        built(SEQUENCE, cms.ContentType("tst_info").dump(), built(FIRST, octets)),
        built(FIRST, *sorted(chain, reverse="chain order" in habits)),
        built(SECOND, built(SECOND, core.ObjectIdentifier("1.2.3").dump(), core.Null().dump()))
        * ("revocation list" in habits),
        built(SET, signer),
    )
    return built(
        SEQUENCE,
        built(SEQUENCE, core.Integer(int("granted with modifications" in habits)).dump()),
        built(SEQUENCE, cms.ContentType("signed_data").dump(), built(FIRST, data)),
    )


@pytest.mark.parametrize("habits", [[], *([habit] for habit in HABITS), HABITS], ids=str)
def test_a_habit_is_accepted_and_excuses_nothing(habits):
    good, roots = token(habits), [ROOT.certificate]
    assert stamped_at(good, b"head", roots) == (NOON, "CN=Clock")
    expired = issue("CN=Clock", MIDDLE, is_clock=True, until=NOON - timedelta(1))
    for bad in (
        token(habits, b"another head"),
        token(habits, clock=expired),
        token(habits, clock=issue("CN=No clock", MIDDLE)),
        token(habits, clock=issue("CN=Clock", issue("CN=Middle"), is_clock=True)),
        token(habits, clock=SimpleNamespace(der=CLOCK.der, key=MIDDLE.key)),
        good.replace(b"20260102", b"20260101"),
        good + b"\0",
        good[:-1],
    ):
        with pytest.raises(ValueError):
            stamped_at(bad, b"head", roots)
    with pytest.raises(ValueError):
        stamped_at(good, b"head", [issue("CN=Root").certificate])


def test_a_token_is_stored_as_it_came(filled, monkeypatch):
    sent = []

    def answer(_, request, **__):
        head = (filled.path / "checkpoint").read_bytes().partition(b"\n\n")[0] + b"\n"
        sent.append(token(["chain order"], head, tsp.TimeStampReq.load(request.data)["nonce"]))
        return io.BytesIO(sent[0])

    monkeypatch.setattr("urllib.request.OpenerDirector.open", answer)
    Path("root.pem").write_bytes(ROOT.certificate.public_bytes(Encoding.PEM))
    report = ledger.timestamp("http://127.0.0.1", timestamp_roots="root.pem")
    assert [Path(report.path).read_bytes()] == sent
    with pytest.raises(ValueError, match="InvalidSetOrdering"):
        decode_timestamp_response(sent[0])
    result = verify(filled, witnesses=ledger.Witnesses(timestamp_roots="root.pem"))
    assert not codes(result) and [own.name for own in result.witnesses] == ["CN=Clock"]


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (bytes.fromhex("30053003020102"), "refused, with status 2"),
        (b"\x30\x80" * 10_000, "no RFC 3161 response"),
        (b"\x30\x80\x30\x80\2\1\0\x30\x80" + b"\x0c\1a" * 9000, "too many parts"),
        (bytes(2**20 + 1), "limit"),
    ],
    ids=["refusal", "deep", "wide", "large"],
)
def test_what_is_no_token_is_refused_with_its_cause(sent, cause):
    with pytest.raises(ValueError, match=cause):
        stamped_at(sent, b"head", [ROOT.certificate])
