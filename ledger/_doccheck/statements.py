"""What prose says about a name's value, and whether a value in the code agrees."""

import ast
import math
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ledger._doccheck.findings import DocFindings, Place
from ledger._doccheck.pages import SPAN, Passage
from ledger._doccheck.source import parse
from ledger._doccheck.values import UNKNOWN
from ledger._util.words import excerpt

FLAG = re.compile(r"(?<![\w-])(?:--[A-Za-z][\w-]*(?:\.[A-Za-z][\w-]*)*|-[A-Za-z][\w-]*)")

_NUMBER = r"-?\d+(?:[,_ \u00a0\u2009\u202f]\d{3})*(?:\.\d+)?(?:e-?\d+)?"
_VALUE = re.compile(
    r"\s*(?:`(?P<code>[^`]+)`|[\"“](?P<double>[^\"”]*)[\"”]|'(?P<single>[^']*)'"
    r"|(?P<bare>\[\]|\{\}|\d{1,3}(?:[^\S\t\n]\d{3})+\b|[^\s,;()\[\]`]+(?:,\d{3})*))"
)
_DEFAULT = re.compile(
    r"`[^`]*`(?!\s+by\s+default)|\b(?P<phrase>default(?:s|ing)?\s+to|falls\s+back\s+to"
    r"|by\s+default,?\s+(?:(?:it|this)\s+is"
    r"|(?:the\s+)?(?P<it>`[^`]+`)\s+(?:\w+\s+)?is)(?:\s+set\s+to)?"
    r"|default\s+(?:\w+\s+){0,2}?(?:(?:of|for)\s+(?:the\s+)?)?(?P<of>`[^`]+`)\s+(?:\w+\s+)?(?:is|of)"
    r"|default(?:\s+value)?(?:\s*[:=]=?|\s+(?:is|of)\b:?)|"
    r"(?:by\s+default,?\s+the|default)\s+(?P<noun>\w+(?:\s\w+)?)\s+(?:is(?:\s+set\s+to)?|of)\b"
    r"|defaults?(?=\s+(?:`[^`]+`|[\"'][^\"']*[\"']|[-\d.]+\s?\w*|true|false|none)\s*(?:[().,;\]]|$)))"
    rf"|(?:^|\bis\s+|[(,]\s*|\.\s+|\s(?=\d))(?P<before>`[^`]+`|{_NUMBER}(?:\s\w+)?)\s+by\s+default",
    re.IGNORECASE,
)
_FURTHER = re.compile(
    r"defaults?\s+to\s+\S+(?:\s\w+)?,?\s+and\s+`(?P<name>[^`]+)`\s+to\s+(?P<value>\S)"
)
_CONSTANT = re.compile(
    r"`(?P<name>(?:\w+\.)*_?[A-Z][A-Z0-9_]+)`\s*(?:constant\s+)?(?:(?:,\s*which\s+)?"
    r"(?:is|equals|has\s+the\s+value)(?:\s+(?:currently|set\s+to|fixed\s+at|equal\s+to))*\s"
    r"|=|(?P<aside>\((?:currently\s)?|:))"
)
_NAME = re.compile(r"--?[A-Za-z].*|[$.]?\*{0,2}[A-Za-z_][\w.-]*(?:\s*[:=( ].*)?", re.DOTALL)
_ENTRY = re.compile(
    r"((?:`[^`]+`(?: [A-Z]+\b)?(?:\s*(?:,|/|\||or)?\s*(?=`-))?)+"
    r"|--?[A-Za-z][^:–—\n]*?|\*{0,2}[A-Za-z_]\w*(?:-\w+)*)"
    r"(?:\s*[:(–—]|\s+(?:--?|=|Defaults?)\s|\s*$)"
)
_DOTTED = re.compile(r"[a-z_]\w*(?:\.\w+)*\.[A-Z]\w+")
_LABELS = {"default", "defaults", "type", "note"}
_TITLED_LABELS = {"Required", "Optional", "Description", "Example", "Values", "Options"}
_CONDITION = re.compile(
    r"[\s,(]*(?:(?:if|when)(?![^,.]{0,20}\b(?:not|omitted|unset))"
    r"|unless(?! you|[^,.]*(?:set|overrid))"
    r"|for(?! each| every| all)|on|or|in|with|except|else|otherwise|times the|plus|of"
    r"|and(?=\s+`[^`]*`(?!\s+(?:to|defaults|is)\b))"
    r"|under|inside|here|`)(?!\w)|`|\s*[*/+×x]\s",
    re.IGNORECASE,
)
_TRUTH = {
    **dict.fromkeys(("true", "yes", "on", "enabled", "1"), True),
    **dict.fromkeys(("false", "no", "off", "disabled", "0"), False),
}
_NOTHING = {"none", "null", "unset", "empty", "nothing", "-", "—", "–", "n/a", ""}
_DESCRIPTIONS = {
    *("required", "optional", "automatic", "random", "unlimited", "varies", "all", "cwd"),
    *("stdin", "stdout", "stderr", "space", "tab", "newline", "comma", "localhost", "true"),
}
_SPELLED = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
# What one of a unit may be in the code's own unit.
_UNITS: dict[str, tuple[float, ...]] = {
    r"ms|milliseconds?": (1e-3,),
    r"s|secs?|seconds?": (1e3, 1 / 60),
    r"m|mins?|minutes?": (60, 6e4, 1 / 60, 1e6),
    r"h|hrs?|hours?": (60, 3600, 3.6e6, 1 / 24),
    r"d|days?": (24, 1440, 86400, 8.64e7),
    r"weeks?": (7, 168, 604800),
    r"months?": (30, 31, 2592000, 2678400),
    r"years?": (12, 365, 31536000),
    r"k|ki?b|kbit|kilobytes?|thousand": (1e3, 2**10),
    r"mi?b|megabytes?|million": (1e3, 2**10, 1e6, 2**20),
    r"gi?b|gigabytes?|billion": (1e3, 2**10, 1e9, 2**30),
    r"%|percent": (0.01,),
}


