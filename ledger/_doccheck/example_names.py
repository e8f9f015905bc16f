"""What the examples of all pages together mean by their names."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

import griffe

from ledger._doccheck.api import Api
from ledger._doccheck.api_findings import ApiFindings
from ledger._doccheck.check_code import CodeCheck
from ledger._doccheck.inference import Instance
from ledger._doccheck.pages import Page
from ledger._doccheck.shell import PLAIN, SESSIONS, SHELLS
from ledger._doccheck.snippets import PYTHON_BLOCKS, snippets

_IMPORT = re.compile(r"\s*(?:>>> )?(?:from|import) (\w+)")


class ExampleNames:
    def __init__(self, api: Api, pages: Sequence[Page]) -> None:
        self._api = api
        lines = [
            (block.language, line)
            for page in pages
            for block in page.blocks
            for line in block.text.splitlines()
        ]
        # Names that they define, or take from other packages.
        self.words = {
            word
            for _, line in lines
            if not ((found := _IMPORT.match(line)) and found[1] in api.packages)
            for word in re.findall(r"\w+", line)
        }
        self.in_other_languages = {
            name
            for language, line in lines
            if "{{" in line
            or "{%" in line
            or language not in (*PYTHON_BLOCKS, *PLAIN, *SHELLS, *SESSIONS)
            for name in re.findall(r"\w+(?:\.\w+)+", line)
        }
        self.variables: set[str] = set()
        self.usual = self._usual_names(pages)

    def _usual_names(self, pages: Sequence[Page]) -> dict[str, Instance]:
        """The variables, such as `client`, that nearly all examples give the same class."""
        meant: dict[str, Counter[str | None]] = defaultdict(Counter)
        classes: dict[str | None, griffe.Class] = {}
        added: dict[str, frozenset[str]] = {}
        unheard = ApiFindings(self._api)
        for page in pages:
            code = CodeCheck(self._api, unheard, None)
            with suppress(RecursionError):
                for block in page.blocks if page.owner is None else []:
                    for piece in snippets(block):
                        code.run(*piece)
            for name, meaning in code.bound:
                path = meaning.of.path if isinstance(meaning, Instance) else None
                meant[name][path] += 1
                if isinstance(meaning, Instance):
                    classes[path] = meaning.of
                    if meaning.added is not None:
                        added[name] = meaning.added | added.get(name, frozenset())
        self.variables.update(meant)
        return {
            name: Instance(classes[path], is_exact=False, added=added.get(name))
            for name, counts in meant.items()
            for path, times in counts.most_common(1)
            if path
            and times >= counts.total() * (0.3 if path.lower().endswith(f".{name}") else 0.8)
            and len(name) > 1
            and name not in self._api.packages
        }
