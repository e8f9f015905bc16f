"""An audit's findings as SARIF 2.1.0, for code review tools."""

import os
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from ledger._audit.audit import AuditReport
from ledger._model.problems import DOUBTED, Problem
from ledger._report.text import safe

# What was not checked keeps an audit from passing, so it must not look like a mere remark.
_LEVELS = {"error": "error", "unchecked": "warning", "warning": "note"}


def sarif(report: AuditReport) -> dict[str, Any]:
    codes = sorted({problem.code for problem in report.problems})
    # GitHub drops a result that has no place.
    places = [check.audit for check in report.checks] + [audit.ledger for audit in report.ledgers]
    elsewhere = next(filter(None, places), ".")
    stopped = any(code.startswith("check-") for code in codes)
    run = {
        "tool": {
            "driver": {
                "name": "ledger",
                "version": version("eval-ledger"),
                "rules": [{"id": code} for code in codes],
            }
        },
        "invocations": [{"executionSuccessful": not stopped, "exitCode": report.exit_code}],
        "results": [_result(problem, elsewhere) for problem in report.problems],
        "properties": {"checks": report.checks, "notChecked": report.not_checked},
    }
    return {"version": "2.1.0", "runs": [run]}


def _result(problem: Problem, elsewhere: str) -> dict[str, Any]:
    doubt = problem.doubt
    whose = f"Run {problem.run}:" if doubt or problem.code == DOUBTED else None
    text = safe(" ".join(filter(None, [whose, problem.message, problem.advice])))
    # In a message, brackets would make a link and braces a placeholder.
    escapes = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    place = {
        "artifactLocation": {
            "uri": quote((problem.file or elsewhere).replace(os.sep, "/"), errors="surrogateescape")
        },
        "region": {"startLine": problem.line or 1},
    }
    result: dict[str, Any] = {
        "ruleId": problem.code,
        "level": "warning" if doubt and doubt.stands else _LEVELS[problem.severity],
        "message": {"text": text.translate(str.maketrans(escapes))},
        "locations": [{"physicalLocation": place}],
        "properties": {"severity": problem.severity} | ({"doubt": doubt} if doubt else {}),
    }
    if doubt and doubt.accepted:
        reason = safe(doubt.accepted)
        result["suppressions"] = [
            {"kind": "external", "status": "accepted", "justification": reason}
        ]
    return result