@dataclass(frozen=True)
class Stated:
    text: str
    # Quoted or in a code span, and so not a description.
    literal: bool = True
    after: str = ""

    def key(self, place: Place) -> tuple[str, int, str]:
        """The same for each check that reads it."""
        return place.file, place.line, self.text.strip("\"'")


@dataclass(frozen=True)
class Statement:
    subject: str
    value: Stated
    place: Place
    # False where the wording leaves room for another subject: it can then only be confirmed.
    certain: bool = True
    # In its passage.
    offset: int = 0


def read_value(text: str) -> Stated | None:
    found = _VALUE.match(text[:400])
    if not found:
        return None
    after = text[found.end() : found.end() + 40]
    if found["bare"] is None and after[:1].isalnum() and not found["code"]:
        return None  # Its quotes do not match.
    if found["bare"] is None:
        quoted = found["code"] or found["double"] or found["single"] or ""
        return Stated(quoted.replace("\n", " "), True, after)
    word = found["bare"].rstrip(".:") or "."
    return Stated(word, False, found["bare"][len(word) :] + after)


def entry_subject(passage: Passage) -> str | None:
    """The name that a table's row, a list's item or a definition starts with."""
    if passage.cells:
        named = [text for title, text in passage.cells[:2] if "default" not in title]
        if all(text.startswith(("-", "`-")) for text in named):
            return " ".join(named).replace("`", "").strip() or None
        text = next(filter(None, named), "")
    else:
        text = passage.text
    found = _ENTRY.match(text[:300])
    if not found or found[1].lower() in _LABELS or found[1] in _TITLED_LABELS:
        return None
    if passage.kind == "paragraph" and not text.startswith(("`", "-")):
        return None
    subject = " ".join(found[1].replace("`", " ").split())
    return subject if _NAME.fullmatch(subject) else None


