import base64
import hashlib
import shutil
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from support import (
    cli,
    cli_json,
    codes,
    other_key,
    read_lines,
    row,
    snapshot,
    write_lines,
    write_table,
)

import ledger
from ledger._core.keys import VerifierKey
from ledger._store.given_keys import parse_key

ORDER = 2**252 + 27742317777372353535851937790883648493


def key_file():
    return Path(cli("key", "path").stdout.strip())


@pytest.mark.posix
def test_the_private_key_is_an_owner_only_pem_outside_the_ledger(book):
    assert key_file().stat().st_mode & 0o777 == 0o600
    public = load_pem_private_key(key_file().read_bytes(), None).public_key().public_bytes_raw()
    assert public == VerifierKey.parse(book.verifier_key).public
    assert not any(b"PRIVATE" in content for content in snapshot(book.path).values())
    key_file().chmod(0o644)
    assert "chmod 600" in cli("recover").stderr


def test_a_passphrase_is_needed_to_write_and_is_never_asked_for_without_a_terminal():
    assert cli("init", "--passphrase").returncode == 2
    assert cli("init", "--passphrase", LEDGER_PASSPHRASE="sésame").returncode == 0
    assert b"ENCRYPTED" in key_file().read_bytes()
    assert cli("verify").returncode == 0
    assert "LEDGER_PASSPHRASE" in cli("recover").stderr
    assert "passphrase is wrong" in cli("recover", LEDGER_PASSPHRASE="no").stderr
    assert cli("key", "passphrase", "--remove", LEDGER_PASSPHRASE="sésame").returncode == 0
    assert cli("recover").returncode == 0


def test_ci_writes_with_the_key_from_the_environment_and_gains_no_pin(book):
    table = write_table([row("a", "a")])
    assert "not here" in cli("import", table, LEDGER_HOME="ci").stderr
    ci = {"LEDGER_HOME": "ci", "LEDGER_PRIVATE_KEY": key_file().read_text().replace("\n", "\\n")}
    assert cli("import", table, **ci).returncode == 0
    assert cli("verify", **ci).returncode == 3
    assert ledger.import_logs(book, write_table([row("b", "b")], "b.csv"))[0].new
    assert ledger.recompute_scores(book).ok


def test_init_never_overwrites(book):
    before = snapshot(".")
    origin = book.verifier_key.partition("+")[0]
    for arguments in ([], ["."], ["new", "--origin", origin], ["new", "--origin", "a b"]):
        assert cli("init", *arguments).returncode == 2
    assert snapshot(".") == before


@pytest.mark.parametrize("endorsed", [True, False])
def test_a_successor_names_the_damaged_ledger(filled, endorsed):
    write_lines(filled, read_lines(filled)[:-3])
    if not endorsed:
        key_file().unlink()
    assert cli("init", "next", "--continues", filled.path).returncode == 0
    result = ledger.verify("next")
    assert result.ok and result.signed_by != filled.verifier_key
    assert (result.continues.key, result.continues.size) == (filled.verifier_key, 16)
    assert result.continues.endorsed is endorsed
    assert codes(ledger.verify("next", key=filled.verifier_key)) == ["wrong-key"]


def test_trust_does_not_silently_replace_a_pin(book):
    origin = book.verifier_key.partition("+")[0]
    impostor = str(other_key(origin).verifier)
    assert cli("trust", impostor).returncode == 2
    assert cli_json("trust", impostor, "--replace")[1]["pins"][0]["key"] == impostor
    assert cli("verify").returncode == 1
    assert cli("trust", "--remove", origin).returncode == 0
    assert cli("verify").returncode == 3


def test_a_key_file_as_an_editor_saves_it(book):
    Path("key.txt").write_bytes(f"\ufeff# ours\r\n\r\n {book.verifier_key} \r\n".encode())
    assert ledger.verify(book, key="key.txt").ok


def test_a_key_file_whose_name_looks_like_a_key(book):
    name = "ours+0123abcd+key.txt"
    Path(name).write_text(book.verifier_key)
    assert ledger.verify(book, key=name).ok


def test_unusable_keys_are_refused_and_a_private_one_is_not_echoed(book):
    shutil.copy(key_file(), "private.pem")
    pem = key_file().read_text()
    for key in ("", "absent.vkey", "private.pem", pem, "x" + book.verifier_key):
        done = cli("verify", f"--key={key}")
        assert done.returncode == 2 and pem.split("\n")[1][:20] not in done.stderr


@pytest.mark.parametrize(
    "point",
    ["01" + "00" * 31, "00" * 32, "ec" + "ff" * 30 + "7f", "ee" + "ff" * 30 + "7f"],
    ids=["identity", "order 4", "order 2", "non-canonical"],
)
def test_weak_keys_are_refused(point):
    data = b"\x01" + bytes.fromhex(point)
    key_id = hashlib.sha256(b"o\n" + data).hexdigest()[:8]
    text = f"o+{key_id}+{base64.b64encode(data).decode()}"
    with pytest.raises(ledger.LedgerError, match="weak"):
        parse_key(text)


def test_a_signature_has_one_form():
    key = other_key("o")
    signature = key.sign(b"m")
    larger = (int.from_bytes(signature[32:], "little") + ORDER).to_bytes(32, "little")
    assert key.verifier.verifies(signature, b"m")
    assert not key.verifier.verifies(signature[:32] + larger, b"m")
    assert not key.verifier.verifies(signature + b"m", b"")
