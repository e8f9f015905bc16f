"""From a prompt, its response and any grades, to a parse result and a verdict."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any, Literal

import msgspec

from ledger._problems import excerpt
from ledger.chain._bodies import (
    Grade,
    JudgeResponse,
    Outcome,
    Parse,
    Prompt,
    Response,
    Rule,
    Scorer,
)
from ledger.chain._json import restored, storable
from ledger.scoring._judges import stated_confidence, stated_grade
from ledger.scoring._matchers import MATCHERS, as_text, structure
from ledger.scoring._parsers import PARSERS, Found, Reply, parse, without_reasoning
from ledger.scoring._patterns import NotRecomputableError, PatternTimeoutError
from ledger.scoring._text import is_answerable, is_blank, normalise
from ledger.scoring.inspect_ai import _scorers as inspect_scorers
from ledger.scoring.inspect_ai._eras import Era, Scored, UndecidedError
from ledger.scoring.inspect_ai._scorers import as_number, same_grade

_CUT_REASONS = frozenset(
    ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded")
)
_SOUNDS_LIKE_ABSTAINING = re.compile(
    r"(?:do not|don't|dont) know|(?:cannot|can't|can not|unable to) (?:be )?"
    r"(?:answer|determin|tell|say|provide|find|know)|(?:not|n't) (?:have )?(?:enough|sufficient)|"
    r"insufficient|unanswerable|not sure|no idea|^(?:unknown|n/a|idk)$|escalat"
)
_OPENS_OBJECT = re.compile(r'\{\s*["“][^"”\n]{0,80}["”]\s*:')
_GRADE_TEXT = re.compile(r"\bGRADE\s?:\s?[CPI]\b")


class Result(msgspec.Struct, frozen=True, gc=False):
    """What is kept of a verdict for counting. `notes` name what a reader should be told."""

    outcome: Outcome
    # The harness's value, and what the reply gave before any edit. None for our own rules.
    value: Any = None
    unedited: Any = None
    notes: tuple[str, ...] = ()


class Derived(msgspec.Struct, gc=False):
    parse: Parse
    result: Result
    # Where the log's own statement disagrees with the reply: a code and a description.
    fault: tuple[str, str] | None = None
    not_recomputable: str | None = None
    awaits_judge: bool = False


Deriver = Callable[[Prompt, Response, JudgeResponse | None, Sequence[Grade]], Derived]


class ParserArgs(msgspec.Struct, forbid_unknown_fields=True):
    abstentions: list[str] = []


class MatcherArgs(msgspec.Struct, forbid_unknown_fields=True):
    any_of: bool = False


class JudgeArgs(msgspec.Struct, forbid_unknown_fields=True):
    grades: dict[str, Literal["correct", "wrong", "abstained"]] = {}
    shapes: list[str] = []


class GradeArgs(msgspec.Struct, forbid_unknown_fields=True):
    meanings: dict[str, Literal["correct", "wrong", "abstained", "ungraded"]]


def is_cut(response: Response | JudgeResponse) -> bool:
    reason = response.finish_reason
    return reason is not None and reason.rpartition(".")[2].strip().lower() in _CUT_REASONS


def grade_key(value: Any) -> str:
    """A stated grade as it is looked up: `A` is `a` and `1.0` is `1`, but `B?` is not `B`."""
    text = as_text(value).strip().casefold()
    return normalise(text) if re.fullmatch(r"[-+]?[0-9]+(?:\.[0-9]+)?", text) else text


def deriver_for(scorer: Scorer) -> Deriver:
    """Raises NotRecomputableError if the scorer names a rule that is not known here."""
    default = _default_deriver(scorer)
    if not (scorer.shapes or scorer.judge) and scorer.errors == "left-out":
        return default
    if scorer.judge and (scorer.judge.name, scorer.judge.version) not in (
        ("grade", 1),
        ("confidence", 1),
    ):
        raise _unknown(scorer.judge)
    judging = _arguments(scorer.judge, JudgeArgs) if scorer.judge else None
    by_shape = {
        shape: _own_rules(scorer.name, own.parser, own.matcher)
        for shape, own in scorer.shapes.items()
    }

    def derive(
        prompt: Prompt, response: Response, judge: JudgeResponse | None, grades: Sequence[Grade]
    ) -> Derived:
        derived = by_shape.get(prompt.tags.get("shape", ""), default)(
            prompt, response, judge, grades
        )
        if scorer.judge and judging:
            _apply_judge(scorer.judge.name, judging, prompt, response, judge, derived)
        if derived.result.outcome == "error" and scorer.errors != "left-out":
            derived.result = Result(scorer.errors, notes=("errors-counted",))
        return derived

    return derive


def _apply_judge(
    role: str,
    args: JudgeArgs,
    prompt: Prompt,
    response: Response,
    judge: JudgeResponse | None,
    derived: Derived,
) -> None:
    """A judge sees only replies that gave an answer, and grades only those that can be right."""
    in_scope = not args.shapes or prompt.tags.get("shape") in args.shapes
    if not in_scope or derived.result.outcome not in ("correct", "wrong"):
        return
    said, reply = without_reasoning(judge.text or "") if judge else "", response.text or ""
    cut = judge is not None and is_cut(judge)
    if role == "confidence":
        derived.awaits_judge = judge is None
        derived.parse.judge_confidence = stated_confidence(said, reply, cut)
    elif is_answerable(prompt.expected):
        derived.awaits_judge = judge is None
        grade, planted = stated_grade(said, reply, args.grades, cut)
        derived.result = Result(
            args.grades[grade] if grade else "ungraded", notes=("grade-in-reply",) * planted
        )


def _default_deriver(scorer: Scorer) -> Deriver:
    matcher = (scorer.matcher.name, scorer.matcher.version)
    if scorer.parser:
        return _own_rules(scorer.name, scorer.parser, scorer.matcher)
    if matcher == ("grade", 1):
        return _stated_grades(scorer.name, _arguments(scorer.matcher, GradeArgs))
    if matcher in inspect_scorers.SCORERS:
        return _InspectRules(scorer.name, inspect_scorers.read_args(scorer.matcher))
    raise _unknown(scorer.matcher)


def _unknown(rule: Rule) -> NotRecomputableError:
    return NotRecomputableError(f"the rule {excerpt(rule.name)} version {rule.version} is unknown")


def _arguments(rule: Rule, kind: type[Any]) -> Any:
    try:
        return msgspec.convert(rule.args, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise NotRecomputableError(f"the arguments of {rule.name} are not known: {error}") from None


def _reply(response: Response, expected: Any = None) -> Reply:
    multiline = isinstance(expected, str) and "\n" in expected.strip()
    return Reply(without_reasoning(response.text or ""), is_cut(response), multiline)


def _says_nothing(found: Found, expected: Any) -> bool:
    """Only punctuation, or JSON without an answer where no object is expected: never a bluff."""
    if not isinstance(found.raw, str):
        return False
    if _OPENS_OBJECT.match(found.raw):
        return structure(found.raw.rstrip("`")) is None or structure(expected) is None
    return is_blank(found.value)


def _own_rules(name: str, parser_rule: Rule, matcher_rule: Rule) -> Deriver:
    parser = PARSERS.get((parser_rule.name, parser_rule.version))
    matcher = MATCHERS.get((matcher_rule.name, matcher_rule.version))
    if not parser or not matcher:
        raise _unknown(matcher_rule if parser else parser_rule)
    abstentions = frozenset(map(normalise, _arguments(parser_rule, ParserArgs).abstentions))

    any_of = _arguments(matcher_rule, MatcherArgs).any_of

    def outcome_of(found: Found, expected: Any) -> Outcome:
        if found.status in ("unparsed", "truncated"):
            return found.status
        alternatives = expected if any_of and isinstance(expected, list) else (expected,)
        if is_answerable(expected) and any(matcher(found, one) for one in alternatives):
            return "correct"
        if found.status == "abstained":
            return "abstained"
        return "unparsed" if _says_nothing(found, expected) else "wrong"

    def derive(
        prompt: Prompt, response: Response, judge: JudgeResponse | None, _: Sequence[Grade]
    ) -> Derived:
        if response.error is not None:
            return Derived(Parse(name, "error"), Result("error"))
        found = parse(parser, _reply(response, prompt.expected), abstentions)
        outcome = outcome_of(found, prompt.expected)
        notes: tuple[str, ...] = ("conflicting-answers",) if found.conflicting else ()
        if outcome == "wrong" and _SOUNDS_LIKE_ABSTAINING.search(as_text(found.value), 0, 120):
            notes += ("undeclared-abstentions",)
        parsed = Parse(name, found.status, found.span, found.value, found.confidence)
        return Derived(parsed, Result(outcome, notes=notes))

    return derive


def _stated_grades(name: str, args: GradeArgs) -> Deriver:
    meanings = {grade_key(value): meaning for value, meaning in args.meanings.items()}

    def derive(
        prompt: Prompt, response: Response, _: JudgeResponse | None, grades: Sequence[Grade]
    ) -> Derived:
        if response.error is not None:
            return Derived(Parse(name, "error"), Result("error"))
        outcome: Outcome = "ungraded"
        if grades:
            outcome = meanings.get(grade_key(grades[-1].value), "ungraded")
        if outcome == "correct" and not is_answerable(prompt.expected):
            outcome = "abstained"
        notes = ("stored-grades", "edited-scores") if len(grades) > 1 else ("stored-grades",)
        return Derived(Parse(name, "not-parsed"), Result(outcome, notes=notes))

    return derive


class _InspectRules:
    def __init__(self, name: str, args: inspect_scorers.Args) -> None:
        self._name = name
        self._score = inspect_scorers.scorer_for(args)
        self._judged = isinstance(args, inspect_scorers.Graded)
        self._custom = type(args) is inspect_scorers.Args
        self._tentative = isinstance(args, inspect_scorers.Choice) and (
            args.tentative or Era.EARLY in args.possible_eras()
        )
        # What other releases store as the answer is known less exactly than their verdicts.
        self._knows_answers = self._judged or args.possible_eras() == (Era.NEWER,)

    def __call__(
        self,
        prompt: Prompt,
        response: Response,
        judge: JudgeResponse | None,
        grades: Sequence[Grade],
    ) -> Derived:
        if response.error is not None and not grades:
            return Derived(Parse(self._name, "error"), Result("error"))
        stored = [math.nan if one.value is None else restored(one.value) for one in grades]
        notes = []
        parsed, why_not = Parse(self._name, "not-parsed"), None
        scored: Scored | None = None
        try:
            scored = self._score(response.text or "", prompt, judge.text if judge else None)
        except UndecidedError:
            pass
        except NotRecomputableError as error:
            why_not = str(error)
            if isinstance(error, PatternTimeoutError):
                parsed = Parse(self._name, "timed-out")
        if scored and self._tentative and stored and not same_grade(scored.value, stored[0]):
            scored = None
        if scored:
            status: Literal["answer", "unparsed"] = "answer" if scored.readable else "unparsed"
            # The answer is often the whole reply, which the response already holds.
            whole = scored.answer == response.text and response.text is not None
            span = (0, len(response.text or "")) if whole else None
            parsed = Parse(self._name, status, span, None if whole else scored.answer)
            notes += [] if stored else ["unscored-samples"]
        elif stored:
            notes += ["stored-grades"] if self._custom else ["stored-grades", "undecided"]
        unedited = scored.value if scored else stored[0] if stored else None
        value = stored[-1] if len(stored) > 1 else unedited
        if len(stored) > 1 or (grades and grades[0].origin == "edited"):
            value = stored[-1]
            notes += ["stored-grades", "edited-scores"]
        notes += self._remarks(response, value, scored, grades)
        outcome = self._outcome(prompt, response, value, scored)
        result = Result(outcome, storable(value), storable(unedited), tuple(dict.fromkeys(notes)))
        original = grades and grades[0].origin != "edited"
        fault = self._fault(response, scored, stored[0]) if scored and original else None
        return Derived(parsed, result, fault, why_not)

    def _fault(self, response: Response, scored: Scored, stored: Any) -> tuple[str, str] | None:
        if not same_grade(scored.value, stored):
            source = "the judge's reply" if self._judged else "the reply"
            values = f"{excerpt(stored)}, but {source} gives {excerpt(scored.value)}"
            return "grade-mismatch", f"the log's grade is {values}"
        stated = response.stated_answers.get(self._name)
        if self._knows_answers and stated is not None and stated != scored.answer:
            values = f"{excerpt(stated)}, but the reply gives {excerpt(scored.answer)}"
            return "answer-mismatch", f"the log's extracted answer is {values}"
        return None

    def _remarks(
        self, response: Response, value: Any, scored: Scored | None, grades: Sequence[Grade]
    ) -> list[str]:
        unreadable = scored is not None and not scored.readable
        remarks = {
            "unreadable-replies": unreadable and not self._judged,
            "defaulted-grades": value == value
            and ((unreadable and self._judged) or any(one.origin == "defaulted" for one in grades)),
            "unreadable-values": isinstance(value, str) and as_number(value) is None,
            "grade-in-reply": self._judged and _GRADE_TEXT.search(response.text or ""),
        }
        return [note for note, applies in remarks.items() if applies]

    def _outcome(
        self, prompt: Prompt, response: Response, value: Any, scored: Scored | None
    ) -> Outcome:
        if response.error is not None:
            return "error"
        unreadable = scored is not None and not scored.readable and same_grade(value, scored.value)
        if value is None or value != value or (unreadable and self._judged):
            return "ungraded"
        number = as_number(value)
        if number not in (0.0, 1.0):
            return "ungraded" if isinstance(value, str) and number is None else "scored"
        if number:
            return "correct" if is_answerable(prompt.expected) else "abstained"
        status = parse(PARSERS["auto", 1], _reply(response), frozenset()).status
        if status == "answer":
            return "unparsed" if unreadable else "wrong"
        return status
