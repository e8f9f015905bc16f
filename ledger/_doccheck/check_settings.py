"""Checks the keys of the settings files that the docs show, where they are the project's."""

import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from ledger._doccheck.api import Api
from ledger._doccheck.findings import DocFindings, hint, nearest
from ledger._doccheck.packaging import normalised
from ledger._doccheck.pages import Block, Page
from ledger._doccheck.values import pattern_of

# Shown files are fragments with omissions, which a parser refuses; only their keys are needed.
_KEY = re.compile(r"( *(?:- +)?)[\"']?([A-Za-z_][\w-]*)[\"']? *(?:=|:(?= |$)) *(.*)")
_TABLE = re.compile(r" *\[+([\w.:\"' -]+)\]+ *(?:#.*)?")
_LANGUAGES = ("toml", "ini", "cfg", "yaml", "yml", "json")
_OF_OTHER_TOOLS = re.compile(
    r"^\s*-? *(?:jobs|steps|uses|services|apiVersion|repos?|hooks|image|stages|\"mcpServers\"):",
    re.MULTILINE,
)


def _groups(block: Block) -> Iterator[tuple[str, list[tuple[int, str, str]]]]:
    """The keys that stand side by side, under the name of what holds them."""
    groups: dict[tuple[str, ...], list[tuple[int, str, str]]] = defaultdict(list)
    table, above, text_below = "", list[tuple[int, str]](), None
    for index, line in enumerate(block.text.splitlines()):
        if text_below is not None and (not line.strip() or line.startswith(" " * text_below)):
            continue
        text_below = None
        if title := _TABLE.fullmatch(line):
            table, above = title[1], []
        elif key := _KEY.match(line):
            above = [holder for holder in above if holder[0] < len(key[1])]
            groups[table, *(name for _, name in above)].append((index, key[2], key[3]))
            above.append((len(key[1]), key[2]))
            text_below = len(key[1]) + 1 if key[3].startswith(("|", ">")) else None
    return ((".".join(filter(None, path)), keys) for path, keys in groups.items())


class SettingsCheck:
    def __init__(self, api: Api, findings: DocFindings) -> None:
        self._source, self._findings = api.source, findings
        self._members = api.members
        self._own = {normalised(name) for name in api.packages}
        self._keys = {
            *(text.replace("-", "_") for text in api.source.strings if len(text) < 60),
            *(
                name
                for name, items in api.by_name.items()
                if any(own.is_attribute for own in items)
            ),
        }

    @cached_property
    def _computed(self) -> set[str]:
        """Globs for the keys that the code may put together."""
        globs = map(pattern_of, self._source.formatted)
        return {own for own in globs if re.fullmatch(r"(?=.*[a-z]{4})(?=.*[_-])[\w*-]+", own)}

    def _is_read(self, key: str) -> bool:
        source, plain = self._source, key.replace("-", "_")
        forms = (
            key,
            plain.lower(),
            plain.upper(),
            f"--{key.replace('_', '-')}",
            re.sub("(?<=[a-z])(?=[A-Z])", "_", key).lower(),
        )
        return any(map(source.mentions, forms)) or any(
            fnmatchcase(key, glob) for glob in self._computed
        )

    def check(self, page: Page) -> None:
        for block in page.blocks:
            if block.language in _LANGUAGES and not _OF_OTHER_TOOLS.search(block.text):
                for holder, keys in _groups(block):
                    self._group(block, holder, keys)

    def _group(self, block: Block, holder: str, keys: list[tuple[int, str, str]]) -> None:
        top = re.sub(r"^tool[.:]", "", holder)
        is_own_table = normalised(top) in self._own and block.language in _LANGUAGES[:3]
        if (
            block.language in _LANGUAGES[:3]
            and holder.startswith(("tool.", "project", "build-"))
            and normalised(top.partition(".")[0]) not in self._own
        ):
            return
        names = {name.replace("-", "_") for _, name, _ in keys}
        known = names & self._keys
        is_among_own = len(known) >= max(2, 0.66 * len(names))
        for index, name, value in keys:
            plain = name.replace("-", "_")
            if plain in known and (is_own_table or is_among_own):
                self._findings.holds((f"[{holder}]", name))
            elif not self._is_read(name) and (is_own_table or is_among_own):
                close = nearest(plain, self._keys - names, 0.75) if "_" in plain else None
                close = close or self._members.successor(plain)
                is_certain = is_own_table or (close and block.language != "json" and value)
                message = f"Nothing reads the setting {name}.{hint(close)}"
                self._findings.record(
                    False if is_certain else None,
                    block.place.below(index),
                    "unknown-setting",
                    message,
                    (f"[{holder}]", name),
                )
