"""Sign very many records with AWS-LC, which gives libsodium's signatures in half the time.

qh3 is its one well-kept binding with wheels for every system. Nothing else of qh3 is used.
"""

from base64 import b64encode
from collections.abc import Callable
from typing import Any

from qh3.tls import load_pem_private_key

from ledger._store.signing import SigningKey

# What precedes the 32-byte seed in PKCS #8 (RFC 8410, section 7).
_BEFORE_SEED = bytes.fromhex("302e020100300506032b657004220420")
_PEM = b"-----BEGIN PRIVATE KEY-----\n%s\n-----END PRIVATE KEY-----\n"


def bulk_signer(key: SigningKey) -> Callable[[bytes], bytes]:
    loaded: Any = load_pem_private_key(_PEM % b64encode(_BEFORE_SEED + key.secret[:32]))
    sign: Callable[[bytes], bytes] = loaded.sign
    return sign
