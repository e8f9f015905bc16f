"""Hold a run's attempts to its plan: the first successful response counts, and no other."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from ledger._problems import Problem, Severity, count, excerpt
from ledger.chain._bodies import Group, Plan, Run
from ledger.scoring._calls import Attempt, name_attempt

_MAX_LISTED = 1000


class Findings:
    """Problems in the order found, with no more than a readable number of each kind."""

    def __init__(self) -> None:
        self._listed: list[Problem] = []
        self._counts: Counter[tuple[str, Severity]] = Counter()

    def has_room(self, code: str) -> bool:
        return self._counts[code, "error"] < _MAX_LISTED

    def add(self, problem: Problem) -> None:
        self._counts[problem.code, problem.severity] += 1
        if self._counts[problem.code, problem.severity] <= _MAX_LISTED:
            self._listed.append(problem)

    def problems(self) -> list[Problem]:
        return self._listed + [
            Problem(code, severity, f"{number - _MAX_LISTED:,} more of this kind, not listed.")
            for (code, severity), number in self._counts.items()
            if number > _MAX_LISTED
        ]


class PlannedItem(NamedTuple):
    id: str
    group: Group
    # In order of repeat. Planned repeats that are not here are missing.
    attempts: list[Attempt]


class Tally:
    """One run, as its records arrive. `seq` is None for a log that is not in a ledger."""

    def __init__(self, label: str, seq: int | None, run: Run, findings: Findings) -> None:
        self.label, self.seq, self.run, self.findings = label, seq, run, findings
        self.planned = self.calls = self.unanswered_calls = 0
        self.input_tokens: int | None = None
        self.output_tokens: int | None = None
        self.served_by: Counter[str] = Counter()
        self._plan: dict[str, tuple[Group, frozenset[int]]] = {}
        self._attempts: dict[int, dict[str, Attempt]] = {}
        self._shared: dict[Any, Any] = {}

    def report(
        self,
        code: str,
        severity: Severity,
        message: str,
        record: int | None = None,
        advice: str | None = None,
    ) -> None:
        """`record` defaults to the run's own, and is dropped where there is no ledger."""
        record = None if self.seq is None else self.seq if record is None else record
        self.findings.add(Problem(code, severity, message, record, advice=advice, run=self.label))

    def add_plan(self, plan: Plan, seq: int | None) -> None:
        for group in plan.groups:
            items, group.items = group.items, []
            entry = (group, frozenset(group.repeats))
            if len(entry[1]) < len(group.repeats):
                self.report("bad-plan", "error", "The plan names one repeat twice.", seq)
            for item in items:
                if item in self._plan:
                    self.report("bad-plan", "error", f"Item {excerpt(item)} is planned twice.", seq)
                self._plan[item] = entry
            self.planned += len(items) * len(group.repeats)
        if self.planned > self.run.planned:
            message = f"The plan has grown past the {count(self.run.planned, 'attempt')} declared."
            self.report("bad-plan", "error", message, seq)

    def add_attempt(self, attempt: Attempt) -> None:
        self.calls += 1
        if attempt.input_tokens is not None:
            self.input_tokens = (self.input_tokens or 0) + attempt.input_tokens
        if attempt.output_tokens is not None:
            self.output_tokens = (self.output_tokens or 0) + attempt.output_tokens
        if attempt.served_by:
            self.served_by[attempt.served_by] += 1
        group, repeats = self._plan.get(attempt.item, (None, frozenset()))
        if group is None or attempt.repeat not in repeats:
            return self._refuse(attempt, "unplanned-attempt", "is not in the run's plan")
        if self.planned < self.run.planned:
            return self._refuse(attempt, "bad-plan", "was made before the plan was complete")
        if attempt.tags != group.tags or group.answerable != attempt.answerable:
            return self._refuse(attempt, "plan-mismatch", "differs from the plan in tags or kind")
        attempts = self._attempts.setdefault(attempt.repeat, {})
        if (earlier := attempts.get(attempt.item)) and not earlier.failed:
            cause = (
                f"has a second response, and only the first, record {earlier.response}, may count"
            )
            return self._refuse(attempt, "second-response", cause)
        if earlier and earlier.question != attempt.question:
            cause = f"was retried with another prompt or answer than in record {earlier.first}"
            return self._refuse(attempt, "plan-mismatch", cause)
        attempts[attempt.item] = self._compacted(attempt, group)
        return None

    def _refuse(self, attempt: Attempt, code: str, cause: str) -> None:
        message = f"{name_attempt(attempt.item, attempt.repeat)} {cause}."
        self.report(code, "error", message, attempt.response)

    def _compacted(self, attempt: Attempt, group: Group) -> Attempt:
        attempt.tags = group.tags
        attempt.served_by = self._shared.setdefault(attempt.served_by, attempt.served_by)
        if all(result.value is None or type(result.value) is str for result in attempt.results):
            try:
                attempt.results = self._shared.setdefault(attempt.results, attempt.results)
            except TypeError:
                return attempt
        return attempt

    def items(self) -> Iterator[PlannedItem]:
        if len(self._attempts) == 1:
            (only,) = self._attempts.values()
            for item, (group, _) in self._plan.items():
                yield PlannedItem(item, group, [only[item]] if item in only else [])
            return
        by_item: dict[str, list[Attempt]] = {}
        for repeat in sorted(self._attempts):
            for item, attempt in self._attempts[repeat].items():
                by_item.setdefault(item, []).append(attempt)
        for item, (group, _) in self._plan.items():
            yield PlannedItem(item, group, by_item.get(item, []))

    def attempts(self) -> Iterator[Attempt]:
        """The attempt that counts for each planned one that has any."""
        for attempts in self._attempts.values():
            yield from attempts.values()

    @property
    def recorded(self) -> int:
        return sum(map(len, self._attempts.values()))
