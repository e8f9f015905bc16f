"""Measures the docs check on checked-out projects: its findings, and the planted differences found.

Usage: python benchmarks/docs_audit.py FOLDER [PLANTED.json]

FOLDER holds a folder for each project, and is not changed. PLANTED.json is a list of
{"project", "file", "old", "new", "doc_file", "doc_line", "kind"}. If `file` is the page, `old` is
replaced on line `doc_line`. Otherwise it is replaced, as a whole word, throughout `file`, which may
be a list. All of a project's differences are planted in one copy. One can hide another, as a
renamed class hides its methods, so each that is missed there, or shares its line, is planted
again in a copy of its own.
"""

import json
import re
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from ledger._doccheck.examine import examine_docs
from ledger._doccheck.settings import DocsSettings


def findings(project: Path) -> tuple[list, str]:
    examinations = examine_docs(project, DocsSettings(), execute=False)
    problems = [p for one in examinations for p in one.problems if p.severity == "error"]
    examined = sum(one.examined for one in examinations)
    undecided = sum(one.undecided for one in examinations)
    return problems, f"{examined} examined, {undecided} undecided, {len(problems)} findings"


def identity(problem) -> tuple:
    """Without the hint, which a planted name can change."""
    return problem.file, problem.line, re.split(r"\. (?=[A-Z])|\.$", problem.message)[0]


def is_in_page(difference: dict) -> bool:
    return difference["file"] in (difference["doc_file"], [difference["doc_file"]])


def plant(copy: Path, difference: dict) -> None:
    old, new, files = difference["old"], difference["new"], difference["file"]
    word = r"(?<!\w)" * old[0].isalnum() + re.escape(old) + r"(?!\w)" * old[-1].isalnum()
    changes = 0
    for name in [files] if isinstance(files, str) else files:
        lines = (copy / name).read_text(encoding="utf-8").split("\n")
        line = difference["doc_line"]
        start, end = (line - 1, line + old.count("\n")) if is_in_page(difference) else (0, None)
        text = "\n".join(lines[start:end])
        pattern = word if re.search(word, text) else re.escape(old)
        text, times = re.subn(pattern, lambda _: new, text)
        lines[start:end] = [text]
        (copy / name).write_text("\n".join(lines), encoding="utf-8")
        changes += times
    if not changes:
        sys.exit(f"Nothing to replace for {difference}")


def changed_words(difference: dict) -> set[str]:
    old, new = (set(re.findall(r"\w+", difference[side])) for side in ("old", "new"))
    return (new - old if is_in_page(difference) else old - new) or old | new


def evidence(difference: dict, added: list):
    """The new finding on the planted line, or else one that names what was changed."""
    changed = changed_words(difference)
    on_page = [problem for problem in added if problem.file == difference["doc_file"]]
    for problem in on_page:
        if problem.line == difference["doc_line"]:
            return problem
    # A statement that is wrapped may be reported on a line next to the planted one.
    near = [problem for problem in on_page if abs(problem.line - difference["doc_line"]) <= 3]
    for problem in near if is_in_page(difference) else added:
        if changed <= set(re.findall(r"\w+", identity(problem)[2])):
            return problem
    return None


def new_findings(project: Path, differences: list[dict], known: set) -> list:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(project, Path(scratch, project.name), symlinks=True))
        for difference in differences:
            plant(copy, difference)
        return [problem for problem in findings(copy)[0] if identity(problem) not in known]


def main(folder: Path, planted_file: str | None = None) -> None:
    planted = defaultdict(list)
    for difference in json.loads(Path(planted_file).read_bytes()) if planted_file else []:
        planted[difference["project"]].append(difference)
    tried, found = Counter(), Counter()
    for name in planted or sorted(path.name for path in folder.iterdir() if path.is_dir()):
        before, summary = findings(folder / name)
        print(f"{name}: {summary}")
        for problem in before:
            print(f"  finding  {problem.file}:{problem.line}: {problem.message}")
        if name not in planted:
            continue
        known = set(map(identity, before))
        added = new_findings(folder / name, planted[name], known)
        lines = Counter((own["doc_file"], own["doc_line"]) for own in planted[name])
        for difference in planted[name]:
            # On a line with several, a finding may be another one's.
            is_alone = lines[difference["doc_file"], difference["doc_line"]] == 1
            problem = (is_alone and evidence(difference, added)) or evidence(
                difference, new_findings(folder / name, [difference], known)
            )
            tried[difference["kind"]] += 1
            found[difference["kind"]] += problem is not None
            what = "{doc_file}:{doc_line}: {kind}: {old!r} to {new!r}".format_map(difference)
            print(f"  found    {what}: {identity(problem)[2]}" if problem else f"  MISSED   {what}")
    for kind in sorted(tried):
        print(f"{kind}: {found[kind]} of {tried[kind]}")
    if tried:
        print(f"Planted and found: {found.total()} of {tried.total()}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:3])
