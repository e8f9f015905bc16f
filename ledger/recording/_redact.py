"""Remove credentials before anything is signed, since a signed record can never be edited."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from ledger.chain._bodies import Prompt, Response

REDACTED = "[REDACTED]"

_SECRET_NAME = re.compile(
    r"(?:api|access|secret|private|subscription|license|account|auth|functions)"
    r"[-_ ]?keys?(?:[-_]?id)?$"
    r"|(?:secrets?|passw(?:or)?d|passphrase|authorization|credentials?|cookies?|bearer)$"
    r"|(?:^|api|access|auth|bearer|refresh|session|security|private|hf|hub|github|oauth|ad)"
    r"[-_ ]?token$|^auth$|(?-i:^[A-Z0-9_]+_(?:TOKEN|KEY)$)",
    re.IGNORECASE,
)
_VALUE = r"[^\s\"'&,;<>(){}\[\]\\]"
# In each pattern, group 1 is the credential.
_IN_URLS = [
    re.compile(r"://([^\s/?#\"'<>]{1,512})@"),
    re.compile(
        r"[?&;](?:[\w-]{0,30}(?:api[-_]?key|token|secret|password|signature|credential)"
        rf"|key|sig|auth|subscription-key)=({_VALUE}+)",
        re.IGNORECASE,
    ),
]
_HAS_DIGIT = r"(?=[^\s\"']{0,200}[0-9])"
_IN_MESSAGES = [
    *_IN_URLS,
    re.compile(rf"\b(?:Bearer|Basic)\s{{1,4}}(?=[^\s]{{0,200}}[^a-z\s.,:])({_VALUE}{{8,}})"),
    re.compile(
        r"(?<![A-Za-z])(?:api[-_ ]?key|key|token|secret|password|authorization)"
        r"(?: (?:provided|is|was))?[\\\"']{0,2} ?[:= ] ?[\\\"']{0,2}"
        rf"{_HAS_DIGIT}(?=[^\s\"']{{0,200}}[A-Za-z])({_VALUE}{{8,}})",
        re.IGNORECASE,
    ),
    re.compile(r"(?<![\w-])((?:sk-|hf_|gsk_|xai-|ghp_|AIza|AKIA)[A-Za-z0-9_*-]{16,})"),
]


@lru_cache(maxsize=4096)
def _is_secret_name(name: str) -> bool:
    return len(name) < 100 and bool(_SECRET_NAME.search(name))


def secrets_in_environment() -> frozenset[str]:
    found = (value for name, value in os.environ.items() if _is_secret_name(name))
    return frozenset(value for value in found if _is_distinctive(value))


def _is_distinctive(secret: str) -> bool:
    """Unlike "none" or "anything", which stand in for a key and also occur in real replies."""
    return (
        len(secret) >= 8 and not secret.isdigit() and bool(re.search(r"[0-9]|[-_].*[-_]", secret))
    )


class Redactor:
    """Learns credentials from where they are named, then removes them wherever they appear."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self.secrets = set(secrets)
        self._places: list[str] = []

    def take_places(self) -> list[str]:
        """Where something was removed since the last call."""
        places, self._places = list(dict.fromkeys(self._places)), []
        return places

    def learn(self, value: Any) -> None:
        for text, named_secret in _strings(value, False):
            if named_secret:
                found = [text, text.rpartition(" ")[2]]
            else:
                found = [one[1] for pattern in _IN_MESSAGES for one in pattern.finditer(text)]
            found += [secret.rpartition(":")[2] for secret in found]
            self.secrets.update(secret for secret in found if _is_distinctive(secret))

    def settings(self, value: Any, place: str) -> Any:
        """Settings, metadata or a message, which must already be `storable`."""
        self.learn(value)
        return self._cleaned(value, place, True, False)

    def call(self, prompt: Prompt, response: Response) -> None:
        """Clean both in place, and record in each where something was removed."""
        if self.secrets or prompt.extra or response.error:
            self.learn([response.error, prompt.extra])
            self.prompt(prompt)
            self.response(response)

    def prompt(self, prompt: Prompt) -> None:
        prompt.extra = self.settings(prompt.extra, "extra")
        prompt.input = self.content(prompt.input, "input")
        prompt.messages = self.content(prompt.messages, "messages")
        prompt.expected = self.content(prompt.expected, "expected")
        prompt.redacted = self.take_places()

    def response(self, response: Response) -> None:
        response.error = self.settings(response.error, "error")
        text, response.text = response.text, self.content(response.text, "text")
        if response.text != text:
            response.logprobs = []  # the tokens spell it out again
        response.stated_answers = self.content(response.stated_answers, "stated_answers")
        response.extra = self.content(response.extra, "extra")
        response.redacted = self.take_places()

    def content(self, value: Any, place: str) -> Any:
        """A prompt or reply, which is kept exactly unless it quotes a known credential."""
        return self._cleaned(value, place, False, False) if self.secrets else value

    def _cleaned(self, value: Any, place: str, search: bool, named_secret: bool) -> Any:
        if isinstance(value, dict):
            return {
                key: self._cleaned(
                    item,
                    f"{place}.{key}",
                    search,
                    named_secret or (search and _is_secret_name(key)),
                )
                for key, item in value.items()
            }
        if isinstance(value, list):
            header = search and _is_secret_header(value)
            return [
                self._cleaned(item, place, search, named_secret or (header and at == 1))
                for at, item in enumerate(value)
            ]
        if not isinstance(value, str) or not value:
            return value
        cleaned = REDACTED if named_secret else value
        for secret in sorted(self.secrets, key=len, reverse=True):
            cleaned = cleaned.replace(secret, REDACTED)
        for pattern in _IN_MESSAGES if search else ():
            cleaned = pattern.sub(_without_credential, cleaned)
        if cleaned != value:
            self._places.append(place)
        return cleaned


def _without_credential(match: re.Match[str]) -> str:
    start, end = (at - match.start() for at in match.span(1))
    return match[0][:start] + REDACTED + match[0][end:]


def _is_secret_header(pair: list[Any]) -> bool:
    """Headers are also given as (name, value) pairs."""
    return len(pair) == 2 and isinstance(pair[0], str) and _is_secret_name(pair[0])


def _strings(value: Any, named_secret: bool) -> Iterator[tuple[str, bool]]:
    if isinstance(value, str):
        yield value, named_secret
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _strings(item, named_secret or _is_secret_name(key))
    elif isinstance(value, list):
        header = _is_secret_header(value)
        for at, item in enumerate(value):
            yield from _strings(item, named_secret or (header and at == 1))
