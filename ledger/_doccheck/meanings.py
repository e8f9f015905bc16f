"""Which of the project's objects a name on a page means."""

import re
from collections.abc import Iterator, Sequence

import griffe

from ledger._doccheck.api import Api, Found, is_member
from ledger._doccheck.api_findings import ApiFindings
from ledger._doccheck.check_code import CodeCheck
from ledger._doccheck.inference import Instance, Meaning, Several
from ledger._doccheck.likeness import BUILT_IN
from ledger._doccheck.pages import SPAN, Passage

REFERENCE = re.compile(
    r"(?P<keyword>class |def |async def )?(?:await )?[~@]?"
    r"(?P<name>\.?[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*)"
    r"(?P<call>\(.*\))?(?P<returns>\s*(?:->|→).*)?:?",
    re.DOTALL,
)
KIND = r"(?:function|method|class|constant|exception|decorator|helper|context manager)"
_OF_PARAMETERS = re.compile(r"(?i)\b(?:param|arg|kwarg|option|usage|default)(?![^`]*`)")


class Meanings:
    """`near` is the owner of a docstring; `code` knows what the page's examples have named."""

    def __init__(
        self, api: Api, near: griffe.Object | None, code: CodeCheck, findings: ApiFindings
    ) -> None:
        self._signatures, self._inference = findings.signatures, findings.inference
        self._api, self._near, self._code = api, near, code

    def lookup(self, name: str, headings: Sequence[str] = ()) -> list[Found]:
        """All that the name may mean. Nothing if it is not evidently the project's."""
        top, *rest = name.lstrip(".").split(".")
        meaning = self._code.names.get(top) or (self._code.usual.get(top) if rest else None)
        if top in self._api.packages and rest and not isinstance(meaning, Instance):
            return [self._api.find(name.lstrip("."))]
        if isinstance(meaning, Instance) and rest:
            return [self._below(meaning, rest)]
        starts: list[griffe.Object] = []
        if meaning and not isinstance(meaning, Several):
            starts = [meaning.of if isinstance(meaning, Instance) else meaning]
        scopes = [] if starts else list(self._scopes(headings))
        for scope in scopes:
            if isinstance(member := self._api.member(scope, top), griffe.Object):
                starts = [member]
                break
        if not starts and top not in self._code.names and top not in BUILT_IN:
            starts = self._api.by_name.get(top, [])
            if any(scope.is_class for scope in scopes) and not self._near:
                # Under one class, a bare name is not the method of another.
                starts = [own for own in starts if not is_member(own)]
            if rest:
                is_ambiguous = top in self._api.source.outside_names
                starts = [
                    start
                    for start in starts
                    if start.is_class or (start.is_module and not is_ambiguous)
                ]
        return [self._below(start, rest) for start in starts]

    def _below(self, start: griffe.Object | Instance, names: list[str]) -> Found:
        found: Found = start.of if isinstance(start, Instance) else start
        owner: Meaning = start
        for name in names:
            if isinstance(owner, griffe.Class):
                # Prose says `Base.member` of what only its subclasses have.
                owner = Instance(owner, is_exact=False)
            if isinstance(owner, Instance):
                found = self._inference.member(owner, name)
            else:
                found = self._api.member(owner, name) if isinstance(owner, griffe.Object) else None
            if not isinstance(found, griffe.Object):
                break
            owner = self._inference.value(found)
        return found

    def _scopes(self, headings: Sequence[str]) -> Iterator[griffe.Object]:
        near = self._near
        while near:
            yield near
            near = None if near.is_module else near.parent
        for heading in reversed(headings):
            for item in self.titled(heading, ()):
                if item.is_class or item.is_module:
                    yield item

    def titled(self, heading: str, above: Sequence[str]) -> list[griffe.Object]:
        text = next(iter(SPAN.findall(heading)), heading)
        reference = REFERENCE.fullmatch(re.sub(rf"(?i)^(the |{KIND}:? )| {KIND}$", "", text))
        found = self.lookup(reference["name"], above) if reference else []
        return [meant for meant in found if isinstance(meant, griffe.Object)]

    def described(self, passage: Passage, sentence: str = "") -> list[griffe.Object]:
        """The function or class whose parameters the passage speaks of."""
        is_introduced = passage.lead.endswith(":") or re.search(r"param|argu|^`", passage.lead)
        for text in (sentence, passage.lead if is_introduced else ""):
            items = [
                item
                for span in SPAN.findall(text)
                if not re.fullmatch(r"[a-z_]+", span) or text is passage.lead
                for item in self.titled(f"`{span}`", passage.headings)
                if self._signatures.of(item)
            ]
            if items:
                return items
        if self._near:
            return [self._near] if self._signatures.of(self._near) else []
        headings = passage.headings
        for depth in reversed(range(len(headings))):
            items = self.titled(headings[depth], headings[:depth])
            if items or not _OF_PARAMETERS.search(headings[depth]):
                return [item for item in items if self._signatures.of(item)]
        return []
