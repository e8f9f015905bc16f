"""Measures the docs check on real packages: its findings, and the planted differences it finds.

Usage: python benchmarks/docs_audit.py FOLDER. The packages are downloaded into that folder.
"""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from ledger.documentation._examine import examine_docs
from ledger.documentation._settings import DocsSettings

# For each package: a file, text in it, and what replaces the first occurrence of that text.
PLANTED = {
    "mike==2.2.0": [
        ("README.md", "mike set-default [", "mike make-default ["),
        ("README.md", "`--update-aliases`", "`--move-aliases`"),
        ("README.md", "`mike delete --all`", "`mike delete --everything`"),
        ("README.md", "`-j`/`--json`", "`-J`/`--json`"),
        ("README.md", "--alias-type=copy", "--alias-type=clone"),
        ("README.md", "localhost:8000", "localhost:9000"),
        ("README.md", "(#managing-properties)", "(#editing-properties)"),
    ],
    "python-dotenv==1.2.4": [
        ("README.md", "import dotenv_values", "import dotenv_dict"),
        ("README.md", "(stream=config)", "(buffer=config)"),
        ("README.md", "`load_dotenv(override=True)`", "`load_dotenv(overwrite=True)`"),
        ("README.md", "PYTHON_DOTENV_DISABLED", "PYTHON_DOTENV_OFF"),
        ("README.md", "$ dotenv set USER", "$ dotenv put USER"),
        ("README.md", "list --format=json", "list --style=json"),
        ("src/dotenv/main.py", "encoding: Encoding to be used", "charset: Encoding to be used"),
        ("src/dotenv/main.py", "variable expansion.", "variable expansion. Defaults to False."),
    ],
    "vulture==2.16": [
        ("README.md", "mydir --make-whitelist", "mydir --make-allowlist"),
        ("README.md", "`vulture/whitelists/`", "`vulture/allowlists/`"),
        ("README.md", "v.get_unused_code()", "v.get_dead_code()"),
        ("README.md", "`--sort-by-size` option", "`--sort-by-length` option"),
        ("README.md", "`--min-confidence` flag to", "`--min-confidence` flag (default: 60) to"),
    ],
}


def download(package: str, folder: Path) -> Path:
    name = package.partition("==")[0]
    place = folder / name
    if not list(place.glob("*.tar.gz")):
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-binary", name]
        subprocess.run([*pip, "-d", str(place), package], check=True)
    with tarfile.open(next(place.glob("*.tar.gz"))) as archive:
        archive.extractall(place / "source", filter="data")
    return next((place / "source").iterdir())


def findings(project: Path) -> tuple[set[str], int, int]:
    examinations = examine_docs(project, DocsSettings(), execute=False)
    return (
        {f"{p.file}:{p.line}: {p.message}" for one in examinations for p in one.problems},
        sum(one.examined for one in examinations),
        sum(one.undecided for one in examinations),
    )


def main(folder: Path) -> None:
    for package, planted in PLANTED.items():
        project = download(package, folder)
        before, examined, undecided = findings(project)
        print(f"{package}: {examined} examined, {undecided} undecided, {len(before)} findings")
        for finding in sorted(before):
            print(f"  finding  {finding}")
        for file, old, new in planted:
            with tempfile.TemporaryDirectory() as scratch:
                copy = Path(shutil.copytree(project, Path(scratch, "copy")))
                text = (copy / file).read_text(encoding="utf-8")
                line = text.count("\n", 0, text.index(old)) + 1
                (copy / file).write_text(text.replace(old, new, 1), encoding="utf-8")
                added = findings(copy)[0] - before
            # A link or a span that is wrapped is reported at its first line.
            places = (f"{file}:{line}:", f"{file}:{line - 1}:")
            is_found = any(finding.startswith(places) for finding in added)
            print(f"  {'found ' if is_found else 'MISSED'}   {new}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