def stated_defaults(text: str) -> Iterator[tuple[re.Match[str], Stated]]:
    for found in _DEFAULT.finditer(text):
        if found["phrase"] or found["before"]:
            value = read_value(found["before"] or text[found.end() : found.end() + 400])
            is_of = found["noun"] and found[0].endswith("of")
            if value and not (is_of and value.text[:1].isalpha() and not value.literal):
                yield found, value


def statements(passage: Passage) -> Iterator[Statement]:
    entry = entry_subject(passage)
    for column, (title, text) in enumerate(passage.cells[1:], 2):
        if re.match(r"defaults?\b(?! in| on| for)|value$", title) and (value := read_value(text)):
            for name in _row_subjects(passage, entry):
                if title != "value" or name.rpartition(".")[2].isupper():
                    below = "".join(passage.text.split("\t")[:column]).count("\n")
                    given = f"={name}" if title == "value" else name
                    yield Statement(given, value, passage.place.below(below))
    for found in _FURTHER.finditer(passage.text) if "default" in passage.text.lower() else ():
        if value := read_value(passage.text[found.start("value") :][:400]):
            start = found.start("name")
            yield Statement(found["name"], value, passage.at(start), offset=start)
    for found, value in stated_defaults(passage.text):
        subject, certain = _subject(passage, found, entry)
        yield Statement(subject or "", value, passage.at(found.start()), certain, found.start())
    for found in _CONSTANT.finditer(passage.text):
        value = read_value(passage.text[found.end() : found.end() + 400])
        start = passage.sentence_bounds(found.start())[0]
        before = passage.text[start : found.start()]
        if not value or re.search(r"\b(if|when|unless|once|set|by default)\b", before, re.I):
            continue
        if value.literal or re.match(r"-?\d|True|False", value.text):
            # An aside may as well describe it.
            is_plain = re.fullmatch(rf"{_NUMBER}|True|False|[\"']?[\w-]+[\"']?", value.text)
            is_whole = re.match(r"\s*(\w+\s*)?([).,]|$)", value.after)
            certain = not found["aside"] or bool(is_plain and is_whole)
            place = passage.at(found.start())
            yield Statement(f"={found['name']}", value, place, certain, found.start())


def _row_subjects(passage: Passage, entry: str | None) -> list[str]:
    """One row may name an option and the variable that also sets it."""
    marked = [
        text.replace("`", "")
        for title, text in passage.cells[1:]
        if re.fullmatch(r"`(--[\w-]+[^`]*|[A-Z]\w*_[A-Z0-9_]+)`", text)
        and re.search(r"option|flag|var|env|cli|arg|name|long", title)
    ]
    others = [name for name in marked if name not in (entry or "")]
    return others if not entry or (others and entry.istitle()) else [entry, *others]


