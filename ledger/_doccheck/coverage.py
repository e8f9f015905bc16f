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
