"""Reports the strays that are evidently the project's."""

import posixpath
from collections.abc import Callable, Iterator, Mapping

from ledger._doccheck.findings import IT_WAS_IN, DocFindings, hint
from ledger._doccheck.strays.mentions import Kind, Stray
from ledger._doccheck.strays.points import points
from ledger._doccheck.strays.survey import Survey

Checks = Mapping[Kind, DocFindings]
# These have been counted as the project's, or are mere words of the text.
_NOT_IN_DOUBT = ("trace", "anywhere")


def check_strays(survey: Survey, checks: Checks) -> None:
    """One finding for a name on a page, unless a certain check has dealt with it."""
    for mention in survey.own():
        # The other checks confirm the rest.
        if mention.kind == "file" or "setting" in mention.signs or "command" in mention.signs:
            checks[mention.kind].holds()
    for claim, holds in survey.defaults.others():
        if not any(claim.key in own.compared for own in checks.values()):
            checks["default"].holds() if holds else checks["default"].undecided()
    heaviest: dict[tuple[str, str], tuple[float, Stray]] = {}
    for stray, is_reported in strays_of(survey, checks):
        key = (stray.place.file, stray.mention.name)
        weight = points(stray) if stray.place.binding else 0
        if not is_reported and (key not in heaviest or weight > heaviest[key][0]):
            heaviest[key] = weight, stray
    for weight, stray in heaviest.values():
        code, message = _finding(stray)
        own = checks["name" if code == "unknown-name" else stray.mention.kind]
        message += "" if stray.mention.kind == "default" else hint(stray.nearest)
        if weight > 0:
            own.differs(stray.place, code, message + _whereabouts(stray))
        elif stray.signs.keys().isdisjoint(_NOT_IN_DOUBT):
            own.undecided()


def _whereabouts(stray: Stray) -> str:
    version = stray.version
    return f"{IT_WAS_IN}{version.path} at commit {version.commit[:8]}." if version else ""


def strays_of(
    survey: Survey, checks: Checks, is_counted: Callable[[str], bool] = bool
) -> Iterator[tuple[Stray, bool]]:
    """Each with whether a certain check has reported it."""
    reported = {key for own in checks.values() for key in own.missing}
    # A known difference is no sign that its page is about something else.
    certain = {name for _, name in reported}.difference(*(own.doubted for own in checks.values()))
    for stray in survey.strays(lambda name: name not in certain and is_counted(name)):
        yield stray, (stray.place.file, posixpath.basename(stray.mention.name)) in reported
    verdicts = [pair for own in checks.values() for pair in own.compared.items()]
    differing = {key for key, verdict in verdicts if verdict is False}
    held = {key for key, verdict in verdicts if verdict}
    for stray, key in survey.defaults.strays():
        if key not in held:
            held.add(key)  # A row may give one default under two names.
            yield stray, key in differing


def _finding(stray: Stray) -> tuple[str, str]:
    name, kind = stray.mention.name, stray.mention.kind
    if kind == "default":
        return "wrong-default", f"The default of {name}, but the code has {stray.nearest}."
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
    verb = "declares" if "trace" in stray.signs else "has"
    return "unknown-name", f"The code {verb} no {name}."
