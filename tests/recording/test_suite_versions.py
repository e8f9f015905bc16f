"""A shipped suite's earlier version stays known, and its runs go on as they began."""

import re
import shutil

import pytest
from support import codes, read_records, recompute, rewrite

import ledger
from ledger._formats.suites.names import SHIPPED_SUITES
from ledger._formats.suites.suite import load_suite, shipped_names
from ledger._formats.suites.templates import fill

FIRST, LATEST = (own.suite for own in SHIPPED_SUITES["escalation"])
# What the two releases with version 1 stored for `run("escalation")`.
RELEASED_FINGERPRINTS = [
    "2fdf9512c23fa314a56d89722ef7766f478d6c242abc31637bc4548329749daa",
    "134216bafdd048755f9bfe4c07c108471dc2d83007d9ec999767ec0cbfd88d25",
]


def run(suite, asked=None, label=None, **limits):
    def ask(messages):
        if asked is not None:
            asked.append(messages[0]["content"])
        return "4"

    options = ledger.RunOptions(limit=4, label=label)
    return ledger.run_suite(suite, ledger.Model("m", function=ask), options, **limits)


def of_suites(report):
    return {"not-the-suite", "other-items", "suite-not-compared"} & set(codes(report))


def test_no_latest_prompt_shows_a_placeholder():
    for name in shipped_names():
        for version, has_one in ((name, False), (f"{name}@1", True)):
            for shape in (suite := load_suite(version)).shapes.values():
                assert (
                    bool(re.search("<.*>|id like|YYYY", fill(shape.system, suite.slots))) is has_one
                )


@pytest.mark.parametrize("fingerprint", RELEASED_FINGERPRINTS)
def test_the_same_command_goes_on_with_a_run_of_version_1(book, fingerprint):
    run("escalation@1", max_calls=1)
    records = read_records(book)
    records[1]["body"]["fingerprint"] = fingerprint
    rewrite(book, records)
    shutil.rmtree("home/seen")
    report = run("escalation", asked := [])
    assert (report.run, report.state, report.sent) == ("1", "finished", 3)
    assert all("<0 to 1>" in text for text in asked) and "earlier-suite" in codes(report)
    assert run("escalation").sent == run("escalation@1").sent == 0
    assert run("escalation", asked := [], "mended").sent == 4 and "<" not in "".join(asked)
    assert recompute(book).ok and not of_suites(recompute(book))


def test_each_run_is_held_to_its_own_version(book):
    def replicated(suite):
        return ledger.replicate(book.path, key=book.verifier_key, suite=suite)

    run("escalation@1")
    assert replicated("escalation").answers.suites == {"escalation": FIRST}
    assert of_suites(replicated("escalation@2")) == {"not-the-suite"}
    assert run("escalation@2").sent == 4 and run("escalation").run != "1"
    report = replicated("escalation")
    assert report.answers.suites == {"escalation@1": FIRST, "escalation": LATEST}
    assert report.ok and not of_suites(report)


@pytest.mark.parametrize(
    ("digest", "found"), [(LATEST, {"not-the-suite"}), (FIRST, set()), ("0" * 64, set())]
)
def test_the_prompts_of_version_1_under_each_digest(book, digest, found):
    run("escalation@1")
    records = read_records(book)
    records[1]["body"]["suite"]["sha256"] = digest
    rewrite(book, records)
    assert of_suites(recompute(book)) == found
