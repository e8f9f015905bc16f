"""Rewrite the unsigned envelope of an RFC 3161 response in DER, which alone the verifier reads.

Authorities send BER there: certificates in the order of their chain, lengths left open, octets in
pieces. All that is signed is copied as it came and verified afterwards, so nothing here can accept.
"""

import io
from typing import Any

from pyasn1.codec.ber import decoder
from pyasn1.codec.der import encoder
from pyasn1.error import PyAsn1Error
from pyasn1.type import namedtype, tag, univ

# The second is "with modifications", which is as good: a token must be for the very message.
_GRANTED = (0, 1)
_SEQUENCE = 0x30


class _Rationed(io.BytesIO):
    """A real token takes a few hundred reads. A megabyte of tiny values would take seconds."""

    reads_left = 10_000

    def read(self, size: int | None = -1, /) -> bytes:
        self.reads_left -= 1
        if self.reads_left < 0:
            raise ValueError("it has too many parts")
        return super().read(size)


def _sequence(**fields: Any) -> Any:
    """Those named `maybe_` are optional."""
    kinds = {True: namedtype.OptionalNamedType, False: namedtype.NamedType}
    named = (kinds[name.startswith("maybe_")](name, field) for name, field in fields.items())
    return univ.Sequence(componentType=namedtype.NamedTypes(*named))


def _tag(number: int) -> Any:
    return tag.Tag(tag.tagClassContext, tag.tagFormatConstructed, number)


def _opaque_set(number: int) -> Any:
    return univ.SetOf(componentType=univ.Any()).subtype(implicitTag=_tag(number))


# RFC 3161 section 2.4.2 and RFC 5652 section 5, down to where bytes are kept as they are.
_SIGNER = _sequence(
    version=univ.Integer(),
    name=_sequence(issuer=univ.Any(), serial_number=univ.Integer()),
    digest_algorithm=univ.Any(),
    maybe_signed_attributes=_opaque_set(0),
    signature_algorithm=univ.SequenceOf(componentType=univ.Any()),
    signature=univ.OctetString(),
    maybe_unsigned_attributes=_opaque_set(1),
)
_SIGNED_DATA = _sequence(
    version=univ.Integer(),
    digest_algorithms=univ.SetOf(componentType=univ.Any()),
    content=_sequence(
        kind=univ.ObjectIdentifier(), octets=univ.OctetString().subtype(explicitTag=_tag(0))
    ),
    maybe_certificates=_opaque_set(0),
    maybe_revocations=_opaque_set(1),
    signers=univ.SetOf(componentType=_SIGNER),
)
_RESPONSE = _sequence(
    status=_sequence(
        code=univ.Integer(),
        maybe_texts=univ.SequenceOf(componentType=univ.Any()),
        maybe_failure=univ.BitString(),
    ),
    maybe_token=_sequence(
        kind=univ.ObjectIdentifier(), data=_SIGNED_DATA.subtype(explicitTag=_tag(0))
    ),
)


def in_der(sent: bytes) -> bytes:
    """Less what no check uses: status texts, revocation lists, attributes that are not signed."""
    try:
        response, rest = decoder.decode(_Rationed(sent), asn1Spec=_RESPONSE)
    except (PyAsn1Error, RecursionError):
        raise ValueError("it is no RFC 3161 response of a form that is supported") from None
    if rest:
        raise ValueError("other data follows it")
    if (code := int(response["status"]["code"])) not in _GRANTED:
        raise ValueError(f"the authority refused, with status {code}")
    response["status"].clear()["code"] = 0
    data = response["maybe_token"]["data"]
    # Some add an attribute certificate, for the source of their time.
    chain = {bytes(own) for own in data["maybe_certificates"] if own[0] == _SEQUENCE}
    data["maybe_certificates"].clear().extend(chain)
    data["maybe_revocations"].reset()
    for signer in data["signers"]:
        signer["maybe_unsigned_attributes"].reset()
    # This sorts each set. Signed attributes are signed in that order, however they are sent.
    return bytes(encoder.encode(response))
