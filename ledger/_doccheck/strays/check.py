"""Reports the strays that are evidently the project's."""

import posixpath
from collections.abc import Mapping

from ledger._doccheck.findings import DocFindings, hint
from ledger._doccheck.strays.mentions import Kind
from ledger._doccheck.strays.points import points
from ledger._doccheck.strays.survey import Stray, Survey


def check_strays(survey: Survey, findings: Mapping[Kind, DocFindings]) -> None:
    """One finding for a name on a page, unless a certain check has dealt with it."""
    reported = {key for own in findings.values() for key in own.missing}
    # A known difference is no sign that its page is about something else.
    certain = {name for _, name in reported}.difference(*(own.doubted for own in findings.values()))
    for mention in survey.own():
        # The other checks confirm the rest.
        if mention.kind == "file" or "setting" in mention.signs or "command" in mention.signs:
            findings[mention.kind].holds()
    heaviest: dict[tuple[str, str], tuple[float, Stray]] = {}
    for stray in survey.strays(lambda name: name not in certain):
        key = (stray.place.file, stray.mention.name)
        weight = points(stray) if stray.place.binding else 0
        is_reported = (key[0], posixpath.basename(key[1])) in reported
        if not is_reported and (key not in heaviest or weight > heaviest[key][0]):
            heaviest[key] = weight, stray
    for weight, stray in heaviest.values():
        code, message = _finding(stray)
        own = findings["name" if code == "unknown-name" else stray.mention.kind]
        own.record(False if weight > 0 else None, stray.place, code, message + hint(stray.nearest))


def _finding(stray: Stray) -> tuple[str, str]:
    name, kind = stray.mention.name, stray.mention.kind
    if kind == "option":
        return "unknown-option", f"No command has the option {name}."
    if kind == "command":
        return "unknown-command", f"The project has no command {name}."
    if kind == "file":
        return "missing-path", f"There is no {name}."
    if kind == "variable" and stray.signs.keys() & {"environment", "own_prefix", "shared_prefix"}:
        return "unknown-variable", f"Nothing reads the environment variable {name}."
    if "setting" in stray.signs:
        return "unknown-setting", f"Nothing reads the setting {name}."
    return "unknown-name", f"The code has no {name}."
