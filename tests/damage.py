"""Ledgers damaged at random, and at each edge of a line's grammar by the key's own holder."""

import random
import re
from pathlib import Path

import forge

PIECES = [
    *(b"\n", b"\r", b" ", b"\t", b"\0", b'"', b"\\", b"{", b"}", b"[", b"]", b",", b":", b"0"),
    *(b"-", b"e", b".", b"=", b"+", b"\xff", b"\xed\xa0\x80", b"\xef\xbb\xbf"),
    *(b"\\ud800", b"\\u0061", b"null"),
    *(b'"a":1,', b"1e999", b"\xe2\x80\xa8", b"true", b'"continues":{},', b'"format":2,'),
]  # fmt: skip


def mutated(data, chance):
    at = chance.randrange(len(data) + 1)
    lines = data.splitlines(keepends=True) or [b""]
    one, other = chance.randrange(len(lines)), chance.randrange(len(lines))
    return chance.choice(
        [
            data[:at] + chance.choice(PIECES) + data[at + chance.randrange(2) :],
            data[:at] + chance.choice(PIECES) + data[at + chance.randrange(2) :],
            data[:at]
            + bytes([(data[at : at + 1] or b"a")[0] ^ 1 << chance.randrange(8)])
            + data[at + 1 :],
            data[:at] + data[at + chance.randrange(1, 9) :],
            data[:at],
            b"".join([*lines[:one], lines[other], *lines[one + chance.randrange(2) :]]),
            b"".join(lines[:one] + lines[one + 1 :]),
        ]
    )


def damaged(chance):
    """Half are signed after the change, so that the rules themselves decide."""
    bodies, lines, first = list(forge.BODIES), forge.LINES, forge.FIRST
    kind = chance.randrange(8)
    if kind < 3:
        at = chance.choice([0, 2, 2])
        bodies[2] = b'{"a":[1,-2.5e3,{"b":"\\u00e9\xc3\xa9"}],"c":null}'
        bodies[at] = mutated(bodies[at], chance)
        return forge.sealed(forge.chain(bodies))
    if kind == 3:
        return forge.GOOD | {"checkpoint": forge.note(mutated(forge.head(lines), chance))}
    files = forge.GOOD | {"checkpoint": forge.note(forge.head(lines[: chance.choice([2, 5])]))}
    if kind == 4:
        files = forge.manifest(forge.GOOD)
    name = chance.choice([first, first, *files])
    return files | {name: mutated(files[name], chance)}


def at_random(seed, number):
    chance = random.Random(seed)
    return [case_in(f"random-{n}", damaged(chance), n % 4 == 0) for n in range(number)]


def _edits(text):
    """At both ends of each run of letters and digits, and at every other byte."""
    for part in re.finditer(rb"[0-9A-Za-z+/]{4,}|.", text, re.DOTALL):
        for at in sorted({part.start(), part.end() - 1}):
            for new in (b"", b"_", text[at : at + 1] * 2):
                yield text[:at] + new + text[at + 1 :]


def at_each_edge():
    header, _, _ = forge.LINES[2].partition(b',"sig"')
    rest, note = forge.LINES[2][len(header) :], forge.GOOD["checkpoint"]
    ledgers = [
        *(forge.with_field(edit=lambda _, new=new: new) for new in _edits(header)),
        *(forge.resealed(rest, new) for new in _edits(rest)),
        *(forge.GOOD | {"checkpoint": new} for new in _edits(note)),
    ]
    return [case_in(f"edge-{n}", files, True) for n, files in enumerate(ledgers)]


def case_in(folder, files, fast):
    for name, data in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return {"path": str(Path(folder).absolute()), "key": forge.KEY.text, "since": [], "fast": fast}
