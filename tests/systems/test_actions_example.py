"""The script of the GitHub Actions example, run as a runner would."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from support import ITEMS, ROOT, record_run

import ledger


def git(*words):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@t.example", *words]
    return subprocess.check_output(command, text=True).strip()


@pytest.mark.scale
@pytest.mark.posix
def test_a_forks_pull_request_cannot_bring_its_own_key(filled, tmp_path):
    page = (ROOT / "docs/guides/audit.md").read_text("utf-8")
    script = textwrap.dedent(re.search(r"run: \|\n((?: {10}.*\n)+)", page)[1])

    def job(key="", base=""):
        program = f'ledger() {{ "$PYTHON" -m ledger "$@"; }}\n{script}'
        given = {"KEY": key, "BASE": base, "RUNNER_TEMP": str(tmp_path), "PYTHON": sys.executable}
        done = subprocess.run(["bash", "-ec", program], env=os.environ | given, capture_output=True)
        return done.returncode

    def commit(key):
        Path("keys/publisher.vkey").write_text(key)
        git("add", "keys")
        git("commit", "-qm", "m")
        return git("rev-parse", "HEAD")

    git("init", "-q")
    Path("keys").mkdir()
    base = commit(filled.verifier_key)
    assert job(base=base) == 0
    shutil.rmtree(filled.path)
    record_run(forged := ledger.Ledger.init(), ITEMS, "abc")
    commit(forged.verifier_key)
    assert job(key=forged.verifier_key) == 0
    assert 0 not in (job(base=base), job(), job(base="0" * 40))
