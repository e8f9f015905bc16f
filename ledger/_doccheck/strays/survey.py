"""Finds the strays in a project's pages, each with the signs of whose it is."""

import math
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from ledger._doccheck.api_findings import ApiFindings
from ledger._doccheck.git_history import History
from ledger._doccheck.likeness import COMMON_TOOLS, MADE_UP, PLACEHOLDER, STANDARD_NAMES
from ledger._doccheck.pages import Page
from ledger._doccheck.programs import Programs
from ledger._doccheck.shell import command_lines
from ledger._doccheck.strays.changed_values import ChangedValues
from ledger._doccheck.strays.declared import Declared
from ledger._doccheck.strays.defaults import DefaultSurvey
from ledger._doccheck.strays.echoes import Echoes
from ledger._doccheck.strays.former import Former, Once
from ledger._doccheck.strays.in_blocks import in_blocks
from ledger._doccheck.strays.in_prose import in_prose
from ledger._doccheck.strays.in_python import PythonMentions
from ledger._doccheck.strays.in_shell import Arguments, in_shell
from ledger._doccheck.strays.in_text import in_text
from ledger._doccheck.strays.mentions import Mention, Stray, is_compound, signs_if
from ledger._doccheck.strays.owners import Owners
from ledger._doccheck.strays.scopes import Scopes
from ledger._doccheck.strays.successors import Successors, Surroundings
from ledger._doccheck.strays.vocabulary import Vocabulary
from ledger._doccheck.strays.wording import wording

# Of one name on one page, and of all.
_MAX_REPEATS, _MAX_WEIGHED = 10, 10_000
_FOR_CONTRIBUTORS = re.compile(r"(?i)test|contribut|develop|releas")
_IN_PACKAGE = re.compile(r"([a-z]\w*)\.[a-z]\w*\.\w")
_EXPANDED = re.compile(r"(?:\$\{?|\b(?:vars|secrets)\.)([A-Z]\w+)")
_PLACEHOLDER_PATH = re.compile(
    r"(?:^|[/_-])(?:bar|path/to|name|specific)|test_(?:example|file)|[A-Z]_NAME|\.\.\."
    r"|(?:^|/)(?:path|dir|folder|file(?:name)?|example|new|custom|script)(?:[_.-]|$)"
)


