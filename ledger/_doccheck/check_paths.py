"""Checks links, their anchors, and the paths that the docs say are in the project."""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

from ledger._doccheck.findings import DocFindings, Place, hint, nearest
from ledger._doccheck.likeness import has_kin, has_twin, words_of
from ledger._doccheck.pages import Page
from ledger._doccheck.shell import PYTHON, command_lines
from ledger._doccheck.source import Codebase

# With a folder, or else with a usual ending.
_PATH = re.compile(
    r"(?:[\w.@-]+/)+[\w.@-]*|[\w-][\w.-]*\.(?:py|md|rst|toml|txt|cfg|ini|ya?ml|json|sh|ipynb|csv)"
)
_OF_THE_READER = re.compile(
    r"\b(?:your|creat\w+|generat\w+|writ\w+|saved?s?|output\w*|produc\w+|download\w*|e\.g"
    r"|for (?:example|instance)"
    r"|such as|like|named|called|add(?:ing)? an?|new|if|would|will|suppose|say"
    r"|rename|place|put|store|can|could)\b",
    re.IGNORECASE,
)
_POINTER = re.compile(
    r"\b(?:see|read|run|refer to|look at"
    r"|(?:defined|found|listed|described|documented|implemented|lives?|are|is) in)"
    r"(?: the)?(?: file)?\s+$",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"(?:^|[/_-])(?:foo|bar|my|your|xxx|xyz|path/to|some|name)|\.\.\.|[XN]{3}|XYZ|^my"
    r"|(?:^|/)(?:path|dir|folder|file(?:name)?|example|new|custom)(?:[_.-]|$)"
)
_WRITTEN = (".py", ".sh", ".md", ".rst", ".toml", ".yaml", ".yml", ".ipynb", ".cfg", ".ini")
_OUTPUT = r">|-\w*[oO]$|--(?:out|save|dest)"
_ON_GITHUB = re.compile(
    r"(https://github\.com/[\w.-]+/([\w.-]+))/(?:blob|tree)/(?:main|master)/([\w./-]+)(?:#.*)?"
)
# A reference lets one long address be used any number of times.
_MAX_ADDRESS = 2000
# Each hint compares a name with all others.
_MAX_HINTS = 100
_SITE_SETTINGS = (
    "mkdocs.yml",
    "mkdocs.yaml",
    "conf.py",
    "_config.yml",
    "zensical.toml",
    "book.toml",
    *("docusaurus.config.js", "docusaurus.config.ts", "docs.json", "mint.json", "_toctree.yml"),
    *("_quarto.yml", "_toc.yml", ".vitepress", "astro.config.mjs", "hugo.toml", "next.config.mjs"),
    *("pydoc-markdown.yml", "_sidebar.md", "next.config.js", "mkdocs.yml.jinja"),
)


