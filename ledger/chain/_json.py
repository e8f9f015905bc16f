"""The JSON of record bodies: what is valid, and how any Python value is kept exactly."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NoReturn, TypeVar

import msgspec

T = TypeVar("T")

MAX_DEPTH = 128
# Free-form values sit a few levels down in a body.
MAX_VALUE_DEPTH = 100

_encode = msgspec.json.Encoder().encode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode
_encode_lines = msgspec.json.Encoder().encode_lines
_decode_lines = msgspec.json.Decoder().decode_lines
_ESCAPE = re.compile(rb"\\.", re.DOTALL)
_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"{}[]"))
_NOT_OPENERS = bytes(set(range(256)) - set(b"{[\n"))


class RepeatedKeyError(ValueError):
    pass


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` that refuses an object which could be read two ways."""
    value = dict(pairs)
    if len(value) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise RepeatedKeyError(f"the key {key[:60]!r} occurs twice in one object")
            seen.add(key)
    return value


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


# Numbers stay text here, so validity never depends on their size.
_validate = json.JSONDecoder(
    object_pairs_hook=unique_keys, parse_constant=_refuse_constant, parse_int=str, parse_float=str
).decode


def body_fault(body: bytes) -> tuple[str, str] | None:
    """The code and cause if `body` is not exactly one unambiguous JSON object."""
    if len(body) > MAX_DEPTH < body.count(b"{") + body.count(b"[") and _depth(body) > MAX_DEPTH:
        return "too-deep", f"its body is nested more than {MAX_DEPTH} levels deep"
    if body[:1] != b"{" or body[-1:] != b"}":
        return "malformed-line", "its body is not one JSON object"
    if b"\n" not in body and _survives_reencoding(body + b"\n"):
        return None
    try:
        _validate(body.decode())
    except UnicodeDecodeError:
        return "not-utf8", "it is not valid UTF-8"
    except RepeatedKeyError as error:
        return "repeated-key", str(error)
    except ValueError:
        return "malformed-line", "its body is not valid JSON"
    return None


def all_valid(bodies: Sequence[bytes]) -> bool:
    """Whether none has a fault, given that each is on one line and starts with a brace."""
    lines = b"\n".join([*bodies, b""])
    shallow = max(map(len, lines.translate(None, _NOT_OPENERS).split(b"\n"))) <= MAX_DEPTH
    return (shallow and _survives_reencoding(lines)) or not any(map(body_fault, bodies))


def _survives_reencoding(lines: bytes) -> bool:
    """If so, each line is one valid value that repeats no key."""
    try:
        return _encode_lines(_decode_lines(lines)) == lines
    except (ValueError, msgspec.MsgspecError):
        return False


def require_object(data: bytes) -> None:
    """Raises ValueError, with the cause, unless a whole file would be valid as a body."""
    if fault := body_fault(data):
        raise ValueError(fault[1].replace("its body", "it"))


def _depth(body: bytes) -> int:
    outside_strings = b"".join(_ESCAPE.sub(b"", body).split(b'"')[::2])
    brackets = outside_strings.translate(None, _NOT_BRACKETS)
    return max(accumulate(1 if byte in b"{[" else -1 for byte in brackets), default=0)


def encode(value: object) -> bytes:
    """Compact JSON. Free-form values inside must have passed through `storable`."""
    try:
        return _encode(value)
    except UnicodeEncodeError:
        # A lone surrogate has no UTF-8 form, but it has a JSON escape.
        text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False, separators=(",", ":"))
        return text.encode("utf-8", "backslashreplace")


def encode_sorted(value: object) -> bytes:
    """Plain data in a form that does not depend on the order of its keys."""
    try:
        return _encode_sorted(value)
    except UnicodeEncodeError:
        return json.dumps(value, sort_keys=True).encode()


def decode(body: bytes, decoder: "msgspec.json.Decoder[T]") -> T:
    """A valid body as the decoder's type. Raises ValueError if it does not fit."""
    try:
        return decoder.decode(body)
    except (ValueError, msgspec.MsgspecError):
        pass  # msgspec also refuses lone surrogates, which are valid here
    try:
        members = json.loads(body, parse_int=whole_number).items()
        known = {name: value for name, value in members if name.isascii()}
        result: T = msgspec.convert(known, decoder.type)
    except (msgspec.MsgspecError, OverflowError) as error:
        raise ValueError(str(error)) from None
    return result


def storable(value: object, depth: int = 0) -> Any:
    """`value` as plain JSON data. NaN and the infinities become {"$float": "NaN"} and so on."""
    if value is None or type(value) is bool:
        return value
    if isinstance(value, str):
        return value if type(value) is str and value.isascii() else as_read_back(str.__str__(value))
    if depth > MAX_VALUE_DEPTH:
        raise ValueError(f"it is nested more than {MAX_VALUE_DEPTH} levels deep")
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else {"$float": json.dumps(value)}
    if isinstance(value, int):
        if value.bit_length() > 13_000:
            raise ValueError("it holds a number that is too long")
        return int(value)
    if isinstance(value, Mapping):
        return unique_keys(
            [(as_read_back(str(key)), storable(item, depth + 1)) for key, item in value.items()]
        )
    if isinstance(value, list | tuple):
        return [storable(item, depth + 1) for item in value]
    raise ValueError(f"a value of type {type(value).__name__} cannot be stored as JSON")


def as_read_back(text: str) -> str:
    """JSON reads the two halves of a surrogate pair as one character; lone halves stay."""
    if text.isascii() or not _SURROGATE_PAIR.search(text):
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def whole_number(digits: str) -> int | str:
    """A `parse_int` that leaves as text what Python refuses to convert."""
    return int(digits) if len(digits) < 4000 else digits


def restored(value: Any) -> Any:
    """The float that `storable` wrapped, or else `value` itself."""
    wrapped = isinstance(value, dict) and len(value) == 1 and value.get("$float")
    return float(wrapped) if wrapped in ("NaN", "Infinity", "-Infinity") else value
