"""Bundles, withheld bodies, replication and attestations."""

import functools
import http.server
import json
import shutil
import tempfile
import threading
import zipfile
from pathlib import Path

import pytest
from support import (
    FIRST_SEGMENT,
    ITEMS,
    cli,
    codes,
    fits_a_terminal,
    read_records,
    record_run,
    rewrite,
    score,
    snapshot,
)

import ledger
from ledger._core.keys import VerifierKey

PRIVATE = ledger.Item("private", "Which vault holds the amber ledger?", "the northern vault")
SECRETS = (b"amber ledger", b"northern vault", b"Zebulon")


def unpacked(path="evals.zip"):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(files, path="changed.zip"):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return path


@pytest.fixture
def key(filled):
    Path("post.md").write_text("It scores 50%<!-- ledger: figure task_score model=m -->.\n")
    ledger.bundle("evals.zip")
    return filled.verifier_key


@pytest.fixture
def hidden(book):
    replies = ["42", "Lyon", "ESCALATE", "Zebulon told me.\nAnswer: the northern vault"]
    run = record_run(book, [*ITEMS, PRIVATE], replies)
    record_run(book, [ledger.Item("again", PRIVATE.prompt, "the northern vault")], ["no"], "other")
    ledger.new_key("grader")
    grades = ledger.Grades(book)
    grades.grade(run.id, "correct", item="private", grader="grader", reason="Zebulon is right")
    grades.note(run.id, "One asks: which  vault holds the AMBER ledger?")
    before = snapshot(book.path / "records")
    ledger.bundle("evals.zip", withhold=ledger.Withhold("a private item", items=["private"]))
    assert snapshot(book.path / "records") == before
    return book.verifier_key


def test_the_same_ledger_gives_the_same_bytes_from_any_place(key, monkeypatch):
    first = Path("evals.zip").read_bytes()
    shutil.copytree("evals.ledger", "moved/evals.ledger")
    shutil.copyfile("post.md", "moved/post.md")
    monkeypatch.chdir("moved")
    assert ledger.bundle("again.zip").write_ups == ["files/post.md"]
    assert Path("again.zip").read_bytes() == first


READING = [
    "verify", "recompute-scores", "audit", "log", "show 4", "failures", "resources", "narrate",
    "grades list", "export -o out.csv", "query SELECT(1)", "rescore m --parser whole",
]  # fmt: skip


@pytest.mark.parametrize("command", READING)
@pytest.mark.scale
def test_reading_commands_take_a_bundle_and_leave_nothing_behind(key, command):
    Path("scratch").mkdir()
    done = cli(*command.split(), "--ledger", "evals.zip", TMPDIR=Path("scratch").absolute())
    assert done.returncode == 0, done.stdout + done.stderr
    assert not list(Path("scratch").iterdir())


@pytest.mark.parametrize("command", READING)
@pytest.mark.scale
def test_reading_commands_take_withheld_bodies(hidden, command):
    done = cli(*command.split(), "--ledger", "evals.zip")
    assert done.returncode in ((2,) if "rescore" in command else (0, 3)), done.stdout + done.stderr


def test_a_bundle_with_an_altered_page_is_not_intact(key):
    shutil.unpack_archive("evals.zip", "open")
    Path("open/files/post.md").write_text("It scores 99%.\n")
    result = ledger.verify("open", key=key)
    assert (codes(result), result.intact) == (["altered-file"], False)


@pytest.mark.parametrize(("suffix", "flags"), [("\0.md", 0), ("", 1)], ids=["NUL", "encrypted"])
def test_an_entry_that_zip_tools_read_differently_is_refused(key, suffix, flags):
    with zipfile.ZipFile("evals.zip") as source, zipfile.ZipFile("odd.zip", "w") as archive:
        for name in source.namelist():
            entry = zipfile.ZipInfo(name)
            entry.filename += suffix
            archive.writestr(entry, source.read(name))
            entry.flag_bits |= flags
    result = ledger.verify("odd.zip", key=key)
    assert (codes(result), result.intact) == (["bad-bundle"], False)


