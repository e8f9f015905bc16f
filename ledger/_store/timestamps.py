"""RFC 3161 timestamps of a checkpoint, verified offline against the verifier's own roots."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from cryptography import x509
from rfc3161_client import TimeStampResponse, VerifierBuilder, decode_timestamp_response

from ledger._store.timestamp_envelope import in_der
from ledger._util.errors import LedgerError

MAX_TOKEN_BYTES, _MAX_ROOTS_BYTES = 2**20, 2**22


def read_roots(paths: Sequence[Path]) -> list[x509.Certificate]:
    roots = []
    for path in paths:
        try:
            with path.open("rb") as file:
                data = file.read(_MAX_ROOTS_BYTES + 1)
            if len(data) > _MAX_ROOTS_BYTES:
                raise LedgerError("bad-key", f"{path}: it is over the limit of 4 MiB.")
            roots += x509.load_pem_x509_certificates(data)
        except (OSError, ValueError):
            raise LedgerError(
                "bad-key", f"{path} is not a readable file of PEM certificates."
            ) from None
    return roots


@contextmanager
def reading(token: bytes) -> Iterator[TimeStampResponse]:
    """Not verified. It is parsed as it is used, and every failure in the block is a ValueError."""
    try:
        if len(token) > MAX_TOKEN_BYTES:
            raise ValueError("it is over the limit of 1 MiB")
        yield decode_timestamp_response(in_der(token))
    except (KeyboardInterrupt, SystemExit):
        raise
    # The parser is in Rust, and what it does on a panic is no Exception.
    except BaseException as error:
        cause = str(error).partition("\n")[0][:200].rstrip(".")
        raise ValueError(cause or "it cannot be read") from None


def stamped_at(
    token: bytes, message: bytes, roots: Sequence[x509.Certificate], nonce: int | None = None
) -> tuple[datetime, str]:
    """The latest that the authority's time may be, and its name. Raises ValueError."""
    with reading(token) as response:
        VerifierBuilder(roots=list(roots), nonce=nonce).build().verify_message(response, message)
        (signer,) = response.signed_data.signer_infos
        certificates = map(x509.load_der_x509_certificate, response.signed_data.certificates)
        (own,) = (
            certificate
            for certificate in certificates
            if (certificate.issuer, certificate.serial_number)
            == (signer.issuer, signer.serial_number)
        )
        stated, accuracy = response.tst_info.gen_time, response.tst_info.accuracy
        doubt = (
            timedelta(seconds=accuracy.seconds or 0, milliseconds=accuracy.millis or 0)
            if accuracy
            else timedelta()
        )
        return stated + doubt, own.subject.rfc4514_string()
