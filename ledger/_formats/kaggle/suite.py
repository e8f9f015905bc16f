"""Score the raw replies of a Kaggle run by a suite, as if the suite had been run here."""

import json
from collections.abc import Iterable
from typing import Any

import msgspec

from ledger._formats.kaggle.items import response_of
from ledger._formats.kaggle.runs import TaskRun, user_text
from ledger._formats.log import Raw, Sample, UnreadableError
from ledger._formats.suites.suite import Suite, earlier_versions, load_suite
from ledger._formats.suites.templates import fill
from ledger._formats.values import nested
from ledger._model.bodies import Notice, Prompt
from ledger._model.storable import storable
from ledger._scoring.calls import Call
from ledger._scoring.text import structure
from ledger._scoring.v1.parsers import without_reasoning
from ledger._store.redact import Redactor
from ledger._util.arguments import PathLike
from ledger._util.words import excerpt

_OTHER_PROMPT = Notice(
    "prompt-differs",
    "the recorded prompt does not hold the input of the suite's item with this id.",
    "unchecked",
)
_FROM_RESULT = Notice(
    "no-transcript", "no reply is in the transcript, so the `text` of the result was scored."
)
_OTHER_TEXT = Notice(
    "replies-differ", "the result's `text` is not the reply in the transcript, which was scored."
)
_SEVERAL = Notice(
    "several-replies", "the model replied more than once; its first conversation's last was scored."
)


def suite_sent(source: PathLike, runs: Iterable[Raw]) -> Suite:
    """For a shipped suite's name, the version whose prompt was sent, else version 1."""
    *later, first = map(load_suite, (source, *earlier_versions(source)))
    opening = next(filter(None, (raw.data.opening() for raw in runs)), ()) if later else ()
    sent = _spaced(" ".join(content.text for content in opening))
    for suite in later:
        if any(_holds(sent, fill(shape.system, suite.slots)) for shape in suite.shapes.values()):
            return suite
    return first


class SuiteItems:
    """Finds the suite's item for a subrun, by its id or else by its exact prompt."""

    def __init__(self, suite: Suite) -> None:
        self.suite = suite
        self.by_id = {item.id: item for item in suite.items}
        self._by_prompt: dict[str, str | None] = {}
        for item in suite.items:
            messages = suite.prompt(item, 1).messages
            sent = [message["content"] for message in messages if message["role"] == "user"]
            for text in {_spaced(part) for part in (*sent, item.input) if isinstance(part, str)}:
                self._by_prompt[text] = None if text in self._by_prompt else item.id

    def id_of(self, run: TaskRun) -> str | None:
        """None for a subrun that failed before it showed which item it was."""
        stated = run.stated_id
        if stated and stated not in self.by_id:
            raise UnreadableError(f"the suite {self.suite.name} has no item {excerpt(stated)}")
        found = stated or self._by_prompt.get(_spaced(user_text(run.opening()) or ""))
        if not found and not run.error and (run.exchanges() or run.members.get("text")):
            raise UnreadableError(
                f"its result has no item_id, and its prompt is no item of {self.suite.name}"
            )
        return found


def reply_sample(model: str, secrets: set[str], raw: Raw) -> Sample:
    run: TaskRun = raw.data[0]
    prompt: Prompt = raw.data[1]
    exchanges, notices = run.exchanges(), []
    response, copied = response_of(run, exchanges), run.members.get("text")
    if opening := run.opening():
        sent = [{"role": content.speaker, "content": content.text} for content in opening]
        prompt = msgspec.structs.replace(prompt, messages=storable(sent))
        whole = _spaced(" ".join(content.text for content in opening))
        texts = (part for part in nested(prompt.input) if isinstance(part, str))
        notices += [_OTHER_PROMPT] * any(not _holds(whole, text) for text in texts)
    if response.text is not None:
        # The model answered. That task code then failed on the reply is no failed call.
        response.error = None
        notices += [_SEVERAL] * (len(exchanges) > 1)
        if isinstance(copied, str) and _meaning(copied) != _meaning(response.text):
            notices.append(_OTHER_TEXT)
    elif isinstance(copied, str) and response.error is None:
        response.text = storable(copied)
        notices.append(_FROM_RESULT)
    elif response.error is None:
        response.error = "The run holds no reply to this item."
    redactor = Redactor(secrets)
    redactor.call(prompt, response)
    named = redactor.data(storable(run.model), "model")
    return Sample(named or model, Call(prompt, response), notices)


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _holds(prompt: str, text: str) -> bool:
    quoted = (json.dumps(text, ensure_ascii=escaped)[1:-1] for escaped in (False, True))
    return any(_spaced(form) in prompt for form in (text, *quoted))


def _meaning(reply: str) -> Any:
    """Task code may drop a reasoning block or a code fence, and write JSON out afresh."""
    text = without_reasoning(reply).strip().strip("`").removeprefix("json").strip()
    return structure(text) or text
