"""Names that a page presents as the project's own, and that occur nowhere in its source."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from ledger._doccheck.api import Api
from ledger._doccheck.api_findings import ApiFindings
from ledger._doccheck.findings import hint, nearest
from ledger._doccheck.likeness import PLACEHOLDER, STANDARD_NAMES, Names, words_of
from ledger._doccheck.meanings import KIND
from ledger._doccheck.pages import PYTHON_ROLES, Page, Passage
from ledger._doccheck.shell import PLAIN, SESSIONS, SHELLS
from ledger._doccheck.snippets import PYTHON_BLOCKS
from ledger._doccheck.statements import entry_subject, statements

_ANY_KIND = (
    rf"(?:(?:class |instance )?(?:{KIND}|attribute)|parameter|param|(?:keyword )?argument|kwarg"
    r"|property|field|option|setting|flag|hook|callback|signal|object|instance"
    r"|config(?:uration)? (?:key|value|option|variable))(?:e?s)?"
)
_COMPOUND = re.compile(
    r"_?[A-Za-z][A-Za-z\d]*(?:_[A-Za-z\d]+)+|(?:[A-Z]+[a-z\d]+){2,}[A-Z]*|[A-Z]{2,}[a-z]{2,}"
)
_OF_THE_READER = re.compile(
    r"\b(?:e\.g|such as|like|for (?:example|instance)|named|called|say|suppose|would|similar to"
    r"|as if|equivalent)\b|\b(?:your|own|custom|new|(?:creat|defin|add)\w* an?)(?: \w+)? $",
    re.IGNORECASE,
)
_OF_OTHERS_WORK = re.compile(
    r"third.party|related|ecosystem|community|alternatives|compar|\bvs\b|extensions|contrib\b",
    re.IGNORECASE,
)
_MAX_COMPARISONS = 300


class AbsentNames:
    """Most such names are another project's, or the reader's. So each needs a further sign."""

    def __init__(self, api: Api, findings: ApiFindings, pages: Sequence[Page]) -> None:
        self._api, self._source, self._findings = api, api.source, findings
        own_import = re.compile(r"\s*(?:>>> )?(?:from|import) (\w+)")
        lines = [
            (block.language, line)
            for page in pages
            for block in page.blocks
            for line in block.text.splitlines()
        ]
        # Names that examples define, or take from other packages.
        self.in_examples = {
            word
            for _, line in lines
            if not ((found := own_import.match(line)) and found[1] in api.packages)
            for word in re.findall(r"\w+", line)
        }
        self._defined = {
            name for _, line in lines for name in re.findall(r"\b(?:def|class) (\w+)", line)
        }
        self.in_other_languages = {
            name
            for language, line in lines
            if "{{" in line
            or "{%" in line
            or language not in (*PYTHON_BLOCKS, *PLAIN, *SHELLS, *SESSIONS)
            for name in re.findall(r"\w+(?:\.\w+)+", line)
        }
        self._spoken = {
            word
            for page in pages
            if not page.owner
            for part in (*page.passages, *page.blocks)
            for word in re.findall(r"\w+", getattr(part, "text", ""))
        }
        others = {own.lower() for own in api.source.outside_packages if own not in STANDARD_NAMES}
        self._others = {"requests", "unittest", *others} - api.source.files.names

    @cached_property
    def _own(self) -> set[str]:
        parameters = (
            own.arg
            for function in self._source.functions
            if not self._source.scope_of[function].module.is_sample
            for own in (*function.args.args, *function.args.kwonlyargs)
        )
        return {name for name in {*self._api.by_name, *parameters} if name[0] != "_"}

    @cached_property
    def _declared(self) -> set[str]:
        modules = (module for module in self._source.modules.values() if not module.is_sample)
        texts = (text for module in modules for text in module.strings)
        return self._own.union(filter(str.isidentifier, texts))

    @cached_property
    def _family(self) -> Names:
        return Names(self._declared)

    @cached_property
    def _endings(self) -> set[str]:
        """Docs shorten `_tool_max_size` to `max_size`."""
        parts = (word.split("_") for word in self._source.words if len(word) < 80)
        return {"_".join(own[at:]) for own in parts for at in range(2, len(own) - 1)}

    def _is_absent(self, name: str) -> bool:
        bare = name.lstrip("_")
        forms = [name]
        if "_" in bare or bare.islower():
            forms += [bare, bare.upper(), bare.lower(), "--" + bare.replace("_", "-")]
        return not (
            name in STANDARD_NAMES
            or name.startswith("__")
            or any(map(self._source.mentions, forms))
            or bare.replace("_", "-") in self._source.strings
            or name in self._endings
        )

    def begin(self, page: Page) -> None:
        """A page, or a list, many of whose names the project lacks is about something else."""
        names: set[str] = set()
        self._on_page: set[str] = set()
        self._in_section: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for passage in page.passages:
            for text, _ in passage.spans():
                names.update(filter(_COMPOUND.fullmatch, [text.removesuffix("()")]))
                self._in_section[passage.headings].update(re.findall(r"\w+", text))
        for block in page.blocks:
            self._in_section[block.headings].update(re.findall(r"\w+", block.text))
        self._on_page.update(*self._in_section.values())
        absent = sum(self._is_absent(name) and name not in self.in_examples for name in names)
        self._is_foreign = absent > max(3, len(names) / 3)
        self._listed: set[int] = set()
        self._comparisons = 0
        runs: dict[object, list[tuple[Passage, str]]] = {}
        for passage in page.passages:
            subject = re.match(r"\.?([A-Za-z_][\w.]*)(?=$|[ :=(])", entry_subject(passage) or "")
            if subject and (passage.text.startswith("`") or "_" in subject[1]):
                key = (passage.kind, passage.headings, passage.lead)
                runs.setdefault(key, []).append((passage, subject[1].rpartition(".")[2]))
        for run in runs.values():
            known = sum(name in self._declared for _, name in run)
            defined = sum(name in self._own for _, name in run)
            is_titled = re.fullmatch(
                r"(?i)(?:keyword )?(?:arg(?:ument)?s|parameters|attributes):?", run[0][0].lead
            )
            if (
                defined >= max(2, 0.66 * len(run))
                or known >= max(3, 0.85 * len(run))
                or (is_titled and known >= len(run) - 1)
            ):
                self._listed.update(id(passage) for passage, _ in run)

    def is_listed(self, passage: Passage) -> bool:
        """Whether it is an entry among others that are the project's."""
        return id(passage) in self._listed

    def _nearest(self, name: str, likeness: float) -> str | None:
        self._comparisons += 1
        return nearest(name, self._own, likeness) if self._comparisons < _MAX_COMPARISONS else None

    def _successors(self, name: str) -> set[str]:
        """The project's names that it plainly stands for."""
        words = set(words_of(name))
        found = set(filter(None, [self._nearest(name, 0.85)]))
        for own in self._family.kin(name):
            is_class = any(item.is_class for item in self._api.by_name.get(own, []))
            shared = sum(len(word) > 2 for word in words.intersection(words_of(own)))
            is_long = len(words_of(own)) > 1
            signs = (own in self._own, own in self._on_page, shared > 1)
            if sum(signs) > 1 and (is_long or is_class):
                found.add(own)
        found.discard(f"{name}Error")
        if name.isupper():  # Environment variables have a check of their own.
            found &= self._own & self._on_page
        # A page that gives a name in full may then shorten it.
        return {own for own in found if not (f"{name}_" in own and own in self._on_page)}

    def _is_of_others(self, passage: Passage, before: str, after: str) -> bool:
        sentence = f"{before} {after} {''.join(passage.headings[-1:])}"
        products = re.findall(
            r"`(\w+)|(?<=[a-z,] )([A-Z]\w+)|(\w+)(?:'s| library| package)", sentence
        )
        return any("".join(product).lower() in self._others for product in products) or any(
            own.lower() not in self._api.packages and own not in self._api.by_name
            for own in re.findall(r"\b([A-Z]\w+)'s (?!an? )", before)
        )

    def check(
        self, name: str, span: str, passage: Passage, offset: int, *, in_docstring: bool
    ) -> None:
        if not self._is_absent(name) or PLACEHOLDER.search(name) or f"<{name}>" in passage.text:
            return
        place = passage.at(offset)
        if (place.file, place.line, name) in self._findings.reported_parameters:
            return
        start, end = passage.sentence_bounds(offset)
        before, after = passage.text[start:offset], passage.text[offset + len(span) + 2 : end]
        if after.startswith("s") and self._source.mentions(f"{name}s"):
            return
        is_marked = passage.roles.get(span) in (*PYTHON_ROLES, "autodoc")
        is_entry = offset == 0 and self.is_listed(passage)
        is_called = bool(
            re.match(rf"\s+{_ANY_KIND}\b", after) or re.search(rf"\b{_ANY_KIND},?\s+$", before)
        )
        is_compound = bool(_COMPOUND.fullmatch(name))
        if not (is_marked or is_entry or is_called or is_compound or "(" in span):
            return
        successors = self._successors(name) if is_compound else set()
        # An example or a test may define it, unless the code has a like name that none knows.
        is_used = name in self._source.files.words_in_tests or (
            name in (self._defined if is_marked else self.in_examples)
        )
        # In "For example, the `x` method", the example is the whole sentence.
        lead = re.sub(r"^\s*For (?:example|instance),", "", before) if is_called else before
        is_hedged = bool(_OF_THE_READER.search(lead[-45:]))
        first = name.partition("_")[0]
        is_extended = "_" in name and any(
            name.startswith(own)
            or (own.startswith(f"{first}_") and own in self._own and not is_hedged)
            for own in successors & self._on_page
        )
        is_of_others = self._is_of_others(passage, before, after)
        is_of_others_work = _OF_OTHERS_WORK.search(" ".join([place.file, *passage.headings]))
        if (
            self._is_foreign
            or (is_of_others_work and not is_marked and not successors & self._on_page)
            or name in self._source.files.names
        ) or (is_used and passage.is_for_contributors):
            is_certain = False
        elif is_used:
            unspoken = successors - self._spoken
            is_certain = bool(unspoken) and not (is_hedged or is_of_others or in_docstring)
            is_certain |= is_entry and is_compound and name not in self._source.files.words_in_tests
        elif in_docstring:
            is_certain = is_compound and not is_hedged and bool(self._nearest(name, 0.85))
        elif is_marked or is_entry or is_extended:
            is_certain = True
        elif is_hedged or is_of_others:
            is_certain = False
        elif successors:
            is_certain = True
        elif is_compound:
            is_valued = any(said.subject == f"={name}" for said in statements(passage))
            is_among_own = any(
                _COMPOUND.fullmatch(own) for own in self._in_section[passage.headings] & self._own
            )
            names_product = re.search(r"[a-z,] \(?[A-Z]", f"{before} {after}")
            is_certain = is_valued or (
                not passage.linked_away
                and (is_called or span.endswith("()"))
                and (is_among_own or ("_" in name and not names_product))
            )
        else:
            is_class = name.istitle() and "class" in before[-7:] + after[:7]
            is_certain = is_called and not passage.linked_away and ("(" in span or is_class)
        if is_certain:
            close = nearest(name, successors, 0) or self._nearest(name, 0.7)
            self._findings.differs(place, "unknown-name", f"The code has no {name}.{hint(close)}")
        else:
            self._findings.undecided()
