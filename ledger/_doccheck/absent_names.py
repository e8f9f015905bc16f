"""Names that a page presents as the project's own, and that occur nowhere in its source."""

import re
from collections.abc import Sequence
from functools import cached_property

from ledger._doccheck.api import Api
from ledger._doccheck.check_code import ApiFindings
from ledger._doccheck.findings import hint, nearest, stems
from ledger._doccheck.meanings import KIND, STANDARD_NAMES
from ledger._doccheck.pages import PYTHON_ROLES, Page, Passage
from ledger._doccheck.shell import PLAIN, SESSIONS, SHELLS
from ledger._doccheck.snippets import PYTHON_BLOCKS
from ledger._doccheck.statements import entry_subject, statements

_ANY_KIND = (
    rf"(?:{KIND}|parameter|param|(?:keyword )?argument|kwarg|attribute|property|field|option"
    r"|setting|flag|hook|signal|config(?:uration)? (?:key|value|option|variable))(?:e?s)?"
)
_COMPOUND = re.compile(
    r"_?[A-Za-z][A-Za-z\d]*(?:_[A-Za-z\d]+)+|(?:[A-Z]+[a-z\d]+){2,}[A-Z]*|[A-Z]{2,}[a-z]{2,}"
)
_PLACEHOLDER = re.compile(
    r"(?i:(?:^|_)(?:my|your|some|foo|bar|example|xxx?|x)(?:_|$))|^(?:My|Your|Some|Foo|Example)[A-Z]"
    r"|[a-z]Name$|(?i:(?:snake|camel|pascal|kebab)_?case$)"
)
_OF_THE_READER = re.compile(
    r"\b(?:your|own|custom|e\.g|such as|like|for (?:example|instance)|named|called|say|suppose"
    r"|would|instead of|rather than|similar to|as if|equivalent|creat(?:e|ing) an?|(?:defin|add)\w* an?)\b",
    re.IGNORECASE,
)
_MAX_COMPARISONS = 300