def _subject(passage: Passage, found: re.Match[str], entry: str | None) -> tuple[str | None, bool]:
    if named := found["it"] or found["of"]:
        return named.strip("`"), True
    start, end = passage.sentence_bounds(found.start())
    before = passage.text[start : found.start()]
    adjacent = re.search(
        r"`([^`]+)`(?:\s+(?:option|flag|parameter|argument|setting|(?:environment\s+)?variable))?"
        r",?\s*(?:which\s+|has\s+a\s+|with\s+a\s+|(\())?$",
        before,
    )
    # In "`timeout` of `connect` defaults to", the nearer name is not the subject.
    is_owner = adjacent and re.search(r"`[\w ]*\b(of|for|in)\s+$", before[: adjacent.start()])
    nearer, in_brackets = adjacent.groups() if adjacent else (None, None)
    if _possible_subjects(before)[-1:] == [nearer] and not (is_owner or (entry and in_brackets)):
        return nearer, not re.search(r"\b(if|when|with|unless)\b", before, re.I)
    noun = found["noun"]
    conditional = bool(
        re.search(r"\b(if|when|unless)\b(?![^,]*\b(not|omitted|unset))", before, re.I)
    )
    if entry:
        # In "`reload`: update when a file changes, `True` by default", the condition is not its.
        is_aside = start == 0 and re.search(r"[,(]\s*$", before + found[0][:1].strip("dD"))
        conditional = conditional and not is_aside
        # In "`retries`: used with `delay`, which is long (default 3)", it may be either's.
        is_shared = any(
            name not in entry for name in _possible_subjects(before)[-1:]
        ) and not re.search(r"[(\[]\s*$", before)
        return entry, not (conditional or is_shared) and _describes(noun, entry)
    aside = "".join(re.findall(r"\((`--[^`]+`)\)", passage.text[found.end() : end]))
    for text in (before, aside, passage.text[max(0, start - 500) : found.start()]):
        names = _possible_subjects(text)
        if names:
            certain = (len(set(names)) == 1 or bool(is_owner)) and not re.search(
                r"\b(and|but|while|whereas) (the|its|a)\b[^`]*$", text
            )
            name = names[-2] if is_owner and names[1:] and names[-1] == nearer else names[-1]
            return name, certain and not conditional and _describes(noun, name)
    if passage.kind in ("item", "paragraph") and not before.strip():
        parent = entry_subject(Passage(passage.place, passage.lead, "paragraph"))
        if parent:
            return parent, True
    shown = re.fullmatch(r"(?:export )?([A-Z]+_\w+)=.*\n?", passage.block_above)
    if shown and not found.start():
        return shown[1], True
    heading = passage.headings[-1] if passage.headings else ""
    if re.fullmatch(r"`[^`(]+`|--[\w-]+.*|\w+_\w+|[a-z]+", heading):
        return heading.strip("`"), not conditional and _describes(noun, heading)
    return None, False


def _possible_subjects(text: str) -> list[str]:
    names: list[str] = []
    for span in SPAN.finditer(text):
        lead = text[max(0, span.start() - 12) : span.start()]
        # In "`--mode` is `fast` or `slow`", the later spans are values.
        is_value = re.fullmatch(r"[a-z0-9]+", span[1]) and re.search(
            r"(\b(is|be|or|to|of|either)|[,(:])\s*$", lead
        )
        is_companion = re.search(r"(?:ther|long|used|ined|tion) with\s+$", lead)
        if _can_have_default(span[1]) and not (is_companion or (names and is_value)):
            names.append(span[1])
    return names


def _can_have_default(span: str) -> bool:
    """Not a call, a class or a command line."""
    return bool(_NAME.fullmatch(span)) and not re.match(
        r"[\w.]+\(|[A-Z][a-z]\w*$|\w+ [a-z][^-]*$", span
    )


def _describes(noun: str | None, name: str) -> bool:
    return not noun or noun.split()[-1].lower() in name.lower()


def is_conditional(stated: Stated) -> bool:
    return bool(_CONDITION.match(stated.after))


