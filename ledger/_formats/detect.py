"""From files and folders to logs, each with the format that reads it."""

import dataclasses
import os
import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from functools import cache
from importlib import import_module
from pathlib import Path

from ledger._formats import FOLDERS, likeness
from ledger._formats.archive import Archive, is_archive
from ledger._formats.format import Format, Found, look_at
from ledger._formats.log import UnreadableError, UnrecognisedError
from ledger._formats.options import ImportOptions, given_in
from ledger._formats.plugins import installed, plugin_for
from ledger._formats.search import Search, cause_of, holds_records
from ledger._formats.tables.reader import FORMAT as TABLE
from ledger._model.problems import Problem, advice_for
from ledger._util.arguments import Paths, paths_of
from ledger._util.errors import InapplicableOptionError, LedgerError, ListedError
from ledger._util.paths import expanded
from ledger._util.words import count

_FLAGS = {"tags": "tag", "columns": "column", "grades": "grade", "scored_pass": "pass"}
_NAMED_IN_AN_ERROR = 20
# Such a file is not damaged, and the usual advice would mislead.
_SAYS_WHAT_TO_DO = re.compile(r"` extra: pip install |`git lfs pull`|Save that as \.json\Z")
_NO_TABLE = UnrecognisedError("it is no table")


class Inputs:
    """The logs among some files and folders, and what became of every other file.

    Unless it is the only one named, a file that cannot be read does not stop the others. With
    `all_or_nothing` it does, if it was named or is a damaged log.
    """

    def __init__(
        self, files: Paths, options: ImportOptions, *, all_or_nothing: bool = False
    ) -> None:
        self._given = [path for given in paths_of(files) for path in expanded(given)]
        self._options = options
        self._all_or_nothing = all_or_nothing
        if not self._given:
            raise LedgerError("bad-option", "No file was named.")
        self.skipped: list[Problem] = []
        self.ignored: list[Path] = []
        self.search = Search(self._given)
        self._archives: list[Archive] = []
        self._unused: dict[str, LedgerError] = {}
        self._first_refusal: LedgerError | None = None
        self._named = {path for path in self._given if not path.is_dir()}
        self.is_one_file = len({*self._given}) == len(self._named) == 1
        logs: dict[str, tuple[Found, Format]] = {}
        refused: dict[Path, tuple[Found | None, Exception]] = {}
        covered: set[str] = set()
        paths = [*dict.fromkeys(self._paths())]
        memo = {"encoding": options.encoding, "paths": paths}
        for path in paths:
            if (real := os.path.realpath(path)) in covered or real in logs:
                continue
            found = None
            try:
                try:
                    found = self._look_at(path)
                except UnreadableError:
                    if not (os.path.isfile(path) and plugin_for(path)):  # noqa: PTH113
                        raise
                found = found and dataclasses.replace(found, memo=memo)
                if log := self._recognised(path, found):
                    covered |= {*map(os.path.realpath, log[1].companions(log[0]))} - {real}
                    logs[real] = log
                else:
                    self.ignored.append(path)
            except Exception as error:
                if isinstance(error, LedgerError) and error.code == "plugin-failed":
                    raise
                refused[path] = found, error
        self.logs = [log for real, log in logs.items() if real not in covered]
        self.ignored = [path for path in self.ignored if os.path.realpath(path) not in covered]
        set_aside = self._set_fixtures_aside(refused)
        self._drop_second_saves()
        for path, (found, refusal) in refused.items():
            if os.path.realpath(path) not in covered and path not in set_aside:
                unsure = found is None or isinstance(refusal, UnrecognisedError)
                self.refuse(path, refusal, found, unsure=unsure)
        for folder, refusal in self.search.unsearched.items():
            self.refuse(folder, refusal)
        self._require_options_apply()
        self.size = sum(map(_size_of, {*logs, *covered}))

    def _set_fixtures_aside(self, refused: dict[Path, tuple[Found | None, Exception]]) -> set[Path]:
        """They are named and not read, unless there is no other log."""
        fixtures = self.search.fixtures

        def is_like_a_log(found: Found, reader: Format) -> bool:
            return reader is not TABLE or self._looks_like_a_log(found.path, _NO_TABLE, found)

        others = [log for log in self.logs if log[0].path not in fixtures]
        if not fixtures or not any(is_like_a_log(*log) for log in others):
            return set()
        held = [log[0].path for log in self.logs if log[0].path in fixtures and is_like_a_log(*log)]
        held += [
            path
            for path, (found, error) in refused.items()
            if path in fixtures and self._looks_like_a_log(path, error, found)
        ]
        self.logs = others
        self.ignored = [path for path in self.ignored if path not in fixtures]
        self.search.passed_over += dict.fromkeys(fixtures.values())
        for folder, number in Counter(self.shown(fixtures[path]) for path in held).items():
            message = (
                f"{folder} seems to hold a test's fixtures, so {count(number, 'log')} in it "
                f"{'was' if number == 1 else 'were'} not read. To check it, name that folder."
            )
            self.skipped.append(Problem("test-fixtures", "warning", message, file=str(folder)))
        return set(fixtures)

    def _drop_second_saves(self) -> None:
        for reader in {reader.name: reader for _, reader in self.logs}.values():
            own = [found for found, other in self.logs if other is reader]
            twice = set(reader.saved_twice(own, self._options.encoding))
            self.logs = [log for log in self.logs if log[0] not in twice]
            for shown in (self.shown(found.path) for found in own if found in twice):
                message = f"{shown} is a second save of another log's run, so that is counted once."
                self.skipped.append(Problem("copied-log", "warning", message, file=str(shown)))

    def _paths(self) -> Iterator[Path]:
        # Folders come first, as in the first release: the order gives runs their numbers.
        for given in sorted(self._given, key=self._named.__contains__):
            if not os.path.lexists(given):
                raise UnreadableError("no such file").in_file(given)
            if given in self._named:
                yield from self._unpacked(given)
            elif not holds_records(given):
                for path in self.search.files_in(given):
                    yield from self._unpacked(path)
            elif len(self._given) > 1:
                self.search.ledgers.append(given)
            else:
                message = f"{given} is a ledger, not a log. Use `ledger recompute-scores`."
                raise LedgerError("unreadable-input", message)

    def _unpacked(self, path: Path) -> Iterator[Path]:
        if not is_archive(path) or plugin_for(path):
            yield path
            return
        if any(archive.path.samefile(path) for archive in self._archives):
            return
        try:
            archive = Archive(path, lambda inner: bool(installed()) or _may_be_a_log(inner))
        except Exception as error:
            self.refuse(path, error)
            return
        self._archives.append(archive)
        self.is_one_file = False
        self.ignored += archive.ignored
        if holds_records(archive.folder):
            self.search.ledgers.append(path)
            return
        for member, refusal in archive.refused.items():
            self.refuse(member, refusal)
        yield from self.search.files_in(archive.folder)

    def _look_at(self, path: Path) -> Found | None:
        """None for a file that is plainly no log."""
        if likeness.is_database_of_logs(path):
            raise UnrecognisedError("it is a database. Set DEEPEVAL_LOCAL_STORE=json and run again")
        if self.is_one_file:
            return look_at(path, self._options.encoding)
        if likeness.is_promptfoo_yaml(path):
            raise UnrecognisedError("it is promptfoo's output as YAML. Save that as .json")
        if likeness.is_promptfoo_html(path):
            raise UnrecognisedError("it seems to be promptfoo's output as HTML. Save that as .json")
        if not _may_be_a_log(path) and (path not in self._named or not likeness.may_be_json(path)):
            return None
        if not path.is_file():
            path.stat()  # says why, if it is a link that leads nowhere
            raise UnreadableError("it is not a regular file")
        if likeness.is_packed_logs(path):
            raise UnrecognisedError("only a zip is searched for logs. Unpack it first")
        if path not in self._named:
            if not (likeness.has_data_name(path) or likeness.opens_as_json(path)):
                return None
            if likeness.is_large_and_no_log(path, self._options):
                return None
        if is_archive(path) and not plugin_for(path):
            raise UnrecognisedError("it is a zip inside a zip. Unzip the outer one first")
        return look_at(path, self._options.encoding)

    def _recognised(self, path: Path, found: Found | None) -> tuple[Found, Format] | None:
        formats = map(_format_in, FOLDERS)
        if found and (known := next((own for own in formats if own.recognises(found)), None)):
            if found.form != "zip" or path.suffix.lower() == ".eval":
                return found, known
            return found, plugin_for(path) or known
        if path.is_file() and (plugin := plugin_for(path)):
            return Found(path, "object"), plugin
        if found and not TABLE.recognises(found):
            keys = ", ".join(repr(key) for key in found.keys[:200] if "." not in key)[:300]
            names = ", ".join(_format_in(folder).name for folder in FOLDERS if folder != "export")
            raise UnrecognisedError(
                f"it is no log of {names}, nor a table. A table in JSON is an array of objects, or "
                f"one object on each line; this is an object with the keys {keys}"
            )
        return (found, TABLE) if found else None

    def _require_options_apply(self) -> None:
        for name in given_in(self._options) if self.logs else ():
            if not any(name in (*reader.options, "encoding") for _, reader in self.logs):
                found, reader = self.logs[0]
                where = f"{self.shown(found.path)} is in the format of {reader.name}"
                message = f"{where}, to which --{_FLAGS.get(name, name)} does not apply."
                raise InapplicableOptionError("bad-option", message, name)

    def options_for(self, reader: Format) -> ImportOptions:
        own = {*reader.options, "encoding"}
        others = {name: value for name, value in vars(ImportOptions()).items() if name not in own}
        return dataclasses.replace(self._options, **others)

    def note_unused(
        self, path: Path, given: ImportOptions, used: ImportOptions, why: UnreadableError
    ) -> None:
        shown, names = self.shown(path), sorted(given_in(given).keys() - given_in(used).keys())
        self._unused = dict.fromkeys(names, why.in_file(shown)) | self._unused
        flags = " and ".join(f"--{_FLAGS[name]}" for name in names)
        message = f"{shown} was read without {flags}, since it lacks what is named there."
        self.skipped.append(Problem("unused-option", "warning", message, file=str(shown)))

    def require_options_used(self, used: list[ImportOptions]) -> None:
        """A name that no log has is a slip."""
        for name, refusal in self._unused.items():
            if not any(name in given_in(options) for options in used):
                raise refusal

    def close(self) -> None:
        for archive in self._archives:
            archive.remove()

    def shown(self, path: Path) -> Path:
        """What was unpacked is shown inside its zip."""
        for archive in self._archives:
            if path.is_relative_to(archive.folder):
                return archive.path / path.relative_to(archive.folder)
        return path

    def refuse(
        self, path: Path, error: Exception, found: Found | None = None, *, unsure: bool = False
    ) -> None:
        """Raise, name the file as not checked, or ignore it if it is `unsure` and like no log."""
        is_general = isinstance(error, MemoryError | BrokenExecutor) or (
            isinstance(error, LedgerError) and error.code == "bad-option"
        )
        if is_general or (self.is_one_file and not isinstance(error, UnreadableError)):
            raise error
        is_named = self.is_one_file or (path in self._named and likeness.has_data_name(path))
        if unsure and not is_named and not self._looks_like_a_log(path, error, found):
            self.ignored.append(path)
            return
        shown, cause = self.shown(path), _as_cause(error)
        is_whole = isinstance(error, UnrecognisedError)
        if is_whole and not self._options.columns and likeness.is_promptfoo_csv(path):
            cause = UnreadableError("it seems to be promptfoo's output as CSV. Save that as .json")
        if self.is_one_file or (self._all_or_nothing and (is_named or not is_whole)):
            raise cause.in_file(shown) from None
        self._first_refusal = self._first_refusal or cause.in_file(shown)
        place = f"{cause.place}: " if cause.place else ""
        code = "skipped-file" if is_whole else "unreadable-file"
        message = f"{shown} was not read: {place}{cause.cause}."
        advice = None if _SAYS_WHAT_TO_DO.search(cause.cause) else advice_for(code)
        self.skipped.append(Problem(code, "unchecked", message, file=str(shown), advice=advice))

    def _looks_like_a_log(self, path: Path, error: Exception, found: Found | None) -> bool:
        if not isinstance(error, UnreadableError | LedgerError | OSError):
            return True
        if isinstance(error, OSError) or not os.path.isfile(path):  # noqa: PTH113
            if not path.suffix and not os.path.exists(path):  # noqa: PTH110
                return likeness.is_named_as_results(path)  # unlike HELM's link `latest`
            return likeness.has_data_name(path) or not path.suffix
        of_promptfoo = (log.path for log, reader in self.logs if reader is _format_in("promptfoo"))
        if likeness.is_promptfoo_view(path, of_promptfoo):
            return False
        if found is None and isinstance(error, UnrecognisedError):
            # It is packed, YAML or HTML.
            return likeness.has_log_name(path) or likeness.is_promptfoo_html(path)
        is_damaged = found is None and likeness.has_data_name(path)
        keys = found.keys if found else ()
        return likeness.looks_like_a_log(path, keys, self._options, damaged=is_damaged)

    def require_any(self, found: bool) -> None:
        if found:
            return
        if self._first_refusal and [own.code for own in self.skipped] == ["unreadable-file"]:
            raise self._first_refusal
        said = [f"{self._given[0]}: it holds no log{' that can be read' * bool(self.skipped)}."]
        said += [problem.message for problem in self.skipped[:2]]
        if others := [problem.file or "" for problem in self.skipped[2:]]:
            more = ", ..." * (len(others) > _NAMED_IN_AN_ERROR)
            listed = ", ".join(others[:_NAMED_IN_AN_ERROR])
            were = "were" if others[1:] else "was"
            said.append(f"Nor {were} {len(others):,} more; name one to see why: {listed}{more}.")
        if self.ignored:
            said.append(f"Ignored as no logs: {count(len(self.ignored), 'other file')}.")
        for ledger in map(self.shown, self.search.ledgers[:1]):
            command = "replicate" if ledger.suffix == ".zip" else "recompute-scores"
            kind = "bundle" if ledger.suffix == ".zip" else "ledger"
            said.append(f"{ledger} is a {kind}, which `ledger {command}` checks.")
        raise ListedError("unreadable-input", *said)