class AbsentNames:
    def __init__(self, api: Api, findings: ApiFindings, pages: Sequence[Page]) -> None:
        self._api, self._source, self._findings = api, api.source, findings
        own_import = re.compile(r"\s*(?:>>> )?(?:from|import) (\w+)")
        # Names that examples define, or take from other packages.
        self.in_examples = {
            word
            for page in pages
            for block in page.blocks
            for line in block.text.splitlines()
            if not ((found := own_import.match(line)) and found[1] in api.packages)
            for word in re.findall(r"\w+", line)
        }
        self.in_other_languages = {
            name
            for page in pages
            for block in page.blocks
            for line in block.text.splitlines()
            if "{{" in line
            or "{%" in line
            or block.language not in (*PYTHON_BLOCKS, *PLAIN, *SHELLS, *SESSIONS)
            for name in re.findall(r"\w+(?:\.\w+)+", line)
        }
        self._in_prose = {
            word
            for page in pages
            if not page.owner
            for passage in page.passages
            for word in re.findall(r"\w+", passage.text)
        }
        self._others = {
            name.lower() for name in api.source.outside_packages if name not in STANDARD_NAMES
        }
        self._others = {"requests", *self._others} - api.source.files.names
        self._listed: set[int] = set()
        self._is_foreign = False
        self._comparisons = 0

    @cached_property
    def _own(self) -> list[str]:
        parameters = (
            own.arg
            for function in self._source.functions
            if not self._source.scope_of[function].module.is_sample
            for own in (*function.args.args, *function.args.kwonlyargs)
        )
        return sorted(name for name in {*self._api.by_name, *parameters} if name[0] != "_")

    @cached_property
    def _declared(self) -> set[str]:
        modules = (module for module in self._source.modules.values() if not module.is_sample)
        return set(self._own).union(*(module.strings for module in modules))

    def _is_absent(self, name: str) -> bool:
        bare = name.lstrip("_")
        forms = (name, bare, bare.upper(), bare.lower(), "--" + bare.replace("_", "-"))
        if "_" not in bare and not bare.islower():
            forms = (name,) * 5
        is_spelled = (
            any(map(self._source.mentions, forms)) or bare.replace("_", "-") in self._source.strings
        )
        return not (name in STANDARD_NAMES or name.startswith("__") or is_spelled)

    @cached_property
    def _stems(self) -> set[tuple[str, ...]]:
        """Of the project's names that the docs use."""
        spoken = (name for name in self._own if name in self._in_prose or name in self.in_examples)
        return {stem for name in spoken for stem in stems(name)}

    @cached_property
    def _unspoken(self) -> list[str]:
        """Names that neither the docs nor the tests know, as after a change to the code alone."""
        spoken = self._in_prose | self.in_examples | self._source.files.words_in_tests
        return [name for name in self._own if name not in spoken]

    def begin(self, page: Page) -> None:
        """A page, or a list, most of whose names the project lacks is about something else."""
        names = {text for passage in page.passages for text, _ in passage.spans()}
        names = {name for text in names if _COMPOUND.fullmatch(name := text.removesuffix("()"))}
        absent = sum(self._is_absent(name) and name not in self.in_examples for name in names)
        self._is_foreign = absent > max(3, len(names) / 3)
        self._listed, self._comparisons = set(), 0
        runs: dict[object, list[tuple[Passage, str]]] = {}
        for passage in page.passages:
            subject = re.match(r"[A-Za-z_][\w.]*(?=$|[ :=(])", entry_subject(passage) or "")
            if subject and (passage.text.startswith("`") or "_" in subject[0]):
                key = (passage.kind, passage.headings, passage.lead)
                runs.setdefault(key, []).append((passage, subject[0].rpartition(".")[2]))
        for run in runs.values():
            known = sum(name in self._declared for _, name in run)
            is_titled = re.fullmatch(
                r"(?i)(?:keyword )?(?:arg(?:ument)?s|parameters|attributes):?", run[0][0].lead
            )
            if known >= max(2, 0.66 * len(run)) or (is_titled and known >= len(run) - 1):
                self._listed.update(id(passage) for passage, _ in run)

    def is_listed(self, passage: Passage) -> bool:
        """Whether it is an entry among others that are the project's."""
        return id(passage) in self._listed

    def _twin(self, name: str, likeness: float, names: list[str] | None = None) -> str | None:
        self._comparisons += 1
        return (
            nearest(name, self._own if names is None else names, likeness)
            if self._comparisons < _MAX_COMPARISONS
            else None
        )

    def check(
        self, name: str, span: str, passage: Passage, offset: int, *, in_docstring: bool
    ) -> None:
        if not self._is_absent(name) or _PLACEHOLDER.search(name):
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
            re.match(rf"\s+{_ANY_KIND}\b", after) or re.search(rf"\b{_ANY_KIND}\s+$", before)
        )
        is_compound = bool(_COMPOUND.fullmatch(name))
        is_valued = name.isupper() and any(
            said.subject == f"={name}" for said in statements(passage)
        )
        if not (is_marked or is_entry or is_called or is_compound or "(" in span):
            return
        is_used = (
            name in self.in_examples and not is_marked
        ) or name in self._source.files.words_in_tests
        is_elsewhere = (
            self._is_foreign
            or name in self._source.files.names
            or (is_used and not self._twin(name, 0.75, self._unspoken))
        )
        sentence = f"{before} {after} {''.join(passage.headings[-1:])}"
        products = re.findall(
            r"`(\w+)|(?<=[a-z,] )([A-Z]\w+)|(\w+)(?:'s| library| package)", sentence
        )
        is_hedged = (
            _OF_THE_READER.search(before[-45:])
            or (passage.linked_away and not is_called)
            or any(
                own.lower() not in self._api.packages and own not in self._api.by_name
                for own in re.findall(r"\b([A-Z]\w+)'s (?!an? )", before)
            )
            or any("".join(product).lower() in self._others for product in products)
        )
        if is_elsewhere or (is_hedged and not (is_marked or is_entry)):
            is_certain = False
        elif in_docstring:
            is_certain = is_compound and bool(self._twin(name, 0.85))
        elif is_marked or is_entry or is_valued:
            is_certain = True
        elif is_compound:
            is_certain = is_called or ("(" in span and "_" in name) or bool(self._twin(name, 0.75))
            is_certain = is_certain or not self._stems.isdisjoint(stems(name))
        else:
            is_certain = is_called and (
                "(" in span or (name.istitle() and "class" in before[-7:] + after[:7])
            )
        if is_certain:
            message = f"The code has no {name}.{hint(self._twin(name, 0.6))}"
            self._findings.differs(place, "unknown-name", message)
        else:
            self._findings.undecided()
