"""Make any Python value into plain JSON data that keeps it exactly."""

import json
import math
from collections.abc import Mapping
from typing import Any

from ledger._core.bodies import unique_keys
from ledger._model.values import as_read_back

# Free-form values sit a few levels down in a body.
MAX_VALUE_DEPTH = 100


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
    from ledger._util.scalars import plain

    if (own := plain(value)) is not value:
        return storable(own, depth + 1)
    raise ValueError(f"a value of type {type(value).__name__} cannot be stored as JSON")
