"""The words that stand, elsewhere in the repository, between the same words as a stray does."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ledger._doccheck.files import Files
from ledger._doccheck.strays.mentions import Mention

_WORD = re.compile(r"-{0,2}\w+(?:-\w+)*")
# Each is the offsets of the words around a place that are compared.
_FRAMES = ((-1, 1), (-2, -1, 1), (-1, 1, 2), (1, 2, 3), (-3, -2, -1))
_REACH = 3
_MAX_FILLINGS = 2

_Frame = tuple[object, ...]


def _frames(words: Sequence[str], at: int) -> Iterator[_Frame]:
    return ((frame, *(words[at + offset] for offset in frame)) for frame in _FRAMES)


def _words(text: str) -> list[str]:
    return [*[""] * _REACH, *_WORD.findall(text), *[""] * _REACH]


class Echoes:
    """A test, a docstring or another page often has a line of the docs with the present name."""

    def __init__(self, files: Files, strays: Sequence[Mention]) -> None:
        pages = {own.place.file for own in strays}
        lines = {file: (files.read(file) or "").split("\n") for file in pages}
        self._frames: dict[int, list[_Frame]] = {}
        beside: set[str] = set()
        for stray in strays:
            page, line = lines[stray.place.file], stray.place.line - 1
            above, own, below = (
                _WORD.findall(" ".join(text[:1000] for text in part))
                for part in (
                    page[max(0, line - 2) : line],
                    page[line : line + 1],
                    page[line + 1 : line + 3],
                )
            )
            name = posixpath.basename(stray.name.rstrip("/")).partition(".")[0]
            if name in own:
                words = [*[""] * _REACH, *above, *own, *below, *[""] * _REACH]
                at = _REACH + len(above) + own.index(name)
                self._frames[id(stray)] = list(_frames(words, at))
                beside.update([words[at - 1], words[at + 1]])
        wanted = {frame for own in self._frames.values() for frame in own}
        # By frame, and whether it was found in code.
        self._fillings: dict[tuple[_Frame, bool], set[str]] = defaultdict(set)
        searched = (
            path for path in files.paths if path.endswith((".py", ".sh", ".md", ".mdx", ".rst"))
        )
        for path, text in files.texts(searched) if wanted else ():
            words, is_code = _words(text), path.endswith((".py", ".sh"))
            for at in range(_REACH, len(words) - _REACH):
                if words[at - 1] in beside or words[at + 1] in beside:
                    for frame in wanted.intersection(_frames(words, at)):
                        self._fillings[frame, is_code].add(words[at])

    def of(self, stray: Mention, *, in_code: bool) -> Counter[str]:
        """Each with the number of frames that it nearly alone fills."""
        found = (
            self._fillings.get((own, in_code), set()) for own in self._frames.get(id(stray), [])
        )
        return Counter(
            word for own in found if len(own) <= _MAX_FILLINGS + 1 for word in sorted(own)
        )
