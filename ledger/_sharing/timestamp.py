"""Get an RFC 3161 timestamp for a ledger's checkpoint from an authority that the user names."""

import hashlib
import http.client
import urllib.request

from rfc3161_client import HashAlgorithm, TimestampRequestBuilder

from ledger._model.problems import Problem, Report
from ledger._recording.ledger import as_ledger
from ledger._sharing.filing import keep_witnessed, owners_ledger
from ledger._store.durable import replace_file
from ledger._store.remote import shown
from ledger._store.segments import WITNESSED
from ledger._store.signing import record_time
from ledger._store.timestamps import MAX_TOKEN_BYTES, read_roots, reading, stamped_at
from ledger._util.arguments import PathLike, Paths, paths_of
from ledger._util.errors import LedgerError

_SECONDS = 60


class TimestampReport(Report, kw_only=True):
    path: str
    records: int
    # By the authority's clock. Its name is known only if the token was verified.
    time: str
    authority: str | None


def timestamp(
    url: str, *, timestamp_roots: Paths = (), ledger: PathLike | None = None
) -> TimestampReport:
    """Only the checkpoint's SHA-256 is sent. With roots, a token is kept only if it verifies."""
    if not url.lower().startswith(("http://", "https://")):
        raise LedgerError("bad-option", "An authority's address starts with http:// or https://.")
    trusted = read_roots(paths_of(timestamp_roots))
    book = as_ledger(ledger)
    head = owners_ledger(book).head
    builder = TimestampRequestBuilder().data(head.text).hash_algorithm(HashAlgorithm.SHA256)
    request = builder.nonce(nonce=True).cert_request(cert_request=True).build()
    token, authority = _post(url, request.as_bytes()), None
    try:
        with reading(token) as response:
            stated = response.tst_info
            time, answered = stated.gen_time, (stated.nonce, stated.message_imprint.message)
        if answered != (request.nonce, hashlib.sha256(head.text).digest()):
            raise ValueError("it answers another request")
        if trusted:
            time, authority = stamped_at(token, head.text, trusted)
    except ValueError as error:
        raise LedgerError(
            "bad-timestamp", f"{shown(url)} gave no usable timestamp: {str(error)[:200]}."
        ) from None
    keep_witnessed(book, head)
    path = book.path / WITNESSED / f"{head.size}.{hashlib.sha256(token).hexdigest()[:16]}.tsr"
    replace_file(path, token)
    message = (
        "The token's signature was not checked. Give --timestamp-root here or to `ledger verify`."
    )
    problems = [] if trusted else [Problem("timestamp-not-verified", "warning", message)]
    return TimestampReport(
        path=str(path),
        records=head.size,
        time=record_time(time),
        authority=authority,
        problems=problems,
    )


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def _post(url: str, query: bytes) -> bytes:
    try:
        request = urllib.request.Request(
            url, query, {"Content-Type": "application/timestamp-query"}
        )
        with urllib.request.build_opener(_NoRedirect).open(request, timeout=_SECONDS) as reply:
            token: bytes = reply.read(MAX_TOKEN_BYTES + 1)
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", None) or type(error).__name__
        raise LedgerError("unreachable", f"{shown(url)} gave no timestamp: {cause}.") from None
    return token
