"""What the sentence around a name says of whose it is."""

import re
from collections.abc import Collection

from ledger._doccheck.statements import stated_defaults
from ledger._doccheck.strays.mentions import InProse, Kind, signs_if

_NOUNS: dict[Kind, str] = {
    "name": r"(?:class |instance |static )?(?:function|method|class|constant|exception|decorator"
    r"|helper|context manager|attribute|propert(?:y|ie)|param(?:eter)?|(?:keyword )?argument"
    r"|keyword|kwarg|field|option|setting|flag|hook|callback|signal|object|instance"
    r"|config(?:uration)? (?:key|value|option|variable))",
    "option": r"option|flag|argument|parameter|switch",
    "variable": r"(?:env(?:ironment(?:al)?)?[ -]?)?var(?:iable)?|constant|setting",
    "file": r"file|script|module|folder|directory|notebook",
    "command": r"(?:sub-?)?command",
}
_OF_THE_READER = re.compile(
    r"(?i)\b(?:e\.g|such as|like|for (?:example|instance)|named|called|say|suppose|would"
    r"|similar to|as if|equivalent)\b|\b(?:your|own|custom|new|(?:creat|defin|add)\w* an?)\b"
)
_IS_MADE = re.compile(
    r"(?i)\b(?:creat|generat|writ|sav|output|produc|download|renam|plac|stor)\w*|\b(?:put|will)\b"
)
_POINTER = re.compile(
    r"(?i)\b(?:see|read|run|call|use|using|pass|set|refer to|look at|check out|via|through"
    r"|(?:defined|found|listed|described|documented|implemented|lives?|are|is) in)"
    r"(?: the)?(?: file)?\s+$"
)
_OF_OTHERS_WORK = re.compile(
    r"(?i)third.party|related|ecosystem|community|alternatives|compar|\bvs\b|extensions|contrib\b"
    r"|integrat|deploy|docker|install"
)
_ENVIRONMENT = re.compile(r"(?i)\benv(?:ironment(?:al)?)?[ -]?var|^environment$|\.env\b|^env$")


def is_called_a(prose: InProse, kind: Kind) -> bool:
    """As in "the `x` method" and "option `--x`"."""
    noun, text = rf"(?:{_NOUNS[kind]})(?:e?s)?", prose.passage.text
    return bool(
        re.match(rf"[\s-]+{noun}\b", text[prose.end : prose.end + 50])
        or (
            kind != "command"
            and re.search(rf"\b{noun},?\s+$", prose.passage.before(prose.start, 40))
        )
    )


def wording(prose: InProse, kind: Kind, others: Collection[str]) -> set[str]:
    """`others` are the names of other programs and packages, in lower case."""
    passage = prose.passage
    first, last = passage.sentence_bounds(prose.start)
    before, after = passage.text[first : prose.start], passage.text[prose.end : last]
    is_noun = is_called_a(prose, kind)
    # In "For example, the `x` method", the example is the whole sentence.
    lead = re.sub(r"^\s*For (?:example|instance),", "", before) if is_noun else before
    plain = re.sub(r"`[^`]*`", "", f"{before} {after[:60]}")
    heading = "".join(passage.headings[-1:])
    titles = [heading, passage.lead[-500:], *(title for title, _ in passage.cells[:10])]

    def names_other_tool(text: str) -> bool:
        return any(word in others for word in re.findall(r"[\w-]+", text.lower()))

    return signs_if(
        noun=is_noun,
        definite=is_noun and re.search(r"(?i)\bthe (?:\w+ )?$", before[-40:]),
        called_a_class=re.match(r"\s+(?:class|exception)\b", after)
        or re.search(r"\bclass,? $", before[-9:]),
        has_value=re.match(r" (?:is|equals) `?[-\d]", after),
        hedged=_OF_THE_READER.search(lead[-45:]),
        yours=re.search(r"(?i)\byour\b", plain),
        imperative=re.match(r"\s*(?:Create|Save|Write|Define|Add|Put|Make|Name)\b", before),
        says_made=_IS_MADE.search(" ".join(before.split()[-2:])),
        made=kind == "file" and _IS_MADE.search(plain),
        pointed_at=_POINTER.search(before[-40:]),
        has_default=any(stated_defaults(after)),
        link_away=passage.linked_away,
        other_tool=names_other_tool(f"{before} {after}"),
        other_tool_near=names_other_tool(" ".join(before.split()[-4:] + after.split()[:4])),
        other_tool_above=names_other_tool(heading),
        proper_noun=re.search(r"[a-z,] \(?[A-Z][a-z]", plain),
        possessive=re.search(r"\b[A-Z]\w+'s (?:\w+ )?$", before[-40:]),
        of_others_work=_OF_OTHERS_WORK.search(
            " ".join([passage.place.file, *passage.headings[1:]])
        ),
        environment=kind == "variable" and any(map(_ENVIRONMENT.search, [before, after, *titles])),
        in_repository=kind == "file" and re.search(r"(?i)\brepo|\broot\b|source code", plain),
        plural=after.startswith("s"),
    )
