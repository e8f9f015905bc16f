"""Every check of a project's docs."""

import re
from collections.abc import Iterator
from pathlib import Path

from ledger._doccheck.api import Api
from ledger._doccheck.baseline import Baseline
from ledger._doccheck.check_api import ApiCheck
from ledger._doccheck.check_commands import CommandCheck
from ledger._doccheck.check_environment import EnvironmentCheck
from ledger._doccheck.check_examples import ExampleCheck
from ledger._doccheck.check_paths import PathCheck
from ledger._doccheck.check_project import ProjectCheck
from ledger._doccheck.check_tests import TestCheck
from ledger._doccheck.check_trees import TreeCheck
from ledger._doccheck.coverage import DocsCoverage, UnreadPage
from ledger._doccheck.docstrings import check_parameter_lists, docstring_pages
from ledger._doccheck.files import PAGES, Files, is_own, is_test, patterns
from ledger._doccheck.findings import DocFindings
from ledger._doccheck.git_history import read_history
from ledger._doccheck.markdown_pages import read_markdown
from ledger._doccheck.notes import of_other_versions, working_notes
from ledger._doccheck.packaging import Packaging
from ledger._doccheck.pages import Page
from ledger._doccheck.programs import Programs
from ledger._doccheck.rst_pages import read_rst
from ledger._doccheck.settings import DocsSettings
from ledger._doccheck.source import Codebase
from ledger._doccheck.strays.check import check_strays
from ledger._doccheck.strays.survey import Survey
from ledger._doccheck.tense import release, release_other_times
from ledger._model.examination import Examination
from ledger._util.errors import LedgerError
from ledger._util.markdown import DOCS_VERBS, WRITE_UP_VERBS
from ledger._util.words import excerpt

_MAX_PAGE_BYTES = 2**24
_OTHER_FORMATS = (".adoc", ".asciidoc", ".ipynb", ".org", ".qmd", ".rmd")
# GitHub shows these as the project's own. Its other files there are templates and prompts.
_COMMUNITY_PAGE = re.compile(r"\.github/(readme|contributing|security|support)\.\w+", re.IGNORECASE)


def examine_docs(
    project: Path,
    settings: DocsSettings,
    *,
    execute: bool,
    update_baseline: bool = False,
    coverage: DocsCoverage | None = None,
) -> list[Examination]:
    """Nothing of the project is imported or run unless `execute` is true.

    `coverage` is filled in.
    """
    if not project.is_dir():
        raise LedgerError("unreadable-input", f"{project}: there is no such folder.")
    coverage = coverage or DocsCoverage()
    baseline = settings.baseline and Baseline(project / settings.baseline, update=update_baseline)
    files = Files(project.resolve(), patterns(settings.exclude))
    source = Codebase(files)
    packaging = Packaging(source)
    api, programs = Api(source), Programs(source, packaging)
    pages = list(_pages(files, settings, coverage))
    for page in () if settings.include else working_notes(pages) | of_other_versions(pages):
        release(page, lambda _: True)
        coverage.pages_of_other_times.append(page.file)
    coverage.pages_of_other_times = sorted(set(coverage.pages_of_other_times))
    pages += docstring_pages(api)

    environment = EnvironmentCheck(source, programs)
    names = ApiCheck(api, environment.read, pages)
    commands = CommandCheck(source, programs)
    paths = PathCheck(source, pages)
    checks = (names, commands, environment, paths)
    packages = ProjectCheck(files, packaging, commands.findings)
    trees = TreeCheck(source, paths)
    checked = []
    examples = ExampleCheck(files, programs.entry_points, settings.seconds)
    tests = TestCheck(files, settings)
    for page in pages:
        for one in checks:
            one.findings.page = page.file
        _check_verbs(page, examples.findings)
        examples.check(page, execute=execute)
        if all(comment.directive.arguments != "page" for comment in page.comments_with("ignore")):
            try:
                for check in (*checks, packages, trees):
                    check.check(page)
                checked.append(page)
            except RecursionError:
                files.cannot_read(page.file, "its code is nested too deeply.")
    for one in checks:
        one.findings.settle()
    history = read_history(files, [page.file for page in checked if page.owner is None])
    coverage.commits_read, coverage.history_not_read = history.commits, history.gap
    check_strays(
        Survey(
            names.findings, programs, environment.read, commands.own_arguments, checked, history
        ),
        {
            "name": names.findings,
            "default": names.findings,
            "option": commands.findings,
            "command": commands.findings,
            "variable": environment.findings,
            "file": paths.findings,
        },
    )
    # Only now, since it is certain whose parameters a docstring lists.
    check_parameter_lists(api, names.findings)
    tests.check(pages, execute=execute)

    names.findings.examination.problems += dict.fromkeys(files.unreadable)
    examinations = [check.findings.examination for check in (*checks, examples, tests)]
    for examination in examinations:
        examination.problems.sort(key=lambda problem: (problem.file or "", problem.line or 0))
    coverage.docstrings_read = sum(page.owner is not None for page in pages)
    coverage.folders_not_entered = sorted(files.skipped_folders)
    if baseline:
        unread = {problem.file or "" for problem in files.unreadable}
        compared = examinations[: len(checks)]
        examinations.append(baseline.apply(compared, unread, has_history=not history.gap))
        coverage.accepted_by_baseline = examinations[-1].examined
    return examinations


