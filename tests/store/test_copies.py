"""A machine writes to one folder of a ledger, and a slip with a copy strands nothing."""

import os
import shutil
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import ITEMS, cli, cli_json, record_run, snapshot, write_suite

import ledger
from ledger._model.remarks import Note


def write(folder, text="more"):
    ledger.Ledger(folder)._append([(Note(text), 0)])


def refused(folder, action=write, code="copied-ledger"):
    """The message of a refusal that changed neither the folder nor this machine's memory."""

    def state():
        files = snapshot(folder) | snapshot("home/seen")
        return {path: data for path, data in files.items() if ".lock" not in path.name}

    before = state()
    with pytest.raises(ledger.LedgerError) as refusal:
        action(folder)
    assert refusal.value.code == code and state() == before
    return str(refusal.value)


def adopt(folder, **options):
    ledger.Ledger(folder).recover(adopt=True, **options)


def forget_places():
    """As the first release left LEDGER_HOME."""
    for path in Path("home/seen").glob("*.place"):
        path.unlink()


def test_a_copy_is_refused_until_it_is_adopted_and_then_the_original_is(filled):
    shutil.copytree(filled.path, "copy")
    message = refused("copy")
    assert str(filled.path) in message and "recover --adopt" in message
    assert ledger.verify("copy").ok
    assert cli_json("recover", "copy", "--adopt")[1]["adopted"]
    assert str(Path("copy").absolute()) in refused(filled.path)
    write("copy")
    assert ledger.verify("copy").ok


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("command", ["clone -q . ../other", "worktree add -q ../other"])
def test_a_clone_or_a_worktree_is_a_copy(command):
    book = ledger.Ledger.init("project/evals.ledger")
    for step in ("init -q", "add .", "-c user.name=a -c user.email=a@b commit -qm a", command):
        subprocess.run(["git", *step.split()], cwd="project", check=True)
    assert str(book.path) in refused("other/evals.ledger")
    write(book)


def test_an_unpacked_bundle_names_the_original(filled):
    ledger.bundle("evals.zip")
    with zipfile.ZipFile("evals.zip") as bundle:
        bundle.extractall("unpacked")
    assert str(filled.path) in refused("unpacked", code="read-only")
    for path in Path("unpacked").glob("manifest.*"):
        path.unlink()
    assert str(filled.path) in refused("unpacked")


def test_nothing_is_paid_for_in_a_copy(filled):
    shutil.copytree(filled.path, "copy")
    asked = []
    model = ledger.Model("m", function=asked.append)
    judge = ledger.Judge(model)
    for action in (
        lambda copy: ledger.run_suite(write_suite(), model, ledger=copy),
        lambda copy: ledger.narrate("m", ledger=copy, model=model, record=True),
        lambda copy: ledger.Results(copy).rescore("m", judge=judge),
        lambda copy: ledger.Ledger(copy).run(model="m", task="t", items=ITEMS),
    ):
        refused("copy", action)
    assert asked == []


def across_file_systems(old, new):
    shutil.copytree(old, new)
    shutil.rmtree(old)


@pytest.mark.parametrize("move", [os.rename, across_file_systems])
@pytest.mark.parametrize("replaced", [False, True])
def test_a_moved_ledger_goes_on_and_is_then_the_original(filled, move, replaced):
    move(filled.path, "moved")
    if replaced:
        write(ledger.Ledger.init())
    write("moved")
    shutil.copytree("moved", "copy")
    assert str(Path("moved").absolute()) in refused("copy")


@pytest.mark.parametrize(
    ("old", "new", "now"),
    [("a/b/it", "a/b/x", "a/b/x"), ("a", "x", "x/b/it"), ("a/b/it", "c/x", "c/x")],
)
def test_an_original_that_was_renamed_and_not_written_to_since_is_found(old, new, now):
    ledger.Ledger.init("a/b/it")
    shutil.copytree("a/b/it", "c/copy")
    Path(old).rename(new)
    assert str(Path(now).absolute()) in refused("c/copy")
    write(now)


def test_links_and_relative_paths_lead_to_the_same_folder(filled, monkeypatch):
    Path("link").symlink_to(filled.path)
    Path("below").mkdir()
    write("link")
    monkeypatch.chdir("below")
    write("../below/../evals.ledger")
    write(filled.path)
    assert ledger.verify(filled).records == 19