def matches(stated: Stated, actual: object) -> bool | None:
    """None if the two cannot be compared."""
    if actual is UNKNOWN:
        return None
    text = stated.text.strip()
    word = text.strip("\"'").lower()
    if actual is None:
        # None often stands for a default that is worked out later.
        return True if word in _NOTHING else None
    if str(actual) in (stated.text, text.strip("\"'")) or (word in _NOTHING and not actual):
        return True
    is_sentinel = repr(actual) == "-1" or (isinstance(actual, str) and actual.startswith("__"))
    if is_sentinel or (_DOTTED.fullmatch(text) and _DOTTED.fullmatch(str(actual))):
        # So do sentinels such as -1, and one object may be imported under several names.
        return None
    if word in ("none", "null") or isinstance(actual, dict):
        # Docs give None for what the code then falls back from, and a dictionary by its keys.
        return True if literal_value(text) == actual else None
    if isinstance(actual, bool):
        return _TRUTH[word] is actual if word in _TRUTH else None
    if re.fullmatch(r"0\d{1,20}", word):
        is_mode = isinstance(actual, int) and re.fullmatch("[0-7]+", word)
        return actual in (int(word), int(word, 8)) if is_mode else None
    if word in _SPELLED and not stated.literal:
        word = str(_SPELLED.index(word))
    number = re.fullmatch(rf"({_NUMBER})\s?([a-z%]*)", word)
    if number and (isinstance(actual, int | float) or re.fullmatch(_NUMBER, str(actual))):
        unit = number[2] or "".join(re.findall(r"^\s?([a-z%]+)", stated.after.lower()))
        scales = next((factors for form, factors in _UNITS.items() if re.fullmatch(form, unit)), ())
        given, real = (float(re.sub(r"[,_\s]", "", str(amount))) for amount in (number[1], actual))
        is_close = any(math.isclose(given * scale, real) for scale in (1, *scales))
        return is_close or (None if number[2] and not scales else False)
    literal = literal_value(text)
    if literal is not UNKNOWN and not (isinstance(actual, str) and not isinstance(literal, str)):
        if isinstance(actual, list | tuple | set | frozenset):
            items = literal if isinstance(literal, list | tuple | set) else [literal]
            if sorted(map(repr, items)) == sorted(map(repr, actual)):
                return True
            return False if items is literal and actual else None
        if isinstance(actual, str) and not actual.isprintable():
            return literal == actual or None
        if literal is not None or stated.literal or text == "None":
            return literal == actual or (None if actual in ("", 0, -1) else False)
    if not isinstance(actual, str) or not actual.strip() or isinstance(literal, list | tuple):
        return None
    if posixpath.normpath(word) == posixpath.normpath(actual.lower()):
        return True
    if (
        _letters(word) == _letters(actual) != ""
        or actual in re.split("[:/|]", word)
        or ("=" in actual and " " in actual)  # Text describes such a string, or names it.
        or not actual.isprintable()
    ):
        return None  # `utf8` may mean `utf-8`, and `\a` a bell.
    if word in _TRUTH and actual.lower() in _TRUTH:
        return _TRUTH[word] is _TRUTH[actual.lower()]
    if (
        re.search(r"[<${(\\]|^[A-Z]+(_[A-Z]+)+$|^--|\.\.\.|^[A-Z]\w+\.[A-Za-z]|\w\.[A-Z_]+$", text)
        or "%" in actual + text
    ):
        return None
    if stated.literal:
        return None if "`" in actual else False
    is_whole = re.match(r"\s*([.;)\]\t]|,\s|$)", stated.after)
    is_description = word in _NOTHING | _DESCRIPTIONS or (
        word.isalpha() and re.search("[/#]", actual)
    )
    return False if is_whole and not is_description and len(actual) > 1 else None


def _letters(text: str) -> str:
    return re.sub(r"[-_ ]|\.$", "", text.lower())


def literal_value(text: str) -> object:
    tree = parse(text)
    if not (tree and tree.body and isinstance(tree.body[0], ast.Expr)):
        return UNKNOWN
    try:
        value = ast.literal_eval(tree.body[0].value)
    except (ValueError, TypeError, RecursionError):
        return UNKNOWN
    return UNKNOWN if value is ... else value


def compare(
    findings: DocFindings, statement: Statement, values: Sequence[object], what: str
) -> None:
    """The subject may mean any of the values, so it differs only if they agree and it does not."""
    verdicts = {matches(statement.value, value) for value in values}
    is_certain = statement.certain and not is_conditional(statement.value)
    key = statement.value.key(statement.place)
    findings.compared[key] = True in verdicts or None
    if True in verdicts:
        findings.holds()
    elif verdicts == {False} and is_certain and len(set(map(repr, values))) == 1:
        findings.compared[key] = False
        actual = excerpt(values[0])
        code = "wrong-default" if what.startswith("The default") else "wrong-value"
        message = f"{what} is given as {statement.value.text[:80]}, but the code has {actual}."
        findings.differs(statement.place, code, message)
    else:
        findings.undecided()