def _letters(text: str) -> str:
    """Site generators differ in how they punctuate a heading's anchor, so that is left out."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).lower()))


def _anchors_of(page: Page) -> set[str]:
    names = [
        *page.anchors,
        *page.labels,
        "top",
        *(re.sub(r"\{.*\}|:\w+:", "", title) for title in page.titles),
    ]
    for passage in page.passages:
        names += re.findall(r"\{:?\s*#([\w.-]+)", passage.text)
        names += re.findall(r"^\(([\w.-]+)\)=", passage.text)
    return set(map(_letters, names + page.titles))


def _is_generated(page: Page) -> bool:
    is_including = any(
        block.language in ("include", "eval-rst", "eval_rst") for block in page.blocks
    )
    return is_including or page.is_generated


class PathCheck:
    def __init__(self, source: Codebase, pages: Sequence[Page]) -> None:
        self.findings = DocFindings("docs.paths")
        self._source, self._files = source, source.files
        self._pages = {page.file: page for page in pages if page.owner is None}
        self._anchors = {file: _anchors_of(page) for file, page in self._pages.items()}
        self._generated = {file for file, page in self._pages.items() if _is_generated(page)}
        self._hints = 0
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_folder: dict[str, list[str]] = defaultdict(list)
        for path in (*self._files.paths, *sorted(self._files.folders)):
            self._by_name[posixpath.basename(path)].append(path)
            self._by_folder[posixpath.dirname(path)].append(posixpath.basename(path))
        self._has_site = any(name in self._by_name for name in _SITE_SETTINGS) or any(
            file.endswith(".mdx") for file in self._pages
        )
        self._labels = {label.lower() for page in pages for label in page.labels}
        self._titles = {title.lower() for page in pages for title in page.titles}
        self._page_names = {PurePosixPath(file).stem for file in self._pages}
        self._page_folders = {PurePosixPath(file).parent.name for file in self._pages}
        self._slugs = {slug for page in pages for slug in page.slugs}
        self._packages = {
            posixpath.dirname(module.path)
            for module in source.modules.values()
            if module.path.endswith("/__init__.py") and "." not in module.name
        }

        # Its own repository is named after it, and most links there lead to files that are here.
        names = {
            _letters(posixpath.basename(own)) for own in (*self._packages, self._files.root.name)
        }
        here: Counter[str] = Counter()
        for target in {target for page in pages for _, target in page.links}:
            if (found := _ON_GITHUB.fullmatch(target[:_MAX_ADDRESS])) and _letters(
                found[2]
            ) in names:
                here[found[1]] += 1 if self._files.exists(found[3]) else -1
        self._repositories = set() if "PKG-INFO" in self._files.paths else set(+here)

    def check(self, page: Page) -> None:
        for place, target in page.links if page.owner is None else []:
            self._link(page, place, target)
        for place, kind, target in page.targets:
            self._target(page, place, kind, target)
        mentions = list(self._mentions(page))
        verdicts = {path: self._find(path, page) for path, _, _ in mentions}
        named = Counter(path.partition("/")[0] for path in verdicts)
        absent = Counter(path.partition("/")[0] for path in verdicts if not verdicts[path])
        for path, place, is_pointed_at in mentions:
            if exists := verdicts[path]:
                self.findings.holds()
                continue
            # A page about the reader's project names many paths that this one lacks.
            top = path.partition("/")[0]
            is_about_reader = absent[top] > max(2, named[top] / 2)
            if (
                exists is None
                or is_about_reader
                or not self._is_ours(path, page, is_pointed_at=is_pointed_at)
            ):
                self.findings.undecided()
            else:
                self.findings.differs(
                    place, "missing-path", f"There is no {path}.{self._hint(path)}"
                )

    def _target(self, page: Page, place: Place, kind: str, target: str) -> None:
        if (
            re.search(r"[:*{|]", target)
            or target in ("genindex", "modindex", "search")
            or page.owner
        ):
            self.findings.undecided()
        elif kind == "snippet":  # The site's settings say from which folder.
            path = re.sub(r"^(?:\.*/)+", "", target)
            exists = self._find(path, page) or (
                None if self._may_be_built(path) else self._find(path, page)
            )
            message = f"There is no {path} to include.{self._hint(path) if exists is False else ''}"
            self.findings.record(exists if self._has_site else None, place, "broken-link", message)
        elif kind == "ref":
            label = target.lower()
            is_known = label in self._labels or label in self._titles
            # Intersphinx supplies other projects' labels, and docstrings may hold some.
            is_open = self._source.mentions("intersphinx_mapping") and not has_twin(
                label, self._labels
            )
            is_open = is_open or any(
                f"_{target}:" in own.text for own in self._source.modules.values()
            )
            message = f"No page has the label {target}.{hint(nearest(label, self._labels))}"
            self.findings.record(
                is_known or (None if is_open else False), place, "broken-anchor", message
            )
        else:
            endings = ("", ".rst", ".md", ".ipynb", ".txt") if kind == "doc" else ("",)
            parents = [str(folder) for folder in PurePosixPath(page.file).parents]
            paths = [
                posixpath.normpath(posixpath.join(folder, target.lstrip("/")))
                for folder in (
                    parents
                    if target.startswith("/") or kind == "doc"
                    else [parents[0], ".", "docs"]
                )
            ]
            verdicts = {self._files.exists(path + ending) for path in paths for ending in endings}
            is_open = self._files.exists(paths[0]) is None or self._may_be_built(paths[0])
            message = f"The link leads to {paths[0]}, which does not exist."
            self.findings.record(
                True in verdicts or (None if is_open else False), place, "broken-link", message
            )

    def _may_be_built(self, path: str) -> bool:
        """A site's build makes whole folders of pages, and files that its scripts name."""
        folder, name = posixpath.split(path)
        is_of_api = re.search(r"(?:^|/)_?(?:api|reference|generated|auto|modules\b)", path)
        is_folder_made = self._files.exists(folder or ".") is not True and bool(is_of_api)
        return self._has_site and (
            is_folder_made
            or name in ("modules", "modules.rst")
            or self._source.quotes(name)
            or name in self._files.build_scripts
        )

    def _may_hint(self) -> bool:
        self._hints += 1
        return self._hints <= _MAX_HINTS

    def _hint(self, path: str) -> str:
        if not self._may_hint():
            return ""
        folder, name = posixpath.split(posixpath.normpath(path))
        beside = [file for file in self._files.paths if posixpath.dirname(file) == folder]
        return hint(next(iter(self._by_name.get(name, [])), None) or nearest(path, beside, 0.7))

    def _mentions(self, page: Page) -> Iterator[tuple[str, Place, bool]]:
        for passage in page.passages:
            for text, offset in passage.spans():
                path = re.sub(r"(::.*|:\d+)$", "", text).removeprefix("./")
                if _PATH.fullmatch(path) and text not in passage.linked_away:
                    place = passage.at(offset)
                    start, end = passage.sentence_bounds(offset)
                    # After the path, only the next words can still be about it.
                    after = passage.text[offset + len(text) + 2 : end]
                    about = re.split(r" to | for |,", after)[0]
                    prose = re.sub(r"`[^`]*`", "", passage.text[start:offset]) + about
                    is_pointed_at = bool(_POINTER.search(passage.before(offset, 40)))
                    if _OF_THE_READER.search(prose) and not (is_pointed_at and "/" in path):
                        is_ours = self._is_in_package(path) or (
                            "/" in path and self._has_like_sibling(path)
                        )
                        place = Place(place.file, place.line, place.binding and is_ours)
                    yield path, place, is_pointed_at
        made: set[str] = set()
        for line in command_lines(page):
            words = [word.removeprefix("./").partition("::")[0] for word in line.words]
            for index, path in enumerate(words):
                before = words[index - 1] if index else ""
                if not _PATH.fullmatch(path) or path in made or (line.is_doubtful and not index):
                    continue
                is_run = bool(PYTHON.fullmatch(before)) or before in ("", "bash", "sh", "pytest")
                is_input = is_run or (before == "-r" and "install" in words)
                is_input |= words[0] in ("cp", "cat", "source") and index == 1
                is_given = before in ("--file", "-f", "--config", "--config_file", "--config-file")
                is_input |= is_given and words[0] != "rm" and self._has_like_sibling(path)
                is_input |= (
                    path.endswith(".py")
                    and self._is_in_package(path)
                    and words[0] not in ("touch", "mv", "cp", ">")
                )
                is_input |= (
                    path.endswith(_WRITTEN)
                    and "/" in path
                    and index > 1
                    and words[0] not in ("touch", "mv", "cp", "curl", "wget")
                    and not re.match(_OUTPUT, before)
                    and self._has_like_sibling(path)
                )
                is_sample = path.startswith(("examples/", "example/", "samples/"))
                is_output = bool(re.match(_OUTPUT, before))
                if is_input or (is_sample and not is_output) or self._files.exists(path):
                    yield (
                        path,
                        line.at(path),
                        before == "-r" or is_given or self._resembles_script(path),
                    )
                else:
                    made.add(path)

    def _is_in_package(self, path: str) -> bool:
        return path.startswith(tuple(f"{package}/" for package in self._packages))

    def _has_like_sibling(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        stem, ending = posixpath.splitext(name)
        beside = (own for own in self._by_folder.get(folder, []) if own.endswith(ending))
        return bool(ending) and has_kin(stem, (own[: -len(ending)] for own in beside))

    def _resembles_script(self, path: str) -> bool:
        scripts = [file for file in self._files.paths if "/" not in file and file.endswith(".py")]
        return path.endswith(".py") and bool(nearest(path[:-3], (s[:-3] for s in scripts), 0.75))

    def _bases(self, page: Page) -> list[str]:
        return ["", posixpath.dirname(page.file), "src", *sorted(self._packages)]

    def _find(self, path: str, page: Page) -> bool | None:
        name = posixpath.basename(path.rstrip("/"))
        if any(f"/{file}".endswith(f"/{path.rstrip('/')}") for file in self._by_name.get(name, [])):
            return True
        verdicts = {self._files.exists(posixpath.join(base, path)) for base in self._bases(page)}
        return True if True in verdicts else None if None in verdicts else False

    def _is_ours(self, path: str, page: Page, *, is_pointed_at: bool) -> bool:
        # A folder that exists is no placeholder, whatever its name.
        is_in_folder = posixpath.dirname(path) in self._files.folders
        made_up = posixpath.basename(path) if is_in_folder else path
        if _PLACEHOLDER.search(made_up) or (page.owner and not path.endswith((".py", ".md"))):
            return False
        name = posixpath.basename(path.rstrip("/"))
        if self._source.quotes(name):
            return False
        if "/" not in path:
            is_usual = path.endswith((".md", ".py")) or path.startswith("requirements")
            is_renamed = self._has_like_sibling(path) and len(words_of(path)) > 2
            return is_pointed_at and ((is_usual and "/" not in page.file) or is_renamed)
        top = path.partition("/")[0]
        if top.startswith(".") and not is_pointed_at:
            return False
        if "." not in name and not path.endswith("/") and not nearest(name, self._by_name, 0.8):
            # Such as `owner/repository`.
            return top in ("src", "scripts", "tools", "examples", "tests", "docs")
        is_elsewhere = name in self._by_name
        if (is_pointed_at and len(self._by_name.get(name, [])) == 1) or self._is_in_package(path):
            return True
        # Data and results are often fetched or made, into a folder that is there already.
        is_written = name.endswith(_WRITTEN) or top in ("docs", "examples", "scripts", "tests")
        if not (is_written or is_elsewhere or self._has_like_sibling(path.rstrip("/"))):
            return False
        # Another project has a `tests` or a `docs` too, but seldom the same folders in it.
        folder = top if is_elsewhere or top == "examples" else posixpath.dirname(path.rstrip("/"))
        is_readme = "readme" in page.file.lower()
        bases = ("", "src", *[posixpath.dirname(page.file)] * is_readme)
        return any(posixpath.join(base, folder or top) in self._files.folders for base in bases)

    def _link(self, page: Page, place: Place, target: str) -> None:
        web = _ON_GITHUB.fullmatch(target[:_MAX_ADDRESS])
        if web and web[1] in self._repositories:
            path, exists = web[3], self._files.exists(web[3])
            message = f"The link leads to {path}, which does not exist."
            message += self._hint(path) if exists is False else ""
            self.findings.record(exists, place, "broken-link", message, (web[1], path))
            return
        address, _, anchor = (unquote(part) for part in target[:_MAX_ADDRESS].partition("#"))
        address = address.partition("?")[0]
        is_outside = re.match(r"[A-Za-z][\w+.-]*:|//|www\.", address)
        if (
            len(target) > _MAX_ADDRESS
            or is_outside
            or re.search(r"[{<$*]|path/to|^(?:url|link|\.\.\.)$", unquote(target))
        ):
            self.findings.undecided()
            return
        path, exists = self._resolve(page, address) if address else (page.file, True)
        is_built = "/" in page.file and exists is False and self._may_be_built(path)
        if exists is False and (is_built or self._is_left_out_of_release(path)):
            exists = None
        if not exists:
            message = f"The link leads to {path}, which does not exist."
            message += self._hint(path) if exists is False else ""
            self.findings.record(exists, place, "broken-link", message)
        elif anchor and path in self._pages:
            titles, found = self._pages[path].titles, self._has_anchor(path, anchor)
            close = found is False and self._may_hint() and nearest(anchor, titles, 0.4)
            message = f"{path} has no heading for #{anchor}."
            message += f" The nearest is {close!r}." if close else ""
            self.findings.record(found, place, "broken-anchor", message)
        else:
            self.findings.holds()

    def _is_left_out_of_release(self, path: str) -> bool:
        """A source distribution often lacks images, hidden folders and notes for contributors."""
        lacks_folder = posixpath.dirname(path) not in {"", *self._files.folders}
        return "PKG-INFO" in self._files.paths and (
            path in ("CONTRIBUTING.md", "CODE_OF_CONDUCT.md", "SECURITY.md")
            or (
                lacks_folder and (path[0] == "." or path.endswith((".png", ".svg", ".gif", ".jpg")))
            )
        )

    def _resolve(self, page: Page, address: str) -> tuple[str, bool | None]:
        folder = "" if address.startswith("/") else posixpath.dirname(page.file)
        path = posixpath.normpath(posixpath.join(folder, address.lstrip("/")))
        exists = self._files.exists(path)
        if exists is not False or not (self._has_site and "/" in page.file):
            is_of_site = address.startswith("/") and self._has_site
            return path, None if is_of_site and not exists else exists
        # A site serves each page as a folder, and its own root is not the project's.
        roots = [folder, posixpath.splitext(page.file)[0], *map(str, PurePosixPath(folder).parents)]
        roots += [f"{root}/{own}" for root in roots for own in ("static", "public")]
        for root in roots:
            joined = posixpath.normpath(posixpath.join(root, address.lstrip("/")))
            stem = re.sub(r"\.(html|mdx?)$", "", joined)
            for candidate in (*(stem + own for own in (".md", ".mdx", ".rst", ".ipynb")), joined):
                if self._files.exists(candidate):
                    return candidate, True
        is_file = posixpath.splitext(path)[1] not in ("", ".html") and not address.startswith("/")
        if not is_file and "." not in posixpath.basename(stem) and self._is_renamed_page(address):
            return path, False
        # A theme adds its own files to the site.
        is_themed = not path.endswith(".md") and any(
            file.endswith(f"/{address}") and "theme" in file for file in self._files.paths
        )
        return path, False if is_file and not is_themed else None

    def _is_renamed_page(self, address: str) -> bool:
        """A site may serve a page anywhere, but under a name that its files or settings hold."""
        *folders, name = address.removesuffix(".html").strip("/").split("/")
        is_known = name in self._files.names or self._source.mentions(name) or name in self._slugs
        is_of_pages = not folders or folders[-1] in ("..", ".") or folders[-1] in self._page_folders
        return (
            not is_known
            and is_of_pages
            and not self._may_be_built(address)
            and has_twin(name, self._page_names)
        )

    def _has_anchor(self, path: str, anchor: str) -> bool | None:
        wanted = anchor.removeprefix("user-content-")
        if {_letters(wanted), _letters(re.sub(r"[-_]\d+$", "", wanted))} & self._anchors[path]:
            return True
        is_generated = path in self._generated
        is_label = anchor.lower() in self._labels
        # A directive gives an anchor to each object that it describes.
        is_generated |= any(passage.roles for passage in self._pages[path].passages) and (
            "." in anchor or self._source.mentions(anchor.removeprefix("module-"))
        )
        return None if is_generated or is_label or re.match(r"L\d+|readme$", anchor) else False
