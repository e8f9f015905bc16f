"""Checks what prose says about modules, classes, functions, parameters and constants."""

import ast
import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import griffe

from ledger._doccheck.api import Api, Found, Missing, existing, is_member
from ledger._doccheck.api_findings import ApiFindings
from ledger._doccheck.check_code import CodeCheck
from ledger._doccheck.example_names import ExampleNames
from ledger._doccheck.findings import Place
from ledger._doccheck.likeness import TYPES
from ledger._doccheck.meanings import KIND, REFERENCE, Meanings
from ledger._doccheck.pages import Block, Page, Passage
from ledger._doccheck.shell import PYTHON, command_lines
from ledger._doccheck.snippets import PYTHON_BLOCKS, is_stub, snippets
from ledger._doccheck.source import Function, parse
from ledger._doccheck.statements import Stated, Statement, compare, entry_subject, statements
from ledger._doccheck.values import UNKNOWN

_FILE_ENDINGS = {
    *("py", "pyi", "md", "rst", "txt", "toml", "yml", "yaml", "json", "cfg", "ini", "conf", "log"),
    *("db", "sh", "html", "js", "css", "csv", "exe", "lock", "env", "io", "org", "com", "dev"),
    *("pem", "key", "crt", "pt", "pkl", "jsonl", "ts", "tsx", "pdf", "jpg", "gz", "ipynb", "bin"),
    *("ai", "net", "zip", "png", "svg", "xml", "sqlite", "service", "readthedocs", "git", "pid"),
}
_TO_BE_SET = re.compile(r"(?i)\b(?:set|chang|overrid|modif|edit)")
_OTHER_LANGUAGE = re.compile(r"(?i)javascript|typescript")
_LISTED = re.compile(r"\*{0,2}([a-z_]\w*)(?:\s*:[^=]*)?(?:\s*=\s*(.+))?")
_PARAMETER_TITLE = re.compile(r"\b(?:param(?:eter)?s?|arg(?:ument)?s?|kwargs)\b", re.IGNORECASE)


