"""Rewrites the commonest syntax of later Pythons, line for line, for the parser of this one."""

import ast
import re
import warnings

_MAX_REPAIRS = 30
_PARAMETERS = r"\[(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*+\])*+\])*+\]"
_ALIAS = re.compile(rf"^( *)type (\w+)(?:{_PARAMETERS})? *=", re.MULTILINE)
_GENERIC = re.compile(rf"^( *(?:async )?(?:def|class) \w+)({_PARAMETERS})(\(?)", re.MULTILINE)
_EXCEPTIONS = re.compile(r"^( *except )([\w.]+(?:, [\w.]+)+):", re.MULTILINE)


def _without_parameters(found: re.Match[str]) -> str:
    breaks = "\n" * found[2].count("\n")
    return f"{found[1]}({breaks}" if found[3] else f"{found[1]}({breaks})"


def _requoted(line: str) -> str:
    """Since 3.12, a field of an f-string may hold the string's own quotes, and backslashes."""
    outer, inner = "\"'" if 'f"' in line else "'\""
    return re.sub(
        r"\{[^{}]*\}", lambda field: field[0].replace(outer, inner).replace("\\", ""), line
    )


def rewritten(text: str) -> str | None:
    """None if it still cannot be parsed."""
    text = _GENERIC.sub(_without_parameters, _ALIAS.sub(r"\1\2 =", text))
    lines = _EXCEPTIONS.sub(r"\1(\2):", text).split("\n")
    for _ in range(_MAX_REPAIRS):
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse("\n".join(lines))
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
            if not re.search(r"\bf[\"']", lines[at]) or _requoted(lines[at]) == lines[at]:
                return None
            lines[at] = _requoted(lines[at])
        except (ValueError, RecursionError, MemoryError):
            return None
        else:
            return "\n".join(lines)
    return None