def may_be_no_log(found: Found, reader: Format, error: Exception) -> bool:
    """Any data is tried as a table, and any zip as a log of Inspect."""
    return (
        reader is TABLE
        or (found.form == "zip" and found.path.suffix.lower() != ".zip")
        or (isinstance(error, UnrecognisedError) and found.path.name.endswith(".task.json"))
    )


def _may_be_a_log(path: Path) -> bool:
    return not likeness.is_known_as_no_log(path) and (
        likeness.has_data_name(path) or likeness.is_packed_logs(path) or likeness.may_be_json(path)
    )


def _as_cause(error: Exception) -> UnreadableError:
    if isinstance(error, UnreadableError):
        return error
    if isinstance(error, OSError):
        return cause_of(error)
    if isinstance(error, LedgerError):
        return UnreadableError(error.message.removesuffix("."))
    if os.environ.get("LEDGER_DEBUG"):
        raise error
    advice = "Please report this; LEDGER_DEBUG=1 shows where"
    return UnreadableError(f"ledger itself failed on it ({error!r:.200}). {advice}")


def _size_of(real: str) -> int:
    """Compressed logs hold several times their size."""
    path = Path(real)
    is_plain = path.suffix.lower() in (".json", ".jsonl", ".ndjson", ".csv", ".tsv")
    return path.stat().st_size * (1 if is_plain else 5) if path.is_file() else 0


@cache
def _format_in(folder: str) -> Format:
    found: Format = import_module(f"ledger._formats.{folder}.reader").FORMAT
    return found
