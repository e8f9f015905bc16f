"""One row of a table as an attempt."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from ledger._formats.json_stream import json_object
from ledger._formats.log import SAMPLE_ERRORS, Raw, Sample
from ledger._formats.tables import accepted, cells
from ledger._formats.tables.changed import change_of, has_gained_a_point
from ledger._formats.tables.columns import MAIN, Columns, Layout
from ledger._formats.tables.files import Header
from ledger._formats.tables.grades import GRADE_SCORER, grade_of
from ledger._formats.tables.nesting import ABSENT, asked_in, dig, reply_in
from ledger._formats.tables.printed import held
from ledger._model.bodies import Grade, Notice, Prompt, Response
from ledger._model.entries import MAX_BODY_BYTES
from ledger._model.storable import storable
from ledger._model.values import encode
from ledger._scoring.calls import Call, Evidence
from ledger._scoring.text import is_answerable
from ledger._store.drafts import too_large
from ledger._store.redact import Redactor
from ledger._util.words import excerpt

UNKNOWN_MODEL = "unknown"
_UNUSED_GRADES = Notice(
    "unused-grades",
    "The grade column was not used, since nothing says what its values mean. Declare them, as in "
    "--grade A=correct --grade B=wrong, or leave it out with --column grade=",
)
_GAINED_A_POINT = Notice(
    "odd-cell",
    "In expected, a whole number is written as 4.0, as pandas may do, and --matcher exact tells "
    "that from 4. Save the column as text.",
)
_UNUSED_INDEX = Notice(
    "absent-column",
    "The rows have labels, such as a data frame's index, that were saved without a name and not "
    "used. If they are ids, add --column id=index; if they name models, save the table after "
    "reset_index(); if neither, --column id= says so.",
)
_UNREAD_ACCEPTED = Notice(
    "unread-accepted",
    f"The accepted cell was not used, since it is not {accepted.LIST_FORM}. If such a cell holds "
    "one answer, add --column accepted=accepted; if the column means something else, --column "
    "accepted=",
)


@lru_cache(maxsize=1024)
def public(label: str) -> str:
    """A model or tag may be an address with a credential in it."""
    return str(Redactor().data(label, ""))


@dataclass
class RowReader:
    _columns: Columns
    _first: Layout
    _header: Header | None
    _meanings: dict[str, str]
    _model: str | None
    _refusal: str | None
    _was_one_row: bool
    _is_exact: bool
    _layouts: dict[tuple[str, ...], Layout] = field(default_factory=dict)

    def confidences(self, raw: Raw) -> dict[str, Any]:
        """A row's cells in those columns. What is wrong with the row is said when it is read."""
        if isinstance(raw.data, str) and not self._columns.may_name_confidence(raw.data):
            return {}
        with suppress(*SAMPLE_ERRORS):
            layout, values, _ = self._cells(raw.data)
            named = layout.fields
            return {name: values[named[name]] for name in cells.CONFIDENCES if name in named}
        return {}

    def __call__(self, raw: Raw) -> Sample:
        try:
            return self._sample(raw)
        except ValueError as error:
            if not self._was_one_row:
                raise
            number, _, row = raw.data
            named = (
                value for name, value in row.items() if self._columns.meaning_of(name) == "model"
            )
            model = public(str(next(named, "")).strip()) or self._model or UNKNOWN_MODEL
            call = Call(Prompt(f"row {number}", 1, "", ""), Response(""))
            return Sample(model, call, found=self._first.asked_for, refusal=str(error))

    def _sample(self, raw: Raw) -> Sample:
        number, percent, data = raw.data
        layout, values, found = self._cells(data)
        if raw.size > MAX_BODY_BYTES // 4:
            # Before the slow walk through all that it holds.
            size = max(len(encode(value)) for value in values)
            if size > MAX_BODY_BYTES:
                raise too_large("record", size)
        row = {name: values[position] for name, position in layout.fields.items()}
        notices: list[Notice] = []
        self._require_unaltered(row, [values[at] for at in layout.tags.values()], notices)
        refusal = self._refusal
        if lost := layout.asked_for - found:
            self._explain_lost(lost, row, notices)
        response = self._response(row, percent)
        prompt = self._prompt(number, row, layout, values, notices)
        prompt.input = asked_in(prompt.input, response.text)
        try:
            _add_accepted(prompt, row, layout, notices)
        except ValueError as error:
            refusal = refusal or f"{error}. To leave the column out, add --column accepted="
        if not self._meanings:
            notices += _oddities(row)
            _accept_as_printed(prompt)
            if self._is_exact and has_gained_a_point(row["expected"], response.text):
                notices.append(_GAINED_A_POINT)
        if response.error and (response.text or "").strip():
            message = "The row has both a response and an error, and counts as an error."
            notices.append(Notice("error-with-response", message))
        evidence = {}
        if self._meanings and (grade := self._grade(row.get("grade"))):
            evidence[GRADE_SCORER] = Evidence(grades=[grade])
        elif not self._meanings and "grade" in row and not cells.is_unstated(row["grade"]):
            prompt.extra["grade"] = storable(row["grade"])
            notices.append(_UNUSED_GRADES)
        Redactor().call(prompt, response)
        model = public(cells.label(row["model"], "model")) if "model" in row else ""
        if not (model or self._model) and ("model" in row or "model" in self._first.fields):
            raise ValueError("it names no model. Fill the cell, or give --model for such rows")
        if model and "model" not in self._first.fields and not self._model:
            raise ValueError("it names a model, but the first row does not")
        numeric_id = type(row.get("id")) in (int, float)
        call = Call(prompt, response, evidence)
        model = model or self._model or UNKNOWN_MODEL
        return Sample(model, call, notices, numeric_id, found, refusal)

    def _cells(self, data: Any) -> tuple[Layout, list[Any], frozenset[str]]:
        """With the nested values after the row's own, and which of the names asked for it has."""
        layout, values = (self._first, data) if self._header else self._members(json_object(data))
        found = layout.asked_for
        for name, position, steps in layout.nested:
            value = dig(values[position], steps)
            found -= {name} if value is ABSENT else set()
            values = [*values, None if value is ABSENT else value]
        return layout, values, found

    def _members(self, row: dict[str, Any]) -> tuple[Layout, list[Any]]:
        if (layout := self._layouts.get(names := tuple(row))) is None:
            layout = self._columns.layout(names)
            if not self._meanings:
                self._columns.require_main(names, None)
            if ("id" in layout.fields) != ("id" in self._first.fields):
                raise ValueError("some rows have an id and others have none")
            if len(self._layouts) < 1000:
                self._layouts[names] = layout
        return layout, list(row.values())

    def _explain_lost(
        self, lost: frozenset[str], row: dict[str, Any], notices: list[Notice]
    ) -> None:
        if self._meanings:
            return
        if (path := self._columns.source_of("expected")) in lost:
            raise ValueError(f"it has no expected answer at {excerpt(path)}")
        path = self._columns.source_of("response")
        if path in lost and not cells.error(row.get("error")):
            message = f"There is nothing at {excerpt(path)}, so the response counts as empty."
            notices.append(Notice("odd-cell", message))

    def _require_unaltered(
        self, row: dict[str, Any], tags: list[Any], notices: list[Notice]
    ) -> None:
        exact = () if self._meanings else ("response", "expected", "accepted")
        for column, cell in (*row.items(), *(("a tag", tag) for tag in tags)):
            if isinstance(cell, cells.Altered):
                if cell.everywhere or (column in exact and not cell.is_plausible):
                    raise ValueError(f"in {column}, {excerpt(str(cell))} {cell.cause}")
                if column in exact:
                    notices.append(Notice("odd-cell", f"A cell of {column} {cell.cause}."))

    def _prompt(
        self,
        number: int,
        row: dict[str, Any],
        layout: Layout,
        values: Sequence[Any],
        notices: list[Notice],
    ) -> Prompt:
        item = cells.label(row["id"], "id") if "id" in row else str(number)
        if not item:
            raise ValueError("its id is empty")
        asked, expected = (
            "" if cells.is_gap(cell := row.get(name)) else cell for name in ("prompt", "expected")
        )
        if not (cells.text(expected) or "").strip() and not self._meanings:
            raise ValueError("it has no expected answer. Write ESCALATE if it cannot be answered")
        repeat = cells.whole_number(row["repeat"], "repeat") if "repeat" in row else None
        tags = {name: cells.label(values[at], name) for name, at in layout.tags.items()}
        extra = {
            name: storable(values[at])
            for name, at in layout.extra.items()
            if not (
                cells.is_gap(values[at]) or (name in layout.indexes and str(values[at]).isdigit())
            )
        }
        if (
            not layout.indexes.isdisjoint(extra)
            and "id" not in row
            and self._columns.unnamed(["id"])
        ):
            notices.append(_UNUSED_INDEX)
        stated = "answerable" in extra and str(extra["answerable"]).strip().lower()
        if stated and cells.BOOLEANS.get(stated) is (not is_answerable(expected)):
            message = (
                "The answerable column disagrees with expected; only ESCALATE marks an item so."
            )
            notices.append(Notice("answerable-ignored", message))
        return Prompt(
            item,
            1 if repeat is None else repeat,
            storable(asked),
            storable(expected),
            tags={name: public(value) for name, value in tags.items() if value},
            extra=extra,
        )

    def _response(self, row: dict[str, Any], percent: frozenset[str]) -> Response:
        response = Response(cells.reply(reply_in(row.get("response"))))
        if "response" in row and response.text is None:
            response.text = ""
        if "error" in row:
            response.error = cells.error(row["error"])
            if response.error is None and "response" not in row and not self._meanings:
                raise ValueError("it has neither a response nor an error")
        if "finish_reason" in row:
            response.finish_reason = cells.label(row["finish_reason"], "finish_reason") or None
            if response.error is None and (response.finish_reason or "").lower() == "error":
                response.error = "the finish reason is error"
        for column, read in cells.NUMBERS.items():
            if column in row:
                setattr(response, column, read(row[column], column))
        for column in cells.CONFIDENCES:
            if column in row:
                try:
                    stated = cells.confidence(row[column], column, percent=column in percent)
                except ValueError as error:
                    advice = f"To leave the column out, add --column {column}="
                    raise ValueError(f"{error}. {advice}") from None
                setattr(response, column, stated)
        return response

    def _grade(self, value: Any) -> Grade | None:
        try:
            return grade_of(value, self._meanings)
        except ValueError as error:
            advice = "Add --grade VALUE=correct, wrong, abstained or ungraded"
            raise ValueError(f"{error}. {advice}") from None


