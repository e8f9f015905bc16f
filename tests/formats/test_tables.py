import gzip
import hashlib
import json
from pathlib import Path

import pytest
from support import cli, cli_json, codes, outcomes, row, score, snapshot, write_table

import ledger
from ledger._formats import json_stream

CLEAN = (
    "id,prompt,response,expected,confidence,input_tokens\n"
    'a,Sum?,"Well,\nAnswer: 4",4,0.9,1200\n'
    "b,Café?,no,yes,0.5,7\n"
    "c,Unknown?,ESCALATE,ESCALATE,,\n"
)
ROWS = [
    {
        "id": "a",
        "prompt": "Sum?",
        "response": "Well,\nAnswer: 4",
        "expected": 4,
        "input_tokens": 1200,
    },
    {"id": "b", "prompt": "Café?\u2028", "response": "no", "expected": "yes", "input_tokens": 7.0},
    {"id": "c", "prompt": "Unknown?", "response": "ESCALATE", "expected": "ESCALATE"},
]
JSONL = "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in ROWS)
SAVED = {
    "clean.csv": CLEAN,
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.CSV": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": CLEAN.replace(",", ";").replace("0.9", "0,9"),
    "sep.csv": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs.tsv": CLEAN.replace(",", "\t"),
    "header.csv": CLEAN.replace("id,prompt,response", " ID ,Prompt,RESPONSE").replace("t_t", "t T"),
    "blank.csv": "\n" + CLEAN.replace("\nb,", "\n\n,,,,,\n  \nb,") + "\n\n",
    "title.csv": 'Results, "final" run\nexported today,,\n\n' + CLEAN,
    "padded.csv": CLEAN.replace(",", ", "),
    "spreadsheet.csv": CLEAN.replace("0.9,1200", '90%,"1,200"').replace("0.5", "N/A"),
    "trailing.csv": CLEAN.replace("tokens\n", "tokens,\n").rstrip(),
    "no-suffix": CLEAN,
    "ruled.csv": CLEAN.replace("tokens\n", "tokens\n---,---,---,---,---,---\n"),
    "lines.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "lines.json": JSONL,
    "array.json": json.dumps(ROWS, indent=1),
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it_gives_the_same_result(name, zipped, monkeypatch):
    monkeypatch.setattr(json_stream, "_BLOCK", 7)
    data = SAVED[name].encode()
    path = Path(name + ".gz" * zipped)
    path.write_bytes(gzip.compress(data) if zipped else data)
    report = ledger.check(path)
    assert outcomes(report) == {"correct": 1, "wrong": 1, "abstained": 1}
    assert report.ok and report.runs[0].input_tokens == 1207
    assert codes(report) == ["skipped-lines"] * (name == "title.csv")


HEADER = "id,prompt,response,expected\n"
LINE = '{"id": %s, "prompt": "q", "response": "r", "expected": "e"}\n'
REFUSED = {
    "empty.csv": ("", "it is empty"),
    "header.csv": (HEADER, "no rows"),
    "column.csv": ("prompt,answer,expected\nq,r,e\n", "line 1: there is no column 'response'"),
    "twice.csv": ("prompt,response,Response,expected\nq,r,s,e\n", "two columns named 'response'"),
    "wide.csv": (HEADER + "a,q,r,e\nb,q,1,250,1250\n", "line 3: the row has 5 cells"),
    "shifted.csv": ("prompt,response,expected,\nq,Paris, France,Paris\n", "line 2: the row has 4"),
    "short.csv": (HEADER + 'a,"q\nq",r,e\nb,q\n', "line 4: the row has 2 cells"),
    "quote.csv": (HEADER + 'a,q,"r,e\nb,q,r,e\n', "line 2: its quoting is broken"),
    "total.csv": (HEADER + "a,q,r,e\nTotal,,,\n", "line 3: it has no expected answer"),
    "same-id.csv": (HEADER + "a,q,r,e\na,q,s,e\n", "line 3: the id 'a' is also on line 2"),
    "repeat.csv": ("prompt,response,expected,repeat\nq,r,e,1\n", "no id column"),
    "model.csv": ("model,prompt,response,expected\nm,q,r,e\n,q,r,e\n", "line 3: it names no model"),
    "scale.csv": ("prompt,response,expected,confidence\nq,r,e,8\n", "line 2: confidence must be"),
    "cost.csv": ('prompt,response,expected,cost\nq,r,e,"1,234"\n', "line 2: cost must be"),
    "latin.csv": ((HEADER + "a,q,r,e\nb,é,r,e\n").encode("cp1252"), "line 3: it is not UTF-8"),
    "utf16.csv": (CLEAN.encode("utf-16"), "--encoding utf-16"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-9], "gzip data is damaged"),
    "ids.jsonl": (LINE % "7" + LINE % '"7"', 'line 2: the ids "7" here and 7 on line 1'),
    "torn.jsonl": (LINE % "1" + (LINE % "2")[:-9], "line 2: it is not valid JSON"),
    "keys.jsonl": (
        LINE % "1" + LINE % '2, "response": "x"',
        "line 2: the key 'response' occurs twice",
    ),
    "deep.jsonl": (
        LINE % "1" + LINE % ('2, "x": ' + "[" * 200 + "]" * 200),
        "line 2: it is nested",
    ),
    "deeper.json": ("[" * 10**6, "nested more than"),
    "long.jsonl": (LINE % "1" + "x" * 2**25, "line 2: it is longer than the limit"),
    "cut.json": (json.dumps(ROWS, indent=1)[:-2], "not valid JSON"),
    "object.json": (json.dumps({"rows": 3}, indent=1), "with the keys 'rows'"),
    "zip.eval": (b"PK\x03\x04junk", "zip is damaged"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_file_place_and_cause_and_writes_nothing(book, name):
    content, message = REFUSED[name]
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    good = write_table([row("a", "a")], "good.csv")
    before = snapshot(book.path)
    with pytest.raises(ledger.LedgerError) as refusal:
        ledger.import_logs(book, [good, name])
    assert str(refusal.value).startswith(name) and message in str(refusal.value)
    assert snapshot(book.path) == before


def test_a_gzip_bomb_is_refused():
    Path("bomb.csv.gz").write_bytes(gzip.compress(b"\n" * 2**24) * 1000)
    with pytest.raises(ledger.LedgerError, match="unzips to more than the limit"):
        ledger.check("bomb.csv.gz")


def test_another_encoding_is_read_when_named():
    Path("t.csv").write_text(CLEAN, encoding="utf-16")
    assert cli("check", "t.csv", "--encoding", "utf-16").returncode == 0
    assert cli("check", "t.csv", "--encoding", "base64").returncode == 2


def test_import_records_the_source_and_is_idempotent(book):
    table = write_table([row("a", "a", model=name, note="kept") for name in ("x", "y")])
    assert [run["new"] for run in cli_json("import", table)[1]["runs"]] == [True, True]
    before = snapshot(book.path)
    renamed = table.rename("renamed.csv")
    assert [run.new for run in ledger.import_logs(book, renamed)] == [False, False]
    assert snapshot(book.path) == before
    body = next(book.records(kind="run")).body
    assert body["source"]["sha256"] == hashlib.sha256(renamed.read_bytes()).hexdigest()
    assert body["row_ids"] and next(book.records(kind="prompt")).body["extra"] == {"note": "kept"}
    again = ledger.import_logs(book, renamed, ledger.ImportOptions(matcher="exact"))
    assert [one.code for one in again[0].findings] == ["imported-twice"]


def test_check_writes_nothing():
    table = write_table([row("a", "a")])
    assert cli("check", table).returncode == 0
    assert list(Path().iterdir()) == [table]


def test_grades_decide_only_once_their_meaning_is_stated():
    table = write_table(
        [{"q": "?", "said": "x", "expected": "y", "grade": grade} for grade in "AABC"]
    )
    columns = {"prompt": "q", "response": "said"}
    undeclared = ledger.check(table, ledger.ImportOptions(columns=columns))
    assert (undeclared.exit_code, codes(undeclared)) == (3, ["unused-grades"])
    assert ledger.check(table, ledger.ImportOptions(columns=columns | {"grade": ""})).ok
    grades = {"A": "correct", "B": "wrong"}
    with pytest.raises(ledger.LedgerError, match="line 5: nothing says what the grade 'C' means"):
        ledger.check(table, ledger.ImportOptions(columns=columns, grades=grades))
    report = ledger.check(
        table, ledger.ImportOptions(columns=columns, grades=grades | {"c": "abstained"})
    )
    assert (score(report, "task_score").value, score(report, "over_escalation_rate").value) == (
        0.5,
        0.25,
    )


def test_a_named_column_or_tag_must_exist():
    for name in ("t.csv", "t.jsonl"):
        table = write_table([row("a", "a")], name)
        for flags in (["--tag", "topic"], ["--column", "error=failure"], ["--grade", "A=correct"]):
            assert cli("check", table, *flags).returncode == 2, (name, flags)


def test_two_spellings_of_a_label_are_pointed_out():
    table = write_table([row("a", "a", shape=shape) for shape in ("judge", "Judge")])
    assert codes(ledger.check(table)) == ["near-duplicate-label"]


@pytest.mark.parametrize(
    "text",
    [
        'prompt\tresponse\texpected\n"To be\ta\tb\nq\tb\tc\nsize 5"\t5\t5\n',
        "prompt;response;expected\nq;0.5;0,5\n",
        "prompt,response,expected\nq,NULL,ESCALATE\nq,1,1\n",
        'prompt,response,expected\nq,Paris,"[""Paris"", ""Lutetia""]"\n',
    ],
)
def test_a_cell_that_may_not_mean_what_it_says_is_pointed_out(text):
    Path("t.csv").write_text(text)
    assert codes(ledger.check("t.csv")) == ["odd-cell"]


def test_redaction_changes_no_verdict_and_spares_ordinary_data(book):
    rows = [
        row("9f3a77c1", "41bb02de", note="Locker key: 41bb02de, other key: 9f3a77c1"),
        row("HUNTER2024", "hunter2024", password="hunter2024", topic="Basic Mathematics"),
    ]
    model = "https://user:FAKE-KEY-123@host.example/v1"
    ledger.import_logs(book, write_table([one | {"model": model} for one in rows]))
    assert [one.body["outcome"] for one in book.records(kind="verdict")] == ["wrong", "correct"]
    stored = b"".join(snapshot(book.path).values())
    assert b"Basic Mathematics" in stored and b"FAKE-KEY-123" not in stored


@pytest.mark.parametrize(
    ("flags", "correct"),
    [
        ([], 1),
        (["--tolerance", "1%"], 2),
        (["--pattern", r"<(\S+)>"], 1),
        (["--pattern", r"<(\S+)>|^(\S+)$", "--tolerance", "0.5"], 3),
        (["--matcher", "maths"], 2),
    ],
)
def test_check_and_import_take_the_same_rules(book, flags, correct):
    rows = [row("NYC", "New York", accepted='["NYC"]'), row("100.5", "100")]
    table = write_table([*rows, row("<7> 8 9", "7"), row("2(x+1)", "2x+2")])
    assert cli("import", table, *flags).returncode == 0
    checked = cli_json("check", table, *flags)[1]["runs"][0]["counts"][0]["outcomes"]
    assert checked["correct"] == outcomes(ledger.recompute_scores(book))["correct"] == correct


@pytest.mark.parametrize(
    "options", [{"pattern": "("}, {"parser": "pattern"}, {"tolerance": "-1"}, {"tolerance": "near"}]
)
def test_rules_that_cannot_be_used_are_refused(options):
    with pytest.raises(ledger.LedgerError) as refusal:
        ledger.check(write_table([row("a", "a")]), ledger.ImportOptions(**options))
    assert refusal.value.code == "bad-option"


@pytest.mark.parametrize("order", [1, -1])
def test_the_first_bad_row_is_named_whichever_step_refuses_it(book, monkeypatch, order):
    monkeypatch.setattr("ledger._store.drafts.MAX_BODY_BYTES", 1000)
    too_large, no_answer = row("a" * 1000, "a"), row("a", "")
    table = write_table([row("a", "a"), *[too_large, no_answer][::order]], "t.jsonl")
    with pytest.raises(ledger.LedgerError, match=f"line 2: it{'s response' * (order == 1)} "):
        ledger.import_logs(book, table)