class Survey:
    def __init__(
        self,
        names: ApiFindings,
        programs: Programs,
        variables: Mapping[str, Sequence[object]],
        arguments: Arguments,
        pages: Sequence[Page],
        history: History,
    ) -> None:
        api = self._api = names.api
        self._former = Former(history, api.source.outside_packages)
        self._arguments = arguments
        vocabulary = self._vocabulary = Vocabulary(api, programs, variables)
        pages = [page for page in pages if page.owner is None]
        self._others = self._other_tools(pages)
        self._python = PythonMentions(api, vocabulary.defined)
        self._mentions = [own for page in pages for own in self._mentions_in(page) if own.name]
        given = defaultdict(set)
        for own in self._mentions:
            given[own.place.file].add(posixpath.basename(own.name))
        loose = (own for page in pages for own in in_text(page, self._former, given[page.file]))
        self._loose = list(loose) if history.gone else []
        self._times = Counter(own.name for own in self._mentions)
        self._of_others = {own.name for own in self._mentions if "of_other" in own.signs}
        flags = {own.name for own in self._mentions if own.kind == "option"}
        vocabulary.learn_options(flags - self._of_others)
        self._words = {page.file: _words(page) for page in pages}
        self._documented = Counter(word for own in self._words.values() for word in own)
        # A script's own variables and a workflow's settings are not the program's environment.
        texts = (block.text for page in pages for block in page.blocks)
        self._expanded = {name for text in texts for name in _EXPANDED.findall(text)}
        self._owners = Owners(api, names.signatures)
        self._successors = Successors(api, programs, vocabulary, self._documented)
        options = [option for command in programs.commands for option in command.options]
        self.defaults = DefaultSurvey(
            Declared(api.source, options, variables), ChangedValues(history), self._others, pages
        )

    def _other_tools(self, pages: Sequence[Page]) -> set[str]:
        names = {own.lower() for own in self._api.source.outside_packages} | COMMON_TOOLS
        for page in pages:
            for line in command_lines(page):
                has_flags = any(word.startswith("-") for word in line.words[1:])
                if has_flags and not line.is_doubtful and self._arguments(page, line) is None:
                    names.add(line.words[0])
            # A role gives a whole path from its package.
            roles = (text for passage in page.passages for text in passage.roles)
            names.update(found[1] for found in map(_IN_PACKAGE.match, roles) if found)
        own = {*self._vocabulary.own_names, *self._api.source.files.names_besides_pages}
        return names - own - STANDARD_NAMES - {"python", "make"}

    def _mentions_in(self, page: Page) -> Iterator[Mention]:
        yield from in_shell(page, self._arguments)
        yield from self._python.of(page)
        yield from in_prose(page, self._others)
        yield from in_blocks(page, self._vocabulary.own_names, self._others)

    def own(self) -> Iterator[Mention]:
        return (own for own in self._mentions if self._vocabulary.judge(own)[0] == "own")

    def strays(self, is_counted: Callable[[str], bool]) -> Iterator[Stray]:
        """Only the strays that are counted are a sign about their neighbours."""
        scopes, strays = Scopes(), []
        for mention in self._mentions:
            standing, signs = self._vocabulary.judge(mention)
            is_stray = standing == "stray" and "of_other" not in mention.signs
            # `make` is another program, and `tool make` is not.
            is_stray &= "a_tool" not in signs or "subcommand" in mention.signs
            is_stray &= not self._is_of_example(mention)
            is_unexplained = is_stray and not (
                mention.name in self._python.introduced
                or mention.name in self._expanded
                or signs & {"well_known", "a_tool", "spelled"}
            )
            if standing == "own" or (is_unexplained and is_counted(mention.name)):
                scopes.add(mention, is_own=standing == "own")
            if is_stray or ("trace" in signs and "of_other" not in mention.signs):
                scopes.place(mention)
                strays.append((mention, signs))
            elif mention.kind == "variable" and standing != "own":
                yield Stray(mention, mention.place, {})
        for mention in self._loose:
            standing, signs = self._vocabulary.judge(mention)
            is_others = mention.name in self._of_others or self._is_of_example(mention)
            if (standing == "stray" or "trace" in signs) and not is_others:
                scopes.place(mention)
                strays.append((mention, signs))
        self._echoes = Echoes(self._api.source.files, [own for own, _ in strays[:_MAX_WEIGHED]])
        repeats: Counter[tuple[str, str]] = Counter()
        room = _MAX_WEIGHED
        for mention, signs in strays:
            repeats[mention.place.file, mention.name] += 1
            is_new = repeats[mention.place.file, mention.name] <= _MAX_REPEATS
            if room and is_new and not _is_made_up(mention):
                room -= 1
                yield self._weighed(mention, signs, scopes)
            elif is_new:
                yield Stray(mention, mention.place, {})

    def _is_of_example(self, mention: Mention) -> bool:
        """Whether an example makes or reads it."""
        is_made = (mention.place.file, mention.name) in self._python.made
        is_override = mention.signs >= {"override", "of_own"}
        return (is_made and not is_override) or mention.name in self._python.variables_read

    def _is_placeholder(self, mention: Mention) -> bool:
        if mention.kind != "file":
            name = mention.name.lstrip("-")
            return bool(PLACEHOLDER.search(name) or re.match(r"(?:new|custom)_|New|Custom", name))
        folder, name = posixpath.split(mention.name)
        # A folder that exists is no placeholder, whatever its name.
        is_in_folder = folder in self._api.source.files.folders
        return bool(_PLACEHOLDER_PATH.search(name if is_in_folder else mention.name))

    def _weighed(self, mention: Mention, signs: set[str], scopes: Scopes) -> Stray:
        name, place, own = mention.name, mention.place, scopes.own(mention)
        members, of_owner = self._owners.of(mention, own["owner"])
        echoes = self._echoes.of(mention, in_code=True), self._echoes.of(mention, in_code=False)
        around = Surroundings(own, members, self._words[place.file], scopes.beside(mention), echoes)
        nearest, of_successor = self._successors.of(mention, around)
        signs = signs | mention.signs | of_owner | of_successor
        once = self._former.of(name, mention.kind, place)
        signs |= _of_history(mention, signs, once) if once else set()
        signs |= signs_if(
            compound=is_compound(name),
            placeholder=self._is_placeholder(mention),
            expanded=name in self._expanded,
            long=len(re.findall("[_-]", name.strip("-_"))) > 1,
            capital=mention.kind == "name" and name[0].isupper(),
            after_clone=mention.kind in ("file", "command") and "clone" in self._words[place.file],
            private=name.startswith("_"),
            dunder="__" in name,
            introduced=name in self._python.introduced,
            of_other_elsewhere=name in self._of_others,
            repeated=self._times[name] > 2,
            on_other_pages=self._documented[posixpath.basename(name)] > 1,
            for_contributors=_FOR_CONTRIBUTORS.search(
                " ".join([place.file, *mention.headings[-2:]])
            ),
        )
        if mention.prose:
            signs |= wording(mention.prose, mention.kind, self._others)
            place = replace(place, binding=mention.prose.passage.at(mention.prose.start).binding)
        counts = {
            scope: math.log2(1 + count) / 2 for scope, count in scopes.counts(mention).items()
        }
        version = once.version if once else None
        return Stray(mention, place, dict.fromkeys(signs, 1.0) | counts, nearest, version)


def _of_history(mention: Mention, signs: set[str], once: Once) -> set[str]:
    is_word = mention.kind in ("name", "command") and not is_compound(mention.name)
    is_kept = bool(signs & {"trace", "a_word", "in_comments", "in_text"})
    return {"once", f"once_{once.way}"} | signs_if(
        once_a_word=is_word,
        once_and_kept=is_kept,
        once_clearly=not (is_word or is_kept or mention.kind == "file"),
    )


def _is_made_up(mention: Mention) -> bool:
    return bool(MADE_UP.search(mention.name.lstrip("-"))) or f"<{mention.name}>" in mention.text


def _words(page: Page) -> set[str]:
    text = " ".join([*(own.text for own in page.passages), *(own.text for own in page.blocks)])
    return {
        *(word.rstrip(".-") for word in re.findall(r"[\w.-]+", text)),
        *re.findall(r"\w+", text),
    }