def test_a_folder_that_is_mounted_twice_is_one_folder(filled):
    # As a network folder looks: another device and inode, but what is made in one shows in both.
    shutil.copytree(filled.path, "again")
    refused("again")
    (filled.path / ".lock.holder").symlink_to(Path("again/.lock.holder").absolute())
    ledger.Ledger("again")._require_original()


def test_an_original_on_a_disk_that_is_not_mounted_is_not_taken_for_deleted(monkeypatch):
    disk = Path("disk").absolute()
    with monkeypatch.context() as mounted:
        mounted.setattr(os.path, "ismount", lambda path: Path(path) == disk)
        ledger.Ledger.init(disk / "it")
    across_file_systems(disk / "it", "copy")
    assert "mounted" in refused("copy")
    adopt("copy")
    write("copy")


def test_a_restored_backup_goes_on_only_if_it_is_the_newest(filled):
    shutil.copytree(filled.path, "old")
    write(filled)
    across_file_systems(filled.path, "new")
    shutil.copytree("old", filled.path)
    assert "--discard" in refused(filled.path, code="damaged-ledger")
    shutil.copytree("new", filled.path, dirs_exist_ok=True)
    write(filled)
    assert ledger.verify(filled).records == 18


def test_a_copy_that_is_behind_is_not_adopted_even_if_the_memory_lags(filled):
    shutil.copytree(filled.path, "copy")
    memory = snapshot("home/seen")
    write(filled)
    assert "does not extend" in refused("copy")
    for path, data in memory.items():
        path.write_bytes(data)
    refused("copy", adopt, "damaged-ledger")
    write(filled)


def test_a_folder_that_was_left_behind_is_told_where_the_ledger_went(filled):
    shutil.copytree(filled.path, "copy")
    adopt("copy")
    write("copy")
    message = refused(filled.path, lambda old: ledger.Grades(old).note(0, "Hm."), "damaged-ledger")
    assert str(Path("copy").absolute()) in message
    assert "`ledger recover`" in ledger.verify(filled).problems[0].message


def test_a_copy_that_is_ahead_can_be_adopted(filled, monkeypatch):
    shutil.copytree(filled.path, "copy")
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("LEDGER_HOME", str(shutil.copytree("home", Path("other").absolute())))
        write("copy")
    refused("copy")
    adopt("copy")
    write("copy")
    assert ledger.verify("copy").records == 18


@pytest.mark.parametrize("place_known", [True, False])
def test_of_two_racing_writers_one_wins(filled, place_known):
    shutil.copytree(filled.path, "copy")
    if not place_known:
        forget_places()
    with ThreadPoolExecutor(2) as pool:
        writes = [pool.submit(write, folder) for folder in ("copy", filled.path)]
    errors = [one.exception() and one.exception().code for one in writes]
    assert errors == ["copied-ledger", None] or (
        not place_known and errors == [None, "copied-ledger"]
    )


def test_a_home_that_knows_no_place_learns_it_at_the_first_write(filled):
    shutil.copytree(filled.path, "older")
    write(filled)
    forget_places()
    refused("older", code="damaged-ledger")
    write(filled)
    shutil.copytree(filled.path, "copy")
    refused("copy")


@pytest.mark.parametrize("copy_is_kept", [True, False])
def test_a_stranded_original_goes_on_only_by_saying_what_it_discards(filled, copy_is_kept):
    shutil.copytree(filled.path, "scratch")
    forget_places()
    record_run(ledger.Ledger("scratch"), ITEMS, "abc")
    if not copy_is_kept:
        shutil.rmtree("scratch")
    code = "copied-ledger" if copy_is_kept else "damaged-ledger"
    assert "--discard" in refused(filled.path, code=code)
    refused(filled.path, adopt, "damaged-ledger")
    refused(filled.path, lambda folder: adopt(folder, discard=" "), "bad-option")
    assert cli("recover", "--adopt", "--discard", "a trial in a copy").returncode == 0
    (note,) = filled.records(kind="note")
    assert "31 records" in note.body["text"] and "a trial in a copy" in note.body["text"]
    record_run(filled, ITEMS, "xyz", model="next")
    assert ledger.run_audit().ok
    if copy_is_kept:
        assert ledger.verify("scratch").exit_code == 1
        refused("scratch")


def test_a_copy_is_not_adopted_from_under_a_run_that_is_being_paid_for(filled):
    def model(_):
        shutil.copytree(filled.path, "copy")
        refused("copy", adopt, "run-in-use")
        return "4"

    report = ledger.run_suite(write_suite(1), ledger.Model("f", function=model))
    assert report.state == "finished"
