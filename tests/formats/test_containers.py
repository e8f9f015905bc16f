"""One table, saved in every ordinary way, and files that only look like one."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import pickle
import sqlite3
import sys
import tarfile
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow.parquet
import pytest
import zstandard
from support import codes, outcomes, row, write_table

import ledger

FRAME = pd.DataFrame(
    {
        "id": [1, 2, 3, 4],
        "prompt": ["Sum?", "Café?", "Unknown?", None],
        "response": ["Well,\nAnswer: 4", "no", "ESCALATE", None],
        "expected": ["4", "yes", "ESCALATE", "0.1"],
        "input_tokens": [1200, 7, None, None],
        "note": ["a", None, None, "d"],
    }
)
ORIENTS = ("columns", "index", "records", "split", "table")
COMPRESSORS = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstandard}


def dumping(make, **options):
    return lambda name: Path(name).write_text(json.dumps(make(), **options))


WAYS = {
    **{f"t.csv{suffix}": FRAME.to_csv for suffix in COMPRESSORS},
    **{f"{one}.json": lambda name, one=one: FRAME.to_json(name, orient=one) for one in ORIENTS},
    **{
        f"{one}-indented.json.xz": lambda name, one=one: FRAME.to_json(name, orient=one, indent=1)
        for one in ORIENTS
    },
    "lines.jsonl.zst": lambda name: FRAME.to_json(name, orient="records", lines=True),
    "lists.json": dumping(lambda: FRAME.to_dict("list")),
    "tight.json": dumping(lambda: FRAME.set_index("id").to_dict("tight")),
    "wrapped.json": dumping(lambda: {"rows": FRAME.to_dict("records")}, indent=2),
    "arrays.json": dumping(lambda: [list(FRAME), *FRAME.to_numpy().tolist()]),
    "twice.csv": lambda name: pd.read_csv(io.StringIO(FRAME.to_csv())).to_csv(name),
    "t.parquet": FRAME.to_parquet,
    "index.parquet": FRAME.set_axis([9, 3, 5, 1]).to_parquet,
    "range.parquet": FRAME.drop(columns="id").set_axis(pd.RangeIndex(1, 5, name="id")).to_parquet,
    "categories.parquet": FRAME.astype("category").to_parquet,
    "groups.parquet": lambda name: FRAME.to_parquet(name, row_group_size=3, use_dictionary=False),
    "t.xlsx": FRAME.to_excel,
    "moved.xlsx": lambda name: FRAME.to_excel(name, startrow=3, startcol=2, index=False),
}


def stored(book, name, **options):
    ledger.import_logs(book, name, ledger.ImportOptions(**options))
    return [[one.body for one in book.records(kind=kind)] for kind in ("prompt", "response")]


def check(name, **options):
    return ledger.check(name, ledger.ImportOptions(**options))


def refusal(name, **options):
    with pytest.raises(ledger.LedgerError) as refused:
        check(name, **options)
    return str(refused.value)


@pytest.mark.parametrize("name", WAYS)
def test_every_container_gives_the_same_records(book, name):
    WAYS[name](name)
    prompts, responses = stored(book, name)
    assert [(one["item"], one["input"], one["expected"], one.get("extra")) for one in prompts] == [
        ("1", "Sum?", "4", {"note": "a"}),
        ("2", "Café?", "yes", None),
        ("3", "Unknown?", "ESCALATE", None),
        ("4", "", "0.1", {"note": "d"}),
    ]
    assert [(one["text"], one.get("input_tokens")) for one in responses] == [
        ("Well,\nAnswer: 4", 1200),
        ("no", 7),
        ("ESCALATE", None),
        ("", None),
    ]
    assert "skipped-lines" not in codes(check(name))


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.parquet", "t.xlsx"])
def test_a_saved_index_is_an_id_only_if_named_as_one(book, name):
    frame = FRAME.drop(columns="id").set_axis(list("wxyz"))
    getattr(frame, "to_" + name[2:].replace("xlsx", "excel"))(name)
    assert [one["item"] for one in stored(book, name, columns={"id": "index"})[0]] == list("wxyz")


def test_json_that_is_not_one_row_is_never_read_as_one():
    batch = {"prompt": ["a", "b"], "response": ["1", "2"], "expected": ["1", "2"]}
    assert "are a batch" in check(write_table([batch, batch], "t.jsonl")).problems[0].message
    for change, cause in [(["1"], "not have the same rows"), (["1", None], "row 2: it has no exp")]:
        assert cause in refusal(write_table([batch | {"expected": change}], "t.jsonl"))
    FRAME.to_json("t.json", orient="values")
    assert 'orient="records"' in refusal("t.json")
    assert outcomes(check(write_table([row([2, 3], [2, 3])], "t.jsonl"))) == {"correct": 1}


def test_each_wrapping_key_is_a_run_and_a_model_beside_them_is_theirs():
    whole = {"model": "m", "accuracy": 1, "dev": [row("a", "a")], "test": [row("a", "b")] * 2}
    report = check(write_table([whole], "t.jsonl"))
    assert [(run.model, run.task) for run in report.runs] == [("m", "t/dev"), ("m", "t/test")]
    assert "'accuracy'" in report.problems[0].message


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.parquet", "t.xlsx"])
def test_nested_columns_and_chat_messages(book, name):
    asked = [{"role": "user", "content": "It's 6 * 7?"}]
    said = [*asked, {"role": "assistant", "content": "42"}]
    gold = {"answers": ["7", "42"], "topic": "sums"}
    frame = pd.DataFrame([{"messages": said, "gold": gold, "gold.topic": "own"}] * 2)
    if name != "t.parquet":
        # As it is after a trip through Parquet, with NumPy's arrays for lists.
        frame = pd.read_parquet(io.BytesIO(frame.to_parquet()))
    getattr(frame, "to_" + name[2:].replace("xlsx", "excel"))(name)
    columns = {"response": "messages[-1].content", "expected": "gold.answers.1"}
    prompts, responses = stored(book, name, columns=columns, tags=["gold.topic"])
    assert (prompts[1]["input"], prompts[1]["expected"]) == (asked, "42")
    assert (prompts[1]["tags"], responses[1]["text"]) == ({"gold.topic": "own"}, "42")
    assert outcomes(check(name, columns=columns | {"response": "messages"})) == {"correct": 2}
    assert "'messages[2].content'" in refusal(
        name, columns=columns | {"response": "messages[2].content"}
    )
    assert "'gold.key'" in refusal(name, columns=columns | {"expected": "gold.key"})


def test_a_table_may_have_no_prompt():
    table = write_table([{"question": n, "response": n % 7, "expected": n % 5} for n in range(70)])
    report = check(table)
    assert (report.exit_code, codes(report)) == (0, ["absent-column"])
    assert outcomes(report) == {"correct": 10, "wrong": 60}
    assert codes(check(table, columns={"prompt": ""})) == []


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_a_table_of_grades_alone_says_that_it_rests_on_them(name):
    table = write_table([{"id": n, "grade": n % 2} for n in range(80)], name)
    assert "--grade 1=correct" in refusal(table)
    report = check(table, grades={"1": "correct", "0": "wrong"})
    assert (report.exit_code, outcomes(report)) == (3, {"correct": 40, "wrong": 40})
    assert sorted(codes(report)) == ["absent-column", "stored-grades"]
    assert {one.basis for one in report.scores} == {"grades"}


@pytest.mark.parametrize("cell", ["['a', 'b']", "['a' 'b']", "[np.str_('a'), np.str_('b')]"])
def test_an_expected_list_as_python_prints_it_is_that_list(cell):
    report = check(write_table([row(reply, cell) for reply in ('["a", "b"]', cell, "ab")]))
    assert outcomes(report) == {"correct": 2, "wrong": 1}
    assert "as Python prints it" in report.problems[-1].message


@pytest.mark.parametrize("cell", ["4-Mar", "Mar-04", "04. Mrz", "3/4/2026", "2026-03-04 00:00:00"])
def test_an_expected_answer_that_became_a_date_is_named(cell):
    (problem,) = check(write_table([row("3/4", cell)])).problems
    assert problem.code == "odd-cell" and "date" in problem.message


@pytest.mark.parametrize(
    ("reply", "expected", "cause"),
    [
        ("4 March 2020", 1583280000000, "a date, as pandas"),
        ("1960-01-02", -315532800000, "a date, as pandas"),
        ("3/4", "46085", "as a spreadsheet counts days"),
        ("2020-03-04", "2020-03-04T00:00:00.000000", "the time 00:00:00"),
        ("10:30", "10:30:00.000000000", "a date or time"),
        ("0.123456789012", 0.123456789, "rounded to 10 decimals"),
        ("1e-12", 0.0, "rounded to 10 decimals"),
        ("a", "('a', 'b')", "as Python prints it"),
        ("1/2", "46085", None),
        ("In 2020, 7", 1583280000001, None),
        ("1e-05", 0.00001, None),
    ],
)
def test_an_expected_answer_that_saving_changed_is_named(reply, expected, cause):
    report = check(write_table([row(reply, expected)], "t.jsonl"))
    said = [one.message for one in report.problems if one.code == "odd-cell"]
    assert cause in said[0] if cause else not said


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_an_index_that_lost_its_name_is_not_dropped_in_silence(orient):
    frame = pd.DataFrame([row("a", "a", id=1, model=model) for model in "mn"])
    frame.set_index(["model", "id"]).to_json("t.json", orient=orient)
    assert "reset_index()" in check("t.json").problems[0].message
    assert not codes(check("t.json", columns={"id": ""}))


def test_a_whole_number_made_a_float_is_equal_or_named():
    table = write_table([row("4", 4.0)])
    assert (outcomes(check(table)), codes(check(table))) == ({"correct": 1}, [])
    assert "odd-cell" in codes(check(table, matcher="exact"))


@pytest.mark.parametrize("orient", ORIENTS)
def test_in_a_folder_a_frame_with_a_bad_row_is_named(orient):
    write_table([row("a", "a")])
    FRAME.assign(expected=["4", None, "a", "b"]).to_json("t.json", orient=orient)
    assert [one.file for one in check(".").problems] == ["t.json"]


def test_a_second_response_column_that_pandas_renamed_is_named():
    table = write_table([row("a", "a") | {"response.1": "b"}])
    assert "response.1" in check(table).problems[0].message
    assert outcomes(check(table, columns={"response": "response.1"})) == {"wrong": 1}


@pytest.mark.parametrize("orient", ["list", "dict"])
def test_tables_of_columns_under_keys_are_runs(orient):
    whole = {"a": FRAME.to_dict(orient), "b": FRAME[:1].to_dict(orient), "model": "m"}
    report = check(write_table([whole], "t.jsonl"))
    runs = [(run.model, run.task, run.calls) for run in report.runs]
    assert runs == [("m", "t/a", 4), ("m", "t/b", 1)]
    one = {"prompt": [{"role": "user", "content": "?"}], "response": [1], "expected": [1]}
    assert outcomes(check(write_table([{"a": one, "b": one}], "t.jsonl"))) == {"correct": 2}


def test_class_numbers_in_parquet_are_named():
    table = pyarrow.table({"prompt": ["Good?"], "response": ["pos"], "expected": [1]})
    features = {"expected": {"names": ["neg", "pos"], "_type": "ClassLabel"}}
    described = {"huggingface": json.dumps({"info": {"features": features}})}
    pyarrow.parquet.write_table(table.replace_schema_metadata(described), "t.parquet")
    assert any("1 for 'pos'" in one.message for one in check("t.parquet").problems)


def workbook(*rows, shown=None, merged=None):
    book = openpyxl.Workbook()
    for cells in (("prompt", "response", "expected", "confidence", "model"), *rows):
        book.active.append(cells)
    book.active["C2"].number_format = shown or book.active["C2"].number_format
    if merged:
        book.active.merge_cells(merged)
    book.save("t.xlsx")
    return "t.xlsx"


def rezipped(name, old, new):
    with zipfile.ZipFile(name) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    assert any(old in data for data in parts.values())
    with zipfile.ZipFile(name, "w") as archive:
        for part, data in parts.items():
            archive.writestr(part, data.replace(old, new))
    return name


@pytest.mark.parametrize(
    ("value", "shown", "cause"),
    [
        (datetime.datetime(2026, 3, 4), "d-mmm", "is a date or time cell"),
        (0.75, "# ?/?", "shown as a fraction"),
        (123456789012345678, None, "only 15 digits"),
        ("=1+1", None, "formula with no stored value"),
        ("a" * 40_000, None, "cut at Excel's limit"),
    ],
    ids=range(5),
)
def test_an_answer_that_excel_changed_is_refused(value, shown, cause):
    said = refusal(workbook(["q", "r", value, None, "m"], shown=shown))
    assert "sheet 'Sheet', row 2: in expected" in said and cause in said


def test_excel_cells_mean_what_they_show(book):
    name = workbook(["q", "7%", 0.07, 0.5, "m"], ["r", "=1+1", 2], shown="0%", merged="E2:E3")
    empty = b"<v></v>" if openpyxl.LXML else b"<v />"
    rezipped(name, b"<f>1+1</f>" + empty, b"<f>1+1</f><v>2</v>")
    rezipped(name, b'ref="A1:E3"', b'ref="A1:A1"')
    prompts, responses = stored(book, name)
    assert [one["expected"] for one in prompts] == ["7%", 2]
    assert [one["text"] for one in responses] == ["7%", "2"]
    # What XlsxWriter stores for any formula.
    assert "no stored value" in refusal(rezipped(name, b"</f><v>2", b"</f><v>0"))


@pytest.mark.parametrize(
    ("reply", "value", "shown", "kept", "warned"),
    [
        ("02134", 2134, "00000", "02134", False),
        ("3.14", 3.14159, "0.00", 3.14159, True),
        ("3.14159", 3.14159, "#,##0.00;[Red]-#,##0.00", 3.14159, False),
        ("13%", 0.125, "0%", "12.5%", True),
        ("2020-03-04", datetime.datetime(2020, 3, 4), "yyyy-mm-dd", "2020-03-04", True),
    ],
)
def test_a_number_format_that_hides_digits_is_named(book, reply, value, shown, kept, warned):
    name = workbook(["q", reply, value, None, "m"], shown=shown)
    assert stored(book, name)[0][0]["expected"] == kept
    assert ("odd-cell" in codes(check(name))) == warned


def test_a_blank_row_within_a_merged_cell_is_no_attempt():
    name = workbook(["q", "a", "a", None, "m"], [], ["r", "a", "b"], merged="E2:E4")
    assert outcomes(check(name)) == {"correct": 1, "wrong": 1}


@pytest.mark.parametrize("fault", ["total", "other names", "cut", "no extra"])
def test_in_a_folder_an_unread_workbook_is_named_and_an_unrelated_one_is_not(fault, monkeypatch):
    write_table([row("a", "a")])
    pd.DataFrame({"month": ["May"], "rent": [3]}).to_excel("budget.xlsx")
    name = workbook(["q", "a", "a", None, "m"], ["Total"] * (fault == "total"))
    if fault == "other names":
        rezipped(name, b">response<", b">model_answer<")
    elif fault == "cut":
        Path(name).write_bytes(Path(name).read_bytes()[:-99])
    elif fault == "no extra":
        monkeypatch.setitem(sys.modules, "openpyxl", None)
    report = check(".")
    assert (report.exit_code, [one.file for one in report.problems]) == (3, [name])


def test_each_sheet_with_the_columns_is_a_run_and_the_others_are_named():
    with pd.ExcelWriter("t.xlsx") as writer:
        pd.DataFrame({"accuracy": [1]}).to_excel(writer, sheet_name="Summary")
        FRAME.to_excel(writer, sheet_name="A", startrow=2)
        FRAME[:2].to_excel(writer, sheet_name="B")
        writer.sheets["A"]["A1"] = "Results"
    report = check("t.xlsx")
    assert [(run.task, run.calls) for run in report.runs] == [("t/A", 4), ("t/B", 2)]
    said = " ".join(problem.message for problem in report.problems)
    assert "'Summary'" in said and "1 row above the header" in said


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_several_streams_are_read_and_a_cut_or_damaged_one_is_refused(suffix):
    first, more = map(COMPRESSORS[suffix].compress, (b"prompt,response,expected\n", b"q,a,a\n"))
    (path := Path("t.csv" + suffix)).write_bytes(first + more * 2)
    assert outcomes(check(path)) == {"correct": 2}
    for last in (more[:-3], b"?" + more[1:]):
        path.write_bytes(first + more + last)
        assert "damaged or cut short" in refusal(path)


def tar(name):
    with tarfile.open(name, "w:gz") as archive:
        archive.add(write_table([row("a", "a")]))


def writing(data):
    return lambda name: Path(name).write_bytes(data)


MISTAKEN = {
    "git lfs pull": writing(b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"),
    "git annex get": writing(b"/annex/objects/SHA256E-s1--0.csv\n"),
    "git-annex": lambda name: Path(name).symlink_to(".git/annex/objects/a/b"),
    "git-crypt": writing(b"\0GITCRYPT\0\xff"),
    "tar archive": tar,
    "7z": writing(b"7z\xbc\xaf\x27\x1c\0"),
    "pickle": writing(pickle.dumps([1])),
    "Arrow": FRAME.to_feather,
    "SQLite": lambda name: sqlite3.connect(name).execute("create table t(a)").connection.close(),
    "HTML page": writing(b"\n\n<!DOCTYPE html>\n<html>"),
    "Parquet data is damaged": lambda name: writing(FRAME.to_parquet()[:-20])(name),
    "Excel data is damaged": lambda name: writing(Path(workbook()).read_bytes()[:-99])(name),
}


@pytest.mark.parametrize("name", ["log.eval", "log.csv"])
@pytest.mark.posix
@pytest.mark.parametrize("cause", MISTAKEN)
def test_a_file_that_is_something_else_is_called_that(cause, name):
    MISTAKEN[cause](name)
    assert cause in refusal(name)


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx"])
def test_without_the_extra_the_message_names_it(name, monkeypatch):
    WAYS[name](name)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    assert "pip install 'eval-ledger[tables]'" in refusal(name)
