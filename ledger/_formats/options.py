"""What a user says about a log that the log cannot say itself."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """How to read logs. An option that applies to none of them is refused."""

    # Columns, or keys of a sample's metadata, to slice by beside `shape`.
    tags: Sequence[str] = ()
    # From our name for a column to the table's. An empty name turns the column off.
    columns: Mapping[str, str] = field(default_factory=dict)
    # From each value of the grade column to correct, wrong, abstained or ungraded.
    grades: Mapping[str, str] = field(default_factory=dict)
    # Phrases that count as abstaining, beside ESCALATE.
    abstain: Sequence[str] = ()
    # From a metric to its published value as written, such as "25.8%", to compare with.
    reported: Mapping[str, str] = field(default_factory=dict)
    parser: str = "auto"
    matcher: str = "normalised"
    # A regular expression that finds the answer. It makes the parser "auto" the pattern parser.
    pattern: str | None = None
    # How far a number may be from the expected one, such as 0.01 or "1%".
    tolerance: str | float | None = None
    # For rows that name no model.
    model: str | None = None
    # By default, the file's name.
    task: str | None = None
    # For Kaggle Benchmarks: how task code made the headline, such as "mean(score) * 100".
    formula: str | None = None
    # For Kaggle Benchmarks: the only pass over the items that the headline counts, from 1.
    scored_pass: int | None = None
    # For Kaggle Benchmarks: the suite by which to score raw replies.
    suite: str | os.PathLike[str] | None = None
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if self.grades or self.reported or self.tolerance is not None or self.scored_pass:
            from ledger._util.scalars import figure, scalar, whole

            vars(self).update(
                grades={scalar(grade): said for grade, said in (self.grades or {}).items()},
                reported={name: figure(said) for name, said in (self.reported or {}).items()},
                tolerance=figure(self.tolerance),
                scored_pass=whole(self.scored_pass),
            )


def given_in(options: ImportOptions) -> dict[str, Any]:
    """Those that are neither empty nor the default."""
    defaults = vars(ImportOptions())
    return {
        name: value for name, value in vars(options).items() if value and value != defaults[name]
    }


def with_fewer_names(options: ImportOptions) -> Iterator[ImportOptions]:
    """Without one, two or all of the options that name something in a log."""
    names = [name for name in ("tags", "grades", "columns") if name in given_in(options)]
    for number in range(len(names)):
        for dropped in combinations(names, number + 1):
            yield replace(options, **{name: vars(ImportOptions())[name] for name in dropped})