def _may_be_a_batch(row: dict[str, Any]) -> bool:
    if isinstance(row["expected"], str):
        return False
    main = [row[name] for name in MAIN if name in row]
    if not all(isinstance(cell, list | dict) for cell in main):
        return False
    is_counted = all(key.isdigit() for cell in main if isinstance(cell, dict) for key in cell)
    return is_counted and len(set(map(len, main))) == 1 and len(main) > 1 and len(main[0]) > 1


def _oddities(row: dict[str, Any]) -> Iterator[Notice]:
    response, expected = row.get("response"), row["expected"]
    if isinstance(response, str) and (cause := cells.oddity(response)):
        yield Notice("odd-cell", f"In response, {cause}.")
    if _may_be_a_batch(row):
        cause = "several values are matched whole, as one row. If they are a batch, give each a row"
    elif cells.is_printed_by_python(expected):
        cause = (
            "text such as ['a', 'b'] is a list or object as Python prints it. It is matched whole, "
            "not as alternatives, which go in a column named accepted"
        )
    else:
        cause = change_of(expected, response) or cells.oddity(expected)
    if cause:
        yield Notice("odd-cell", f"In expected, {cause}.")


def _accept_as_printed(prompt: Prompt) -> None:
    """The text may be the answer, as to what a program prints; so may the value that it spells."""
    if cells.is_printed_by_python(prompt.expected) and (value := held(prompt.expected)):
        if is_answerable(value):
            prompt.accepted = [*prompt.accepted, storable(value)]
        else:
            prompt.expected = value


def _add_accepted(
    prompt: Prompt, row: dict[str, Any], layout: Layout, notices: list[Notice]
) -> None:
    answers = accepted.stated(row["accepted"]) if "accepted" in row else []
    for name in layout.maybe_accepted:
        if (members := accepted.listed(prompt.extra.get(name))) is not None:
            answers += members
            del prompt.extra[name]
        elif accepted.may_be_an_answer(prompt.extra.get(name)):
            notices.append(_UNREAD_ACCEPTED)
    if answers:
        prompt.accepted = accepted.beside(prompt.expected, answers)
