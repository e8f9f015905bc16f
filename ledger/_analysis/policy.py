"""An escalation policy: when a model's answer goes out, and when it goes to a person instead."""

import json
import math
from collections.abc import Mapping
from typing import Any, Literal, Self

import msgspec

from ledger._analysis.hand_off import HandOff
from ledger._model.bodies import Response, Rule
from ledger._scoring.rulebook import NotRecomputableError, PatternTimeoutError
from ledger._scoring.text import is_blank, normalise
from ledger._scoring.v1.parsers import PARSERS, Reply, parse, without_reasoning
from ledger._scoring.v2.parsers import parser_for
from ledger._scoring.v2.reasoning import is_broken_off
from ledger._scoring.verdicts import ParsedAnswer, is_cut
from ledger._util.arguments import several
from ledger._util.errors import LedgerError, explained
from ledger._util.scalars import plain, scalar
from ledger._util.settings_files import parse_toml
from ledger._util.words import excerpt

DEFAULT_TIER = "default"
_NO_ANSWER = {
    "abstained": "the model said that it cannot answer",
    "unparsed": "no answer could be read from the model's reply",
    "truncated": "the model's reply was cut off",
    "broken-off": "the server broke the model's reply off",
}


class Answer(msgspec.Struct, frozen=True):
    value: Any
    confidence: float | None


