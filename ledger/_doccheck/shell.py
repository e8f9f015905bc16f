"""The commands in a code block or a code span, as lists of words."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from ledger._doccheck.findings import Place
from ledger._doccheck.pages import Block, Page

SHELLS = (
    "sh",
    "bash",
    "shell",
    "zsh",
    "fish",
    "powershell",
    "ps1",
    "bat",
    "cmd",
    "shell-script",
    "shellscript",
    "commandline",
)
SESSIONS = ("console", "shell-session", "shellsession", "sh-session", "bash-session", "terminal")
PLAIN = ("", "text", "txt", "plain", "plaintext", "none", "output", "no-highlight", "nohighlight")
PYTHON = re.compile(r"(?:.*/)?(?:python[\d.]*|py|pypy3?)")

_PROMPT = re.compile(r"\s*(?:\([\w.-]+\)\s*)?(?:[\w.-]+@[\w.:~/-]+)?[$%❯] +")
# A line of a diagram, or of a drawing of folders.
_DRAWN = re.compile(r"\s*(?:[│┃├└┣┗]|[|`+\\]--)")
_NOT_NOW = re.compile(
    r"#.*\b(?:coming soon|planned|not yet|future|removed in)\b|# ?[✗❌]", re.IGNORECASE
)
_ASSIGNMENT = re.compile(r"(?:\$env:)?([A-Za-z_]\w*)=")
_MISLABELLED = re.compile(
    r"(?:\s*#.*\n)*+\s*+(?:\$ |(?:python3?|torchrun|accelerate|bash|cd) [\w./ -]"
    r"|export [A-Z]|CUDA_\w+=)"
)
_WRAPPERS = ("sudo", "time", "env", "exec", "nohup", "watch", "srun", "xargs", "export", "!")
_LAUNCHERS = ("torchrun", "deepspeed", "accelerate")
_TAKES_VALUE = re.compile(
    r"-[pen]|--(?:with|from|spec|extra|group|python|package|project|directory|env-file|index)"
)
_RUNNERS = ("uv", "poetry", "pipenv", "pdm", "hatch", "pipx", "rye", "pixi", "conda")


@dataclass
class CommandLine:
    place: Place
    words: list[str]
    # The environment variables that it sets.
    variables: list[str]
    # In a code span or an unlabelled block, where it may be no command at all.
    is_doubtful: bool = False
    # Its lines as the page has them.
    lines: Sequence[str] = ()
    # Where the block has last gone with `cd`.
    folder: str = ""
    # What tells its block or its paragraph from others, and the headings above that.
    series: int = 0
    headings: tuple[str, ...] = ()

    def at(self, word: str) -> Place:
        holding = [at for at, own in enumerate(self.lines) if word in own]
        whole = (at for at in holding if word in re.split(r"[\s=]", self.lines[at]))
        place = self.place.below(next(whole, holding[0]) if holding else 0)
        is_promised = any(_NOT_NOW.search(line) for line in self.lines)
        return replace(place, binding=False) if is_promised else place


_FOUND: WeakKeyDictionary[Page, list[CommandLine]] = WeakKeyDictionary()


def command_lines(page: Page) -> list[CommandLine]:
    if page not in _FOUND:
        _FOUND[page] = list(_in_page(page))
    return _FOUND[page]


def _in_page(page: Page) -> Iterator[CommandLine]:
    for block in page.blocks:
        if block.language in (*SHELLS, *SESSIONS, *PLAIN) or _MISLABELLED.match(block.text):
            for line in _in_block(block):
                yield replace(line, series=id(block), headings=block.headings)
    for passage in page.passages:
        for text, offset in passage.spans():
            if " " in text:
                for line in _split(_PROMPT.sub("", text, 1), passage.at(offset), is_doubtful=True):
                    yield replace(line, series=id(passage), headings=passage.headings)


def _in_block(block: Block) -> Iterator[CommandLine]:
    lines = block.text.splitlines()
    if not any(_PROMPT.match(line) for line in lines):  # Beside `$`, a `>` is no prompt.
        lines = [re.sub(r"^(?:PS ?)?(?:[A-Z]:[\w\\]*)?> (?=[a-z])", "$ ", line) for line in lines]
    has_prompts = any(_PROMPT.match(line) for line in lines)
    text, start, here_document, folder = "", 0, None, ""
    for index, line in enumerate(lines):
        if here_document:
            here_document = None if line.strip() == here_document else here_document
            continue
        if not text:
            prompt = _PROMPT.match(line)
            if (has_prompts and not prompt) or _DRAWN.match(line):
                continue
            start, line = index, line[prompt.end() if prompt else 0 :]
        line = re.sub(r"\\ +#.*", r"\\", line)
        text += line.rstrip().removesuffix("\\") + " "
        is_open = line.rstrip().endswith("\\") or (
            _words(text) is None and block.language not in PLAIN
        )
        if is_open and index - start < 30:
            continue
        is_doubtful = not has_prompts and block.language in (*PLAIN, *SESSIONS)
        for command in _split(text, block.place.below(start), is_doubtful=is_doubtful):
            if command.words[:1] == ["cd"]:
                folder = "".join(command.words[1:2])
            command.lines, command.folder = lines[start : index + 1], folder
            yield command
        if marker := re.search(r"<<-?\s*['\"]?(\w+)", text):
            here_document = marker[1]
        text = ""


def _words(text: str) -> list[str] | None:
    text = re.sub(
        r"<([A-Za-z][^<>]{0,60})>", lambda found: "{" + "_".join(found[1].split()) + "}", text
    )
    text = re.sub(r"^\s*eval \"?\$\(([^()]*)\)\"?", r"\1", text)
    text = re.sub(r"\$\([^()]*\)|`[^`]*`", "$OUTPUT", text[:5000])
    # Brackets mark an option as optional, except inside quotes.
    text = re.sub(r"""(["'])\[-[^\[\]]*\]\1""", "$VALUE", text)
    text = re.sub(r"\[[^\[\]]*\]|\{[^{}]*\}", lambda found: found[0].replace("|", " "), text)
    lexer = shlex.shlex(text, posix=True, punctuation_chars=";&|<>")
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return None


def _after_options(words: list[str]) -> list[str]:
    """What a runner such as `uv run` is to run."""
    while words and words[0].startswith("-") and words[0] != "-m":
        words = words[2 if _TAKES_VALUE.fullmatch(words[0]) else 1 :]
    if words[:1] == ["-m"]:
        return ["python", *words]
    return [own.partition("@")[0] for own in words[:1]] + words[1:]


def _split(text: str, place: Place, *, is_doubtful: bool) -> Iterator[CommandLine]:
    words: list[str] = []
    for word in [*(_words(text) or []), ";"]:
        if not word or word.strip(";&|<>"):
            words.append(word)
            continue
        variables = []
        while words:
            if assignment := _ASSIGNMENT.match(words[0]):
                variables.append(assignment[1])
            elif words[0] == "uvx" or (words[0] in _RUNNERS and words[1:2] == ["run"]):
                rest = _after_options(words[1 + (words[0] != "uvx") :])
                if len(words) > len(rest) + 2:
                    own = words[: len(words) - len(rest)]
                    yield CommandLine(place, own, [], is_doubtful)
                words[1:] = rest
            elif words[0] in _LAUNCHERS and (
                scripts := [own for own in words if own.endswith(".py")]
            ):
                yield CommandLine(place, words[: words.index(scripts[0])], [], is_doubtful)
                words[: words.index(scripts[0])] = ["", "python"]
            elif words[0] not in _WRAPPERS:
                break
            words.pop(0)
        if words or variables:
            yield CommandLine(place, words, variables, is_doubtful)
        # What follows a redirection is a file, not a command.
        words = [">"] if word[0] in "<>" else []
