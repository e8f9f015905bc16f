"""Who decides in a researcher's own loop: our matcher, the researcher's judge, or stated grades."""

from collections.abc import Mapping
from typing import Any

import msgspec

from ledger._formats.rulebook import harness_rules
from ledger._formats.tables.grades import grade_of, meanings_of, scorer_by
from ledger._model.bodies import JudgePrompt, JudgeResponse, Rule, Scorer
from ledger._model.storable import storable
from ledger._scoring.calls import Evidence, deriver_for
from ledger._scoring.rulebook import NotRecomputableError
from ledger._scoring.stated_grades import grade_key
from ledger._scoring.text import as_text
from ledger._store.redact import Redactor
from ledger._util.errors import LedgerError, explained
from ledger._util.scalars import plain, scalar, text_or_none


class Grading:
    def __init__(self, own: Scorer, judge: str | None, grades: Mapping[Any, str] | None) -> None:
        """`own` holds the parser and the matcher."""
        if judge is not None and not (isinstance(judge, str) and judge.strip()):
            raise LedgerError("bad-option", "A judge is given as the name of its model.")
        if (judge, grades) != (None, None) and not (isinstance(grades, Mapping) and grades):
            message = 'Say what each grade means, as in grades={"C": "correct", "I": "wrong"}.'
            raise LedgerError("bad-option", message)
        with explained("bad-option", "The grades cannot be stored"):
            labels = {as_text(storable(key)).strip(): said for key, said in (grades or {}).items()}
        self._meanings = meanings_of(labels)
        self.judge: str | None = judge and Redactor().settings(storable(judge), "judge")
        self.scorer = scorer_by(self._meanings, in_place_of=own) if labels and not judge else own
        if judge:
            scale = {label: self._meanings[grade_key(label)] for label in labels}
            # To a judge rule, whatever is not on the scale is ungraded.
            scale = {label: meaning for label, meaning in scale.items() if meaning != "ungraded"}
            rule = Rule("grade", 2, {"grades": scale, "shapes": []})
            self.scorer = msgspec.structs.replace(own, judge=rule)
            with explained("bad-option", "The judge cannot be used", NotRecomputableError):
                deriver_for(self.scorer, harness_rules)

    def evidence(
        self, prompt: Any, reply: str | None, finish_reason: str | None, grade: Any
    ) -> dict[str, Evidence]:
        """From the judge's call or the stated grade. Raises ValueError if the run cannot use it."""
        prompt, grade = plain(prompt), scalar(grade)
        reply, finish_reason = plain(reply), text_or_none(finish_reason)
        judged = any(part is not None for part in (prompt, reply, finish_reason))
        if judged and not self.judge:
            raise ValueError("the run has no judge. Open it with judge=NAME and grades=")
        if grade is not None and self.judge:
            raise ValueError("the run's grades are read from judge_reply, and cannot be stated")
        if grade is not None and not self._meanings:
            raise ValueError("nothing says what its grade means. Open the run with grades=")
        name = self.scorer.name
        if not judged:
            stated = None if storable(grade) is None else grade_of(grade, self._meanings)
            return {name: Evidence(grades=[stated])} if stated else {}
        if prompt is None or not isinstance(reply, str):
            raise ValueError("give both judge_prompt and, as text, judge_reply")
        given = {"text": reply, "model": self.judge, "finish_reason": finish_reason}
        answered = msgspec.convert(storable(given), JudgeResponse)
        return {name: Evidence(JudgePrompt(name, storable(prompt)), answered)}


def redact_judge(evidence: Evidence, redactor: Redactor) -> None:
    if (asked := evidence.judge_prompt) and (answered := evidence.judge_response):
        asked.input = redactor.content(asked.input, "input")
        asked.redacted = redactor.take_places()
        answered.text = redactor.content(answered.text, "text")
        answered.redacted = redactor.take_places()
