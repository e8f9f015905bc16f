"""Write a ledger, its witnesses and its write-ups as one archive under a signed manifest."""

import base64
import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Sequence
from itertools import groupby, takewhile
from pathlib import Path

import msgspec

from ledger._audit.carried import ABOUT, instructions, name_in_bundle
from ledger._audit.spec import plan_for_ledger
from ledger._core.manifest import DOMAIN, MANIFEST, SIGNATURE, Manifest, name_fault
from ledger._model.problems import Problem, Report
from ledger._reading.scored_ledger import ScoredLedger
from ledger._recording.ledger import Ledger
from ledger._sharing.files import read_limited, require_free, staged
from ledger._sharing.withholding import Withheld, Withhold, numbered
from ledger._store.archive import pack
from ledger._store.bundle_files import sha256_of
from ledger._store.integrity import verify
from ledger._store.private_keys import Passphrase
from ledger._store.segments import WITNESSED, segment_name
from ledger._store.signing import SigningKey
from ledger._store.verified import VerifiedLedger
from ledger._store.verify import Scrutiny
from ledger._util.arguments import PathLike, Progress, no_progress, paths_of, several
from ledger._util.errors import LedgerError
from ledger._util.words import count

_MAX_FILE_BYTES = 2**22


class BundleReport(Report, kw_only=True):
    # None if nothing was written.
    path: str | None = None
    records: int = 0
    # The SHA-256 of the manifest, to which an attestation is bound.
    manifest: str | None = None
    audit: str | None = None
    write_ups: list[str] = []
    withheld_bodies: int = 0


def bundle(
    output: PathLike,
    *,
    ledger: PathLike | None = None,
    spec: PathLike | None = None,
    write_ups: Sequence[PathLike] = (),
    withhold: Withhold | Sequence[Withhold] = (),
    allow_leaks: bool = False,
    passphrase: Passphrase = None,
    jobs: int = 1,
    progress: Progress = no_progress,
) -> BundleReport:
    """The same records and files always give the same bytes. The ledger itself is only read.

    It takes the audit file `spec`, by default this ledger's own, with the write-ups that it lists
    and `write_ups`; if there are neither, with each page that `run_audit` would find.
    It refuses if withheld text would stand elsewhere in the bundle, unless `allow_leaks`.
    """
    plan = plan_for_ledger(spec, ledger)
    book = ledger if isinstance(ledger, Ledger) else Ledger(plan.ledger, passphrase=passphrase)
    key, path = book._signing_key(), Path(output)
    require_free(path, book._source)
    named = paths_of(write_ups)
    # Pages that were only come across, such as drafts, give way to those that are named.
    own = [] if named and plan.spec.write_ups is None else plan.write_ups.values()
    names = _names([*filter(None, [plan.file]), *own, *named])
    files = {name: read_limited(file, _MAX_FILE_BYTES) for name, file in names.items()}
    scrutiny = Scrutiny(str(key.verifier), fast=False, jobs=jobs, progress=progress)
    scored = ScoredLedger(book, scrutiny, accept_grades=True)
    if not scored.verified:
        return BundleReport(problems=scored.problems)

    records, head = scored.records, scored.records.head
    report = BundleReport(path=str(path), records=head.size)
    report.not_checked = ["the write-ups and grades (run `ledger replicate` before you publish)"]
    report.problems = [
        msgspec.structs.replace(
            problem, severity="warning", advice="A replication will fail on this."
        )
        for problem in scored.findings()
        if problem.severity == "error"
    ]
    choices = [numbered(choice, scored.runs) for choice in several(withhold)]
    reasons = {"the reason": " ".join(choice.reason for choice in choices).encode(errors="replace")}
    hidden = Withheld(records, choices, files | reasons) if choices else None
    if hidden:
        report.problems += [*hidden.problems, *_leaks(hidden.leaks, allow_leaks)]
    report.audit = next(iter(files)) if plan.file else None
    report.write_ups = [name for name in files if name != report.audit]
    manifest = Manifest(
        head.text.decode(), {}, hidden.entries if hidden else [], report.audit, report.write_ups
    )
    with tempfile.TemporaryDirectory(prefix="ledger-") as scratch, staged(path) as archive:
        folder = Path(scratch)
        _copy_ledger(records, folder, hidden.records if hidden else ())
        about = instructions(head.origin, head.size)
        listed = _add_manifest(folder, {**files, ABOUT: about}, manifest, key)
        # What is published is a ledger of its own, and is checked as a stranger would check it.
        result = verify(folder, key=str(key.verifier), fast=True, jobs=jobs)
        if not result.ok:
            raise LedgerError(
                "ledger-changed", f"The bundle would not verify: {result.problems[0].message}"
            )
        report.manifest, report.withheld_bodies = result.manifest, result.withheld_bodies
        pack(folder, listed, archive)
    return report


def _leaks(places: list[str], allowed: bool) -> list[Problem]:
    more = f" and {count(len(places) - 5, 'other place')}" * (len(places) > 5)
    message = f"Withheld text also stands in {', '.join(places[:5])}{more}."
    if places and not allowed:
        advice = "Withhold those records too and edit those files, or accept it with --allow-leaks."
        raise LedgerError("withheld-text-leaks", f"{message} {advice}")
    return [Problem("withheld-text-leaks", "warning", message)] * bool(places)


def _names(paths: list[Path]) -> dict[str, Path]:
    """As they lie in relation to each other, in the characters that a bundle allows."""
    files = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))  # noqa: PTH100
    # Not `commonpath`, which refuses files on two drives.
    levels = zip(*(file.parent.parts for file in files), strict=False)
    shared = max(1, len([*takewhile(lambda level: len({*level}) == 1, levels)]))
    names: dict[str, Path] = {}
    for file in files:
        name = name_in_bundle(file.parts[shared:])
        if name_fault([*names, name]):
            name = f"files/{len(names)}-{name.rpartition('/')[2]}"
        names[name] = file
    return names


def _copy_ledger(records: VerifiedLedger, folder: Path, withheld: Collection[int]) -> None:
    source, head = records.source.folder, records.head
    (folder / "records").mkdir()
    for first, lines in groupby(records.lines(), lambda line: line.segment):
        with (folder / segment_name(first)).open("wb") as file:
            file.writelines(
                (line.parts["leaf"] + b"}" if line.seq in withheld else line.stored) + b"\n"
                for line in lines
            )
    (folder / "checkpoint").write_bytes(head.note)
    for path in sorted(source.glob(f"{WITNESSED}/*")):
        size = re.fullmatch(r"([0-9]{1,12})\.(?:checkpoint|\w{1,64}\.tsr)", path.name, re.ASCII)
        if size and int(size[1]) <= head.size:
            (folder / WITNESSED).mkdir(exist_ok=True)
            shutil.copyfile(path, folder / WITNESSED / path.name)


def _add_manifest(
    folder: Path, files: dict[str, bytes], manifest: Manifest, key: SigningKey
) -> list[str]:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    names = sorted(
        path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file()
    )
    manifest.files = {name: sha256_of(folder / name) or "" for name in names}
    text = json.dumps(msgspec.to_builtins(manifest), separators=(",", ":")).encode()
    (folder / MANIFEST).write_bytes(text)
    (folder / SIGNATURE).write_bytes(base64.b64encode(key.sign(DOMAIN + text)) + b"\n")
    return [*names, MANIFEST, SIGNATURE]