def test_a_bundle_cannot_be_written_to(key):
    shutil.unpack_archive("evals.zip", "open")
    for place in ("evals.zip", "open"):
        for command in (["recover"], ["predict", "words"], ["audit", "--fix"]):
            assert "cannot be written to" in cli(*command, "--ledger", place).stderr


def test_a_ledger_and_a_bundle_at_a_url(key):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=Path.cwd())
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}"
        for url in (
            f"{base}/evals.zip",
            f"{base}/evals.ledger",
            Path("evals.ledger").absolute().as_uri(),
        ):
            assert ledger.recompute_scores(url, key=key).ok
        assert ledger.replicate(f"{base}/evals.zip", key=key).ok
        assert cli("verify", f"{base}/absent").returncode == 2
        server.shutdown()


@pytest.mark.parametrize(
    "name", ["../escaped", "/tmp/escaped", "a/../../escaped", "a\\b", "C:x", "\0"]
)
def test_an_entry_cannot_leave_the_temporary_folder(key, name, monkeypatch):
    Path("scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("scratch").absolute()))
    assert codes(ledger.verify(packed(unpacked() | {name: b"x"}), key=key)) == ["bad-bundle"]
    assert not list(Path().rglob("escaped"))


def test_a_bomb_is_refused_before_it_is_unpacked(key):
    zeros = bytes(45_000_000)
    with pytest.raises(ledger.LedgerError, match="unpacks to more than"):
        ledger.verify(packed({f"f{n}": zeros for n in range(6)}), key=key)


def test_a_bundle_that_was_zipped_again_says_so(key):
    zipfile.ZipFile("evals.zip").extractall("open")
    again = ledger.verify(shutil.make_archive("again", "zip", "open"), key=key)
    assert codes(again) == ["bad-bundle"] and "zipped again" in again.problems[0].message


def test_every_file_is_held_to_the_manifest(key):
    files = unpacked()
    for name in files:
        for changed in (
            files | {name: files[name] + b" "},
            {n: d for n, d in files.items() if n != name},
        ):
            assert ledger.replicate(packed(changed), key=key).exit_code == 1, name
    assert codes(ledger.verify(packed(files | {"run.sh": b""}), key=key)) == ["unlisted-file"]


def test_replication_answers_each_question_and_runs_nothing(filled):
    Path("audits").mkdir()
    Path("audits/main.toml").write_text(
        'require = ["task_score > 0.9"]\n[[guard]]\nname = "g"\ncommand = "touch ran"\n'
        'rejects = ["main.toml"]\naccepts = ["../evals.ledger/checkpoint"]\nneeds = []\n'
    )
    assert ledger.bundle("evals.zip").audit == "files/main.toml"
    report = ledger.replicate("evals.zip", key=filled.verifier_key)
    assert {"requirement-failed", "not-in-bundle"} <= set(codes(report))
    assert report.answers.intact and report.answers.complete and report.answers.from_responses
    assert ledger.run_audit("evals.zip", execute=True).exit_code == 1
    assert not list(Path().rglob("ran"))


def test_the_audit_file_beside_a_ledger_goes_before_one_that_points_at_it(filled):
    Path("audits").mkdir()
    Path("audit.toml").touch()
    Path("audits/quoting.toml").write_text('ledger = "../evals.ledger"')
    assert ledger.bundle("evals.zip").audit == "files/audit.toml"
    Path("audits/quoting.toml").write_text("")
    with pytest.raises(ledger.LedgerError, match=r"audit\.toml, audits/quoting\.toml"):
        ledger.bundle("other.zip")


def test_without_a_key_nothing_is_confirmed(key):
    done = cli("replicate", "evals.zip", LEDGER_HOME="stranger")
    assert done.returncode == 3 and "nobody you trust" in done.stdout


def attested(key, name="auditor", bundle="evals.zip"):
    auditor = ledger.new_key(name)
    ledger.replicate(bundle, key=key, attest_as=name, output="signed.json")
    return auditor


def test_an_attestation_is_independent_only_under_a_known_key(key, monkeypatch):
    auditor = attested(key)
    assert ledger.file_statement("signed.json").new and not ledger.file_statement("signed.json").new
    monkeypatch.setenv("LEDGER_HOME", "stranger")
    impostor = ledger.new_key("auditor")
    for held, status, independent in ((auditor, 0, True), (key, 3, False), (impostor, 1, False)):
        report = ledger.check_attestation("signed.json", "evals.zip", auditor_key=held)
        assert (report.exit_code, report.attestation.independent) == (status, independent)
        (filed,) = ledger.run_audit(key=key, auditor_key=held).ledgers[0].attestations
        assert filed.independent == independent
    assert "NOT KNOWN AS INDEPENDENT" in fits_a_terminal("audit", "--key", key)


def test_an_attestation_is_bound_to_its_bundle_and_ledger(key):
    auditor, files = attested(key), unpacked()
    edited = packed(files | {"files/post.md": b"It is perfect."})
    assert codes(ledger.check_attestation("signed.json", edited, auditor_key=auditor)) == [
        "bad-attestation"
    ]
    assert ledger.check_attestation("signed.json", packed(files), auditor_key=auditor).ok
    with pytest.raises(ledger.LedgerError, match="another ledger"):
        ledger.file_statement("signed.json", ledger=ledger.Ledger.init("other"))
    ledger.file_statement("signed.json")
    Path("post.md").write_text(Path("post.md").read_text() + "It is the best.\n")
    assert "write-up-not-attested" in codes(ledger.run_audit())


def test_a_signed_forgery_fails_and_that_can_be_attested(filled):
    records = read_records(filled)
    records[-1]["body"]["scores"][0]["value"] = 0.9
    rewrite(filled, records)
    shutil.rmtree(Path("home/seen"))
    assert "score-mismatch" in codes(ledger.bundle("evals.zip"), "warning")
    auditor = attested(filled.verifier_key)
    report = ledger.check_attestation("signed.json", "evals.zip", auditor_key=auditor)
    assert report.exit_code == 1 and report.attestation.result == "failed"
    assert (
        report.attestation.answers.intact
        and "score-mismatch" in report.attestation.answers.problems
    )


def test_securesystemslib_accepts_our_envelope(key):
    from securesystemslib.dsse import Envelope
    from securesystemslib.exceptions import VerificationError
    from securesystemslib.signer import SSlibKey

    auditor = attested(key)
    public = SSlibKey(
        auditor, "ed25519", "ed25519", {"public": VerifierKey.parse(auditor).public.hex()}
    )
    envelope = Envelope.from_dict(json.loads(Path("signed.json").read_text()))
    assert envelope.verify([public], 1)
    statement = json.loads(envelope.payload)
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert statement["subject"][0]["digest"]["sha256"] == ledger.verify("evals.zip").manifest
    envelope.payload = envelope.payload.replace(b"passed", b"failed")
    with pytest.raises(VerificationError):
        envelope.verify([public], 1)
    Path("signed.json").write_text(json.dumps(envelope.to_dict()))
    assert ledger.check_attestation("signed.json", "evals.zip").exit_code == 1


def test_no_withheld_text_survives_and_the_scores_say_what_they_rest_on(hidden):
    everything = b"".join(unpacked().values()).lower()
    assert [one for one in SECRETS if one.lower() in everything] == []
    verified = ledger.verify("evals.zip", key=hidden)
    assert verified.ok and verified.withheld[0].reason == "a private item"
    whole, partial = (
        ledger.recompute_scores(one, key=hidden) for one in ("evals.ledger", "evals.zip")
    )
    assert [one.value for one in whole.scores] == [one.value for one in partial.scores]
    partial.scores = [one for one in partial.scores if one.model == "m"]
    assert partial.exit_code == 3 and score(partial, "task_score").basis == "grades"
    assert score(partial, "false_confidence_rate").basis == "responses"
    assert "a private item" in fits_a_terminal("verify", "evals.zip")


def test_withholding_refuses_a_misspelt_id_and_a_quoting_write_up(hidden):
    Path("post.md").write_text(f"We asked:\n> {PRIVATE.prompt}\n")
    for options, message in (
        ({"withhold": ledger.Withhold("why", items=["privat"])}, "No attempt has"),
        (
            {"withhold": ledger.Withhold("why", items=["private"]), "write_ups": ["post.md"]},
            "post.md",
        ),
    ):
        with pytest.raises(ledger.LedgerError, match=message):
            ledger.bundle("second.zip", **options)
    assert not Path("second.zip").exists()


def test_a_missing_body_that_is_not_named_fails(hidden):
    files = unpacked()
    lines = files[FIRST_SEGMENT].split(b"\n")
    lines[4] = lines[4].partition(b',"salt"')[0] + b"}"
    assert "missing-body" in codes(
        ledger.verify(packed(files | {FIRST_SEGMENT: b"\n".join(lines)}), key=hidden)
    )


def test_disclosed_bodies_are_checked_against_their_digests(hidden):
    assert (
        ledger.disclose("evals.zip", "bodies.jsonl") == ledger.verify("evals.zip").withheld_bodies
    )
    report = ledger.replicate("evals.zip", disclosed="bodies.jsonl")
    assert report.ok and report.answers.from_grades == 0
    bodies = Path("bodies.jsonl").read_bytes()
    Path("bodies.jsonl").write_bytes(bodies.replace(b"\n", b"\r\n"))
    assert ledger.replicate("evals.zip", disclosed="bodies.jsonl").ok
    Path("bodies.jsonl").write_bytes(bodies.replace(b"amber", b"other"))
    assert "bad-disclosure" in codes(
        ledger.replicate("evals.zip", key=hidden, disclosed="bodies.jsonl"), "error"
    )


@pytest.mark.parametrize(
    ("prompt", "quote"),
    [
        (
            "我们公司下一代产品的秘密代号是什么",
            "最难的题目是我们公司下一代产品的秘密代号是什么这一题",
        ),
        ("What is the secret city?", "> What is the **secret**\n> city?"),
    ],
)
def test_a_quote_is_found_without_spaces_and_through_markup(book, prompt, quote):
    run = record_run(book, [ledger.Item("private", prompt, "x")], ["x"])
    note = ledger.Grades(book).note(run.id, quote)
    ledger.bundle("evals.zip", withhold=ledger.Withhold("why", items=["private"]))
    assert (
        b"secret" not in (stored := unpacked()[FIRST_SEGMENT]) and "秘密".encode() not in stored
    ), note


def test_a_harness_question_is_found_without_its_template(book, corpus):
    ledger.import_logs(book, corpus / "generated/lm-eval/multiple-choice")
    ledger.Grades(book).note(1, "Hardest was: Which animal barks?")
    ledger.bundle("evals.zip", withhold=ledger.Withhold("why", items=["0"]))
    assert b"animal barks" not in unpacked()[FIRST_SEGMENT]


def test_a_regrade_of_a_withheld_grade_is_no_failure(book):
    run = record_run(book, [*ITEMS, PRIVATE], "abcd")
    ledger.new_key("grader")
    for value, reason in (("wrong", f"unlike {PRIVATE.prompt}"), ("correct", "oops")):
        ledger.Grades(book).grade(run.id, value, item="sum", grader="grader", reason=reason)
    ledger.bundle("evals.zip", withhold=ledger.Withhold("why", items=["private"]))
    assert codes(ledger.replicate("evals.zip", accept_grades=True), "error") == []