class Policy(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """An answer goes out only if no rule applies and its confidence meets its tier's threshold."""

    signal: Literal["stated", "tokens", "judge"] = "stated"
    # The tag whose values name the risk tiers. Other items are in the tier "default".
    tier_tag: str | None = None
    # How `decide` reads a reply. Fitting takes these four from the run.
    parser: str = "auto"
    # Not the latest by default: a stored policy must go on letting out the same answers.
    parser_version: int = 1
    abstain: list[str] = []
    pattern: str | None = None
    handled_by: str = "a person"
    # When the end user will hear back, such as "one working day".
    within: str | None = None
    # From a tag to the values on which to escalate whatever the model says.
    always_escalate: dict[str, list[str] | str] = {}
    # From 0, which needs no confidence at all, to 1; inf never answers.
    thresholds: dict[str, float] = {}

    def __post_init__(self) -> None:
        if self.parser_version != 1:
            try:
                parser_for(self._parser_rule())
            except NotRecomputableError as error:
                raise ValueError(f"its parser cannot be used: {error}") from None
        elif self.pattern is not None or self.parser == "pattern":
            raise ValueError("a pattern needs parser_version = 2")
        elif (self.parser, 1) not in PARSERS:
            raise ValueError(f"there is no parser {excerpt(self.parser)}")
        for tier, threshold in self.thresholds.items():
            if not (0 <= threshold <= 1 or threshold == math.inf):
                raise ValueError(f"the threshold of {tier} must be from 0 to 1, or inf")
        if self.tier_tag is None and self.thresholds.keys() - {DEFAULT_TIER}:
            raise ValueError(f"without tier_tag, the only threshold is {DEFAULT_TIER}")

    @classmethod
    def from_toml(cls, text: str) -> Self:
        """From the file's text, not its name."""
        if not isinstance(text, str):
            raise LedgerError("bad-policy", "Give the policy's text, as from `path.read_text()`.")
        with explained(
            "bad-policy", "The policy cannot be read", msgspec.ValidationError, RecursionError
        ):
            return msgspec.convert(parse_toml(text.removeprefix("\ufeff")), cls)

    def to_toml(self) -> str:
        def quoted(value: Any) -> str:
            return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

        reading = ("parser", "parser_version", "abstain", "pattern")
        names = ("signal", "tier_tag", *reading, "handled_by", "within")
        settings = {name: getattr(self, name) for name in names}
        if self.parser_version == 1:
            del settings["parser_version"]  # so that the first release can read it too
        lines = [f"{name} = {quoted(value)}" for name, value in settings.items() if value]
        lines += ["", "[always_escalate]"]
        lines += [
            f"{quoted(tag)} = {quoted(values)}" for tag, values in self.always_escalate.items()
        ]
        lines += ["", "[thresholds]"]
        lines += [f"{quoted(tier)} = {float(value)!r}" for tier, value in self.thresholds.items()]
        return "\n".join(lines) + "\n"

    def decide(
        self,
        query: Any,
        reply: str | None,
        *,
        confidence: float | None = None,
        tags: Mapping[str, str] | None = None,
        context: Any = None,
        finish_reason: str | None = None,
    ) -> Answer | HandOff:
        """The answer in the model's `reply`, or the hand-off to make instead.

        `confidence` is the policy's signal; a stated one is also read from a JSON reply.
        """
        confidence, reply = scalar(confidence), plain(reply)
        tags = {tag: scalar(value) for tag, value in (tags or {}).items()}
        for tag, value in tags.items():
            # As text, a list would match no rule, and its answer would go out.
            if not isinstance(value, str | int | float):
                message = f"The tag {excerpt(tag)} must have one value, not {excerpt(value)}."
                raise LedgerError("bad-option", message)
        response = Response(reply, finish_reason=finish_reason)
        found = self._read(response)
        status = (
            "broken-off" if self.parser_version > 1 and is_broken_off(response) else found.status
        )
        if confidence is None and self.signal == "stated":
            confidence = found.confidence
        if reason := self._reason(status, confidence, tags):
            return self._hand_off(query, reply if status != "abstained" else None, context, reason)
        return Answer(found.raw, confidence)

    def _parser_rule(self) -> Rule:
        name = "pattern" if self.parser == "auto" and self.pattern is not None else self.parser
        arguments = {"abstentions": list(self.abstain), "pattern": self.pattern}
        return Rule(name, self.parser_version, {k: v for k, v in arguments.items() if v})

    def _read(self, response: Response) -> ParsedAnswer:
        if self.parser_version == 1:
            reply = Reply(without_reasoning(response.text or ""), is_cut(response), multiline=False)
            return parse(PARSERS[self.parser, 1], reply, frozenset(map(normalise, self.abstain)))
        try:
            found = parser_for(self._parser_rule())(response)
        except PatternTimeoutError:
            return ParsedAnswer("unparsed")
        # A run counts mere punctuation as unparsed.
        is_empty = found.status == "answer" and isinstance(found.raw, str) and is_blank(found.value)
        return ParsedAnswer("unparsed") if is_empty else found

    def _tier(self, tags: Mapping[str, str]) -> str:
        given = {_folded(tag): value for tag, value in tags.items()}
        return _folded(given.get(_folded(self.tier_tag or ""), DEFAULT_TIER))

    def _rule(self, tags: Mapping[str, str]) -> str | None:
        given = {(_folded(tag), _folded(value)) for tag, value in tags.items()}
        for tag, values in self.always_escalate.items():
            for value in several(values):
                if (_folded(tag), _folded(value)) in given:
                    return f"{tag}={value} always goes to {self.handled_by}"
        return None

    def _reason(self, status: str, confidence: float | None, tags: Mapping[str, str]) -> str | None:
        """Why to escalate, if at all. Whatever is unknown is a reason."""
        if reason := self._rule(tags) or _NO_ANSWER.get(status):
            return reason
        tier = self._tier(tags)
        threshold = {_folded(name): value for name, value in self.thresholds.items()}.get(tier)
        if threshold is None or threshold == math.inf:
            return f"the policy lets no answer out in the tier {excerpt(tier)}"
        if threshold == 0:
            return None
        if confidence is None or not 0 <= confidence <= 1:
            return "the answer has no usable confidence"
        if confidence < threshold:
            needed = f"the {threshold:.6g} of the tier {excerpt(tier)}"
            return f"the confidence {confidence:.6g} is below {needed}"
        return None

    def _hand_off(self, query: Any, work: str | None, context: Any, reason: str) -> HandOff:
        when = f" within {self.within}" if self.within else ""
        message = f"I can't answer this reliably, so I have passed it to {self.handled_by}."
        return HandOff(
            query=query,
            context=context,
            reason=reason,
            partial_work=work if work and work.strip() else None,
            message=f"{message} You will hear back{when}.",
        )


def reading_by(parser: Rule) -> dict[str, Any]:
    """The members of a policy that reads replies as `parser` does."""
    return {
        "parser": parser.name,
        "parser_version": parser.version,
        "abstain": parser.args.get("abstentions", []),
        "pattern": parser.args.get("pattern"),
    }


def _folded(text: object) -> str:
    return str(text).strip().casefold()