def _pages(files: Files, settings: DocsSettings, coverage: DocsCoverage) -> Iterator[Page]:
    included = patterns(settings.include)
    room = _MAX_PAGE_BYTES
    for path in sorted((*files.paths, *files.skipped_files)):
        if not path.lower().endswith((*PAGES, *_OTHER_FORMATS)):
            continue
        reason = _left_out(path, files, included.match_file(path) if settings.include else None)
        if not reason:
            room -= files.paths[path]
            page = _read(path, files, coverage, fits=room >= 0)
            if not page or page.fault:
                reason = "unreadable, in whole or in part"
            elif any(own.directive.arguments == "page" for own in page.comments_with("ignore")):
                reason = "marked to be ignored"
            yield from [page] if page else []
        if reason:
            coverage.pages_not_read.append(UnreadPage(path, reason))
        else:
            coverage.pages_read += 1


def _left_out(path: str, files: Files, is_included: bool | None) -> str | None:
    if path in files.skipped_files:
        return files.skipped_files[path]
    if files.is_excluded(path) or is_included is False:
        return "left out by the settings"
    if not path.lower().endswith(PAGES):
        return "in another format"
    if is_included or _COMMUNITY_PAGE.fullmatch(path):
        return None
    if is_test(path) or "{{" in path or "templates" in path.split("/"):
        return "in a test or template folder"
    return None if is_own(path) else "in a hidden, built or vendored folder"


def _read(path: str, files: Files, coverage: DocsCoverage, *, fits: bool) -> Page | None:
    if not fits:
        files.cannot_read(path, "the project has more than 16 MiB of pages.")
    if not fits or (text := files.read(path)) is None:
        return None
    try:
        page = (read_rst if path.lower().endswith(".rst") else read_markdown)(path, text)
    except RecursionError:
        page = Page(path, fault="it is nested too deeply")
    if page.fault:
        files.cannot_read(path, f"{page.fault}.")
    if release_other_times(page, text):
        coverage.pages_of_other_times.append(path)
    return page


def _check_verbs(page: Page, findings: DocFindings) -> None:
    for comment in page.comments:
        verb = comment.directive.verb
        if verb not in (*DOCS_VERBS, *WRITE_UP_VERBS):
            message = f"{excerpt(verb)} is not a known comment. Docs use {', '.join(DOCS_VERBS)}."
            findings.differs(comment.place, "bad-comment", message)
