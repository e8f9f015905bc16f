"""Sort runs into groups that are like each other, without holding every two against each other."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ledger._analysis.likeness import Paper, Papers, likeness
from ledger._scoring.scored_run import ScoredRun


class _Group(NamedTuple):
    runs: list[ScoredRun]
    # Likeness is not transitive, so a run is held against each sort of run in a group.
    sorts: dict[object, Paper]
    # As `_questions` gives them, by whether they have prompts.
    questions: dict[bool | None, int]


def _questions(paper: Paper) -> tuple[bool | None, int]:
    """Whether its items have prompts, and a digest of them. None unless it shows all in one way."""
    rows = list(paper.rows())
    ways = {row.content and bool(row.asked) for row in rows}
    if ways not in ({True}, {False}):
        return None, 0
    return True in ways, sum(hash(row.content) for row in rows)


def alike_groups(
    runs: Sequence[ScoredRun], papers: Papers, by: str | None, kinds: Mapping[str, int]
) -> list[list[ScoredRun]]:
    """The largest first. Runs of different `kinds` are never together."""
    groups: list[list[ScoredRun]] = []
    by_size: dict[object, list[_Group]] = {}
    for run in runs:
        paper = papers.of(run)
        way, questions = _questions(paper)
        candidates = by_size.setdefault((kinds.get(run.label), len([*paper.items()])), [])
        for group in candidates:
            if group.questions.get(way, questions) == questions and all(
                likeness(other, paper, by) for other in group.sorts.values()
            ):
                break
        else:
            candidates.append(group := _Group([], {}, {}))
            groups.append(group.runs)
        group.runs.append(run)
        group.sorts.setdefault((paper.digest, paper.task), paper)
        group.questions[way] = questions
    return sorted(groups, key=len, reverse=True)
