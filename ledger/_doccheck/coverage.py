"""Which of a project's pages were read."""

import msgspec


class UnreadPage(msgspec.Struct, frozen=True):
    file: str
    reason: str


class DocsCoverage(msgspec.Struct):
    project: str = "."
    pages_read: int = 0
    docstrings_read: int = 0
    # Read, but of the past or the future, or working notes: a difference in them is undecided.
    pages_of_other_times: list[str] = []
    pages_not_read: list[UnreadPage] = []
    # Git-ignored folders, virtual environments and the like, whose pages were not even counted.
    folders_not_entered: list[str] = []
    accepted_by_baseline: int = 0
    commits_read: int = 0
    # Why some or all of the git history was not read. Fewer differences are then found.
    history_not_read: str | None = None