class ApiCheck:
    def __init__(self, api: Api, variables: Collection[str], pages: Sequence[Page]) -> None:
        self.findings = ApiFindings(api)
        self._api, self._variables = api, variables
        self._signatures = self.findings.signatures
        self._described = {
            f"{passage.module}.{name}": name
            for page in pages
            for passage in page.passages
            for text, role in passage.roles.items()
            if passage.kind == "heading" and passage.module and role == "class"
            for name in text.partition("(")[:1]
        }
        self._examples = ExampleNames(api, pages)

    def check(self, page: Page) -> None:
        self._near = existing(self._api.find(page.owner)) if page.owner else None
        self._code = CodeCheck(self._api, self.findings, self._near)
        self._code.usual = {} if page.owner else self._examples.usual
        self._code.written = page.modules_shown() - self._api.source.files.names
        self._meanings = Meanings(self._api, self._near, self._code, self.findings)
        # For a section of the page, the function whose signature it shows.
        self._signed: dict[tuple[str, ...], list[griffe.Object]] = {}
        section: tuple[str, ...] = ()
        self.findings.page = None  # An example's imports say whose its names are.
        for block in page.blocks:
            if block.headings != section:
                section = block.headings
                self._code.new_section()
            text = " ".join(block.text.split())
            if block.language in (*PYTHON_BLOCKS, "") and self._is_signature(text, block):
                self._signature_block(block)
            for tree, place, shown in snippets(block):
                self._stub(tree, block, place)
                self._code.run(tree, place, shown)
        self.findings.page = page.file
        for line in command_lines(page):
            if len(line.words) > 2 and PYTHON.fullmatch(line.words[0]) and line.words[1] == "-m":
                self._run_module(line.words[2], line.place)
            for word in line.words:
                self._entry_point(word, line.at(word))
        for passages in page.siblings():
            self._listed_parameters(passages)
        for passage in page.passages:
            self._references(passage)
            self._named_parameters(passage)
            for statement in statements(passage):
                self._statement(statement, passage)

    def _signature_block(self, block: Block) -> None:
        text = block.text.strip()
        if reference := REFERENCE.fullmatch(text):
            self._reference(
                reference, Passage(block.place, f"`{text}`", "heading", block.headings), 0
            )
            self._signed[block.headings] = self._meanings.titled(reference["name"], block.headings)

    def _is_signature(self, text: str, block: Block) -> bool:
        """It is not Python by itself, or it is a call that lists nearly every parameter."""
        reference = REFERENCE.fullmatch(text[:2000])
        if not (reference and reference["call"]) or "def " in text or "# " in text:
            return False
        tree = parse(text)
        call = getattr(tree.body[0], "value", None) if tree else None
        if not isinstance(call, ast.Call):
            return tree is None and text.count("(") - text.count("=(") == 1
        items = self._meanings.titled(reference["name"], block.headings)
        signature = self._signatures.of(items[0]) if len(items) == 1 else None
        names = [getattr(argument, "id", "") for argument in call.args]
        names += [passed.arg for passed in call.keywords]
        is_titled = reference["name"] in "".join(block.headings[-1:])
        return (
            is_titled
            and signature is not None
            and len(names) > 3
            and (len(set(signature.defaults).difference(names, ["self"])) <= 1)
        )

    def _run_module(self, name: str, place: Place) -> None:
        if name.partition(".")[0] not in self._api.packages:
            return
        module = self._api.modules.get(name)
        is_package = module is not None and module.is_init_module
        found = self._api.find(f"{name}.__main__" if is_package else name)
        if isinstance(found, Missing):
            self.findings.count(found, place)

    def _entry_point(self, text: str, place: Place) -> None:
        """As in `uvicorn package.module:app`."""
        found = re.fullmatch(r"((\w+)(?:\.\w+)+):([A-Za-z_]\w*)(?:\(\))?", text)
        if found and found[2] in self._api.packages:
            self.findings.count(self._api.find(f"{found[1]}.{found[3]}"), place)

    def _stub(self, tree: ast.Module, block: Block, place: Place) -> None:
        """A definition without a body states the signature of the project's own function."""
        for node in tree.body:
            if isinstance(node, Function) and is_stub(node):
                items = self._meanings.lookup(node.name, block.headings)
                if len(items) == 1 and isinstance(items[0], griffe.Function):
                    self.findings.check_signature(items[0], node.args, place)
                    self._signed[block.headings] = [items[0]]

    def _references(self, passage: Passage) -> None:
        spans = list(passage.spans())
        if passage.kind == "heading" and not spans and re.search(r"\w[(.]\w|\(\)", passage.text):
            spans = [(passage.text, 0)]
        for text, offset in spans:
            if assignment := re.fullmatch(r"((?:\w+\.)*[A-Z][A-Z0-9_]+) = (.+)", text):
                statement = Statement(assignment[1], Stated(assignment[2]), passage.at(offset))
                if not _TO_BE_SET.search(f"{passage.lead[-200:]} {passage.sentence(offset)}"):
                    self._constant(statement, passage)
            if re.match(r"from \w[\w.]* import ", text) and (tree := parse(text)):
                self._code.run(tree, passage.at(offset), "")
            if ":" in text:
                self._entry_point(text, passage.at(offset))
            reference = REFERENCE.fullmatch(text[:2000])
            if text in passage.linked_away or passage.roles.get(text) in ("envvar", "option"):
                continue
            is_of_other = re.search(r"\b([A-Z]\w+)'s $", passage.before(offset, 40))
            if is_of_other and is_of_other[1].lower() in self._api.source.outside_packages:
                continue
            if reference:
                self._reference(reference, passage, offset)

    def _reference(self, reference: re.Match[str], passage: Passage, offset: int) -> None:
        name, place = reference["name"], passage.at(offset)
        role = passage.roles.get(reference[0])
        is_plain_word = name.islower() and not re.search(r"[._]", name) and not reference["call"]
        if name in self._variables:
            return
        found = self._declared(name, passage, role) if role else []
        is_declared = bool(found)
        if not found and (role or not is_plain_word):
            found = self._meanings.lookup(name, passage.headings)
        items = [meant for meant in found if isinstance(meant, griffe.Object)]
        if items:
            owner = existing(self._api.find(name.rpartition(".")[0]))
            self.findings.count(items[0], place, owner.path if owner else "")
            if reference["call"] and len(items) == 1 and not (items[0].is_class and name.islower()):
                self._call(reference, items[0], passage, offset)
        elif (
            found
            and isinstance(found[0], Missing)
            and None not in found
            and ("`" in passage.text or reference["call"])
            and (is_declared or self._is_python(reference, found[0]))
            and not _OTHER_LANGUAGE.search(" ".join([place.file, *passage.headings]))
        ):
            self.findings.count(found[0], place)
        elif found:
            self.findings.undecided()

    def _declared(self, name: str, passage: Passage, role: str) -> list[Found]:
        """What a directive or a role names, in the module that the page has declared."""
        for described, own in self._described.items() if role != "autodoc" else ():
            # Sphinx knows an object under the name that a directive gave it, importable or not.
            if f"{name}.".startswith(f"{described}.") and not existing(self._api.find(described)):
                return self._meanings.lookup(own + name.removeprefix(described)) or [None]
        if name.partition(".")[0] in self._api.packages and (found := self._api.find(name)):
            is_setting = role == "data" or self._api.source.quotes(name)
            if existing(found) or not (is_setting or passage.module):
                return [found]
        inner = self._api.find(f"{passage.module}.{name.lstrip('.')}") if passage.module else None
        is_direct = role == "autodoc" and (
            name[0].isupper() or not passage.headings[-1:] or "`" not in passage.headings[-1]
        )
        top = name.partition(".")[0]
        is_direct &= top not in self._api.source.outside_names and top not in self._api.modules
        return [inner] if inner and (existing(inner) or is_direct) else []

    def _is_python(self, reference: re.Match[str], missing: Missing) -> bool:
        """Files, hosts, loggers and the keys of settings have dotted names too."""
        name, source = reference["name"], self._api.source
        top = name.partition(".")[0]
        if (
            source.quotes(name)
            or not (top or reference["call"])
            or name in self._examples.in_other_languages
        ):
            return False
        if any(path.endswith(name) for path in source.files.paths):
            return False
        is_plural = missing.name.istitle() and missing.name.endswith("s") and not reference["call"]
        if is_plural and missing.name[:-1] in self._api.by_name:
            return False
        if missing.owner.is_class:
            if missing.name.istitle() and missing.name not in self._api.by_name:
                return False  # as another language names its members
            if missing.name in self._signatures.defaults(missing.owner):
                return False
            # `orders.country` may as well be a column or a host.
            is_two_words = top.islower() and missing.name.isalpha()
            if (is_two_words or missing.name in _FILE_ENDINGS) and not reference["call"]:
                return False
            return not (top.islower() or top.isupper()) or not source.mentions(missing.name)
        if not reference["call"] and _FILE_ENDINGS & {missing.name, name.rpartition(".")[2]}:
            return False
        is_short = len(missing.name) < 4 and name.count(".") == 1
        is_key = name.islower() and (
            missing.name in source.strings or missing.name in source.files.words_outside_python
        )
        if not reference["call"] and (is_short or is_key):
            return False
        # An object may be named after its package.
        is_of_object = self._api.is_of_a_class(missing.name) or missing.name in source.attributes
        is_used_so = reference["call"] or top in self._examples.variables
        if name == f"{top}.{missing.name}" and name.islower() and is_of_object and is_used_so:
            return False
        if top in self._api.packages and (
            self._api.modules[top].is_init_module or top in self._code.names
        ):
            return True
        # The name of an inner or lone module is also a likely name for a variable.
        is_marked = reference["call"] or not missing.name.islower()
        is_of_javascript = re.fullmatch(r"[a-z]+[A-Z]\w*", missing.name)
        return (
            bool(is_marked)
            and not is_of_javascript
            and not (missing.name in source.words or missing.name in self._examples.words)
        )

    def _call(
        self, reference: re.Match[str], item: griffe.Object, passage: Passage, offset: int
    ) -> None:
        place = passage.at(offset)
        # Optional parameters are often shown in brackets: `get(url[, timeout])`.
        text = re.sub(r",?\s*(\.\.\.|…)(?=\s*[,)])", "", reference["call"]).replace("(,", "(")
        if parse(f"def _{reference['call']}: ..."):
            text = reference["call"]
        elif re.search(r"\[,|[(,] ?\[\w+\]", text):
            text = text.replace("[", "").replace("]", "")
        definition, call = parse(f"def _{text}: ..."), parse(f"_{text}")
        is_declared = (
            reference["keyword"]
            or reference["returns"]
            or not call
            or passage.kind == "heading"
            or (offset == 0 and re.match(r"`[^`]*`(?:\s*[:–—(-]|\t|\s+[A-Z]|\s*$)", passage.text))
            or re.search(r"\bsignature\b", passage.sentence(offset))
            or ("=" in text and re.search(rf"\b{KIND} $", passage.before(offset, 20)))
        )
        if is_declared and definition and isinstance(definition.body[0], ast.FunctionDef):
            arguments = definition.body[0].args
            if not (item.is_class and reference["keyword"] and "=" not in text):
                self.findings.check_signature(item, arguments, place)
        elif call and isinstance(outer := getattr(call.body[0], "value", None), ast.Call):
            for given in outer.keywords:
                if given.arg and isinstance(outer.func, ast.Name):
                    self.findings.check_parameter(item, given.arg, place)

    def _listed_parameters(self, entries: list[Passage]) -> None:
        first = entries[0]
        if first.kind not in ("item", "row") or self._near:
            return
        items = self._meanings.described(first) or self._signed.get(first.headings, [])
        signature = self._signatures.of(items[0]) if len(items) == 1 else None
        if not signature:
            return
        forms = [_LISTED.fullmatch(entry_subject(entry) or "") for entry in entries]
        known = sum(form is not None and form[1] in signature.defaults for form in forms)
        titles = [first.lead[-60:], *first.headings[-1:], *(title for title, _ in first.cells[:1])]
        is_titled = any(_PARAMETER_TITLE.search(title) for title in titles)
        # A table says by its first title what it lists.
        is_plain = items[0].is_function and not (first.cells or first.lead.rstrip().endswith(":"))
        is_nested = re.match(r"`?[a-z_]+`?\s*[:(–—-]", first.lead)
        # A plain word in a title names a method, or a class, only by chance.
        is_signed = first.headings in self._signed or "(" in "".join(first.headings[-2:])
        is_evident = known or is_signed or not (items[0].is_class or is_member(items[0]))
        is_of_parameters = (
            is_evident
            and not is_nested
            and (
                is_titled or 2 * known >= len(entries) or (is_plain and first.text.startswith("`"))
            )
        )
        for entry, form in zip(entries, forms, strict=True):
            if not form or isinstance(self._api.member(items[0], form[1]), griffe.Object):
                continue
            # A key of the project's settings, or a field of its one argument, may be listed too.
            is_other = form[1] in (*TYPES, "args", "kwargs") or (
                not (is_titled and known) and form[1] in self._api.source.strings
            )
            is_other |= bool(re.search(rf"\b{form[1]}\b", self._api.home(items[0]).text))
            if (is_of_parameters and not is_other) or form[1] in signature.defaults:
                place = entry.at(0)
                if self.findings.check_parameter(items[0], form[1], place) and form[2]:
                    # `verbose=True` may show how it is switched on.
                    is_default = is_of_parameters and not re.fullmatch(r"\w+=(True|False)", form[0])
                    statement = Statement(form[1], Stated(form[2]), place, bool(is_default))
                    self.findings.check_default(items, statement)

    def _named_parameters(self, passage: Passage) -> None:
        forms = (
            r"`(\w+)(?:=[^`]*)?` (?:keyword|kwarg|parameter|argument)"
            r"|(?:parameter|argument) `(\w+)`"
        )
        for found in re.finditer(forms, passage.text):
            name, place = found[1] or found[2], passage.at(found.start())
            sentence = passage.sentence(found.start())
            items = self._meanings.described(replace(passage, headings=(), lead=""), sentence)
            if any(name in self._signatures.defaults(item) for item in items):
                self.findings.holds()
            elif len(items) == 1 and name.islower() and _joins(sentence, items[0].name, name):
                self.findings.check_parameter(items[0], name, place)
            else:
                self.findings.undecided()

    def _statement(self, statement: Statement, passage: Passage) -> None:
        subject = re.split(r"[:= (]", statement.subject.lstrip("=*"))[0]
        if subject in self._variables or not re.fullmatch(r"[A-Za-z_][\w.]*", subject):
            return
        is_default = not statement.subject.startswith("=")
        statement = replace(statement, subject=subject)
        owner, _, name = subject.rpartition(".")
        owners = self._meanings.titled(owner, passage.headings) if owner else []
        if any(name in self._signatures.defaults(item) for item in owners):
            self.findings.check_default(owners, replace(statement, subject=name))
            return
        if is_default and any(map(self._is_of_enum, self._meanings.lookup(subject))):
            return  # It has no default, so that is another's.
        if name.isupper() or owner:
            self._constant(statement, passage)
            return
        sentence = passage.sentence(max(0, passage.text.find(f"`{subject}`")))
        described = self._meanings.described(passage, sentence)
        items = [item for item in described if subject in self._signatures.defaults(item)]
        if items:
            self.findings.check_default(items, statement)

    def _is_of_enum(self, found: Found) -> bool:
        owner = found.parent if isinstance(found, griffe.Attribute) else None
        bases = self._api.ancestry(owner)[1] if isinstance(owner, griffe.Class) else ()
        return any(base.endswith("Enum") for base in bases)

    def _constant(self, statement: Statement, passage: Passage) -> None:
        if self._near and f"`{statement.subject}` =" in passage.text:
            return  # A docstring's indented example is read as prose.
        found = self._meanings.lookup(statement.subject, passage.headings)
        # A Django site's settings are its own choices, and not the defaults.
        found = [own for own in found if "INSTALLED_APPS" not in _neighbours(own)]
        values = [self._api.value(meant) for meant in found if isinstance(meant, griffe.Attribute)]
        if any(value not in (UNKNOWN, statement.subject) for value in values):
            compare(self.findings, statement, list(map(self._api.value, found)), statement.subject)


def _neighbours(found: Found) -> Collection[str]:
    return found.module.members if isinstance(found, griffe.Object) else ()


def _joins(sentence: str, function: str, parameter: str) -> bool:
    """Whether the sentence says that the parameter is that function's."""
    called = rf"`[\w.]*\b{function}(?:\([^`]*\))?`"
    other = rf"`{parameter}\b[^`]*`"
    verbs = r"'s|takes|accepts|has|supports|with"
    return bool(
        re.search(rf"{called}(?: \w+)?(?: also)? ?(?:{verbs})(?: \w+){{0,3}} {other}", sentence)
        or re.search(rf"{other}(?: \w+){{0,2}} (?:of|to|in|for|on)(?: the)? {called}", sentence)
    )
