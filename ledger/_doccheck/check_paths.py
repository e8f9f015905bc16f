"""Checks links, their anchors, and what pages include."""

import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

from ledger._doccheck.findings import About, DocFindings, Place, hint, nearest
from ledger._doccheck.likeness import has_twin
from ledger._doccheck.pages import Page
from ledger._doccheck.source import Codebase

_ON_GITHUB = re.compile(
    r"(https://github\.com/[\w.-]+/([\w.-]+))/(?:blob|tree)/(?:main|master)/([\w./-]+)(?:#.*)?"
)
# A reference lets one long address be used any number of times.
_MAX_ADDRESS = 2000
# Each hint compares a name with all others.
_MAX_HINTS = 100
_MAKES_PAGES = re.compile(
    r"(?im)^[^#\n]{0,200}(?:apidoc|autoapi|autodoc2|autosummary|automodapi|gallery|exhale"
    r"|collections|def setup|subprocess|shutil|os\.system|\.write|symlink|\.connect\()"
)
_SITE_SETTINGS = (
    "mkdocs.yml",
    "mkdocs.yaml",
    "conf.py",
    "_config.yml",
    "zensical.toml",
    "book.toml",
    *("docusaurus.config.js", "docusaurus.config.ts", "docs.json", "mint.json", "_toctree.yml"),
    *("_quarto.yml", "_toc.yml", ".vitepress", "astro.config.mjs", "hugo.toml", "next.config.mjs"),
    *("pydoc-markdown.yml", "_sidebar.md", "next.config.js", "mkdocs.yml.jinja", "myst.yml"),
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
        names += re.findall(r"\{:?(?:[^{}]{0,200}\s)?#([\w.-]+)", passage.text)
        names += re.findall(r"^\(([\w.-]+)\)=", passage.text)
    # GitHub drops a sign such as ™, which would otherwise become letters.
    plain = [re.sub(r"[^\w\s]", "", title) for title in page.titles]
    return set(map(_letters, names + page.titles + plain))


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
        # Anchors on a page that another includes may lead to the other's headings.
        included = {
            posixpath.basename(target)
            for page in pages
            for _, kind, target in page.targets
            if kind in ("snippet", "file")
        }
        included |= {"_coverpage.md", "_sidebar.md", "_navbar.md"}  # by Docsify
        self._parts = {file for file in self._pages if posixpath.basename(file) in included}
        self._hints = 0
        self._by_name = self._files.by_name
        self._has_site = any(name in self._by_name for name in _SITE_SETTINGS) or any(
            file.endswith(".mdx") for file in self._pages
        )
        self._labels = {label.lower() for page in pages for label in page.labels}
        self._titles = {title.lower() for page in pages for title in page.titles}
        self._page_names = {PurePosixPath(file).stem for file in self._pages}
        self._page_folders = {PurePosixPath(file).parent.name for file in self._pages}
        # Sphinx's extensions make labels, or take them from other projects. Some make pages.
        of_sphinx = [own.text for own in source.modules.values() if own.path.endswith("conf.py")]
        self._is_extended = any(re.search("extensions|def setup", text) for text in of_sphinx)
        self._makes_pages = any(map(_MAKES_PAGES.search, of_sphinx))
        self._slugs = {slug for page in pages for slug in page.slugs}
        packages = {
            posixpath.dirname(module.path)
            for module in source.modules.values()
            if module.path.endswith("/__init__.py") and "." not in module.name
        }
        # Its own repository is named after it, and most links there lead to files that are here.
        names = {_letters(posixpath.basename(own)) for own in (*packages, self._files.root.name)}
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

    def _target(self, page: Page, place: Place, kind: str, target: str) -> None:
        if (
            re.search(r"[:*{|<]", target)
            or target in ("genindex", "modindex", "search")
            or page.owner
        ):
            self.findings.undecided()
        elif kind == "snippet":  # The site's settings say from which folder.
            path = re.sub(r"^(?:\.*/)+", "", target)
            exists = self._files.find(path, ["", posixpath.dirname(page.file)])
            exists = exists or (None if self._may_be_built(path) else exists)
            message = (
                f"There is no {path} to include.{self.hint_for(path) if exists is False else ''}"
            )
            verdict = exists if self._has_site else None
            self.findings.record(verdict, place, "broken-link", message, posixpath.split(path))
        elif kind == "ref":
            label = target.lower()
            is_known = label in self._labels or label in self._titles
            message = f"No page has the label {target}.{hint(nearest(label, self._labels))}"
            is_shown_plain = page.file.endswith(".md") and "conf.py" not in self._by_name
            verdict = is_known or (None if self._is_extended or is_shown_plain else False)
            self.findings.record(verdict, place, "broken-anchor", message, (":ref:", label))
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
            if kind == "doc":  # Sphinx goes no higher than the folder of the docs.
                paths += [f"{folder}/{target.lstrip('./')}" for folder in parents[:-1]]
            verdicts = {self._files.exists(path + ending) for path in paths for ending in endings}
            # A build writes into the folder of the docs.
            is_in_docs = "/" not in page.file or paths[0].startswith(f"{parents[-2]}/")
            is_open = self._files.exists(paths[0]) is None
            is_open |= is_in_docs and self._may_be_built(paths[0])
            # A page may be included by another, from whose folder its links lead.
            is_open |= page.file in self._parts and bool(self._files.ending_in(target))
            is_open |= "/" not in page.file and kind == "doc" and "conf.py" in self._by_name
            if kind == "doc" and self._makes_pages:
                is_open |= not has_twin(posixpath.basename(target), self._page_names)
            message = f"The link leads to {paths[0]}, which does not exist."
            verdict = True in verdicts or (None if is_open else False)
            self.findings.record(verdict, place, "broken-link", message, posixpath.split(paths[0]))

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

    def hint_for(self, path: str) -> str:
        if not self._may_hint():
            return ""
        folder, name = posixpath.split(posixpath.normpath(path))
        beside = [file for file in self._files.paths if posixpath.dirname(file) == folder]
        return hint(next(iter(self._by_name.get(name, [])), None) or nearest(path, beside, 0.7))

    def _about(self, page: Page, holder: str, name: str) -> About:
        """Only on a site are many missing pages or anchors a sign that its build makes them."""
        is_route = not holder.endswith("#") and "." not in name
        is_on_site = (self._has_site or is_route) and "/" in page.file
        return holder if is_on_site else f"{holder}/{name}", name

    def _link(self, page: Page, place: Place, target: str) -> None:
        web = _ON_GITHUB.fullmatch(target[:_MAX_ADDRESS])
        if web and web[1] in self._repositories:
            path, exists = web[3], self._files.exists(web[3])
            message = f"The link leads to {path}, which does not exist."
            message += self.hint_for(path) if exists is False else ""
            about = (target, posixpath.basename(path))
            self.findings.record(exists, place, "broken-link", message, about)
            return
        address, _, anchor = (unquote(part) for part in target[:_MAX_ADDRESS].partition("#"))
        address = address.partition("?")[0]
        is_outside = re.match(r"[A-Za-z][\w+.-]*:|//|www\.", address)
        if (
            len(target) > _MAX_ADDRESS
            or is_outside
            or re.search(
                r"[{<$*`|\\]|path/to|[A-Z]_[A-Z]+/|^(?:url|link|\.\.\.)$|\.\w+:\d", unquote(target)
            )
            # Sphinx looks such a target up among labels and objects.
            or (self._has_site and self._is_reference(address or anchor * ("." in anchor)))
        ):
            self.findings.undecided()
            return
        path, exists = self._resolve(page, address) if address else (page.file, True)
        is_built = "/" in page.file and exists is False and self._may_be_built(path)
        is_built |= self._has_site and path.endswith(".html")
        is_built |= exists is False and self._leads_from_its_copy(page, address)
        if exists is False and (is_built or self._is_left_out_of_release(path)):
            exists = None
        about = self._about(page, *posixpath.split(path))
        if not exists:
            message = f"The link leads to {path}, which does not exist."
            message += self.hint_for(path) if exists is False else ""
            self.findings.record(exists, place, "broken-link", message, about)
        elif anchor and path in self._pages:
            titles, found = self._pages[path].titles, self._has_anchor(path, anchor)
            found = found or (None if not address and path in self._parts else found)
            close = found is False and self._may_hint() and nearest(anchor, titles, 0.4)
            message = f"{path} has no heading for #{anchor}."
            message += f" The nearest is {close!r}." if close else ""
            about = self._about(page, f"{path}#", anchor)
            self.findings.record(found, place, "broken-anchor", message, about)
        else:
            self.findings.holds(about)

    def _leads_from_its_copy(self, page: Page, address: str) -> bool:
        """A build may copy a page to another folder of the docs, for which its links are meant."""
        top, name = page.file.partition("/")[0], posixpath.basename(page.file)
        is_named = self._has_site and not name.lower().startswith(("index.", "readme."))
        return is_named and any(
            own.startswith(f"{top}/") and self._files.exists(f"{posixpath.dirname(own)}/{address}")
            for own in self._by_name[name][:20]
        )

    def _is_reference(self, address: str) -> bool:
        is_dotted = bool(re.fullmatch(r"\w+(?:\.\w+)+", address))
        top = address.partition(".")[0]
        is_package = top in self._source.modules or top in self._source.outside_packages
        is_python = (
            is_dotted and is_package and not address.endswith((".md", ".rst", ".py", ".png"))
        )
        return address.lower() in self._labels or is_python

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
            is_foreign = "/" in page.file and path.partition("/")[0] not in self._by_name
            is_of_site = address.startswith("/") and (self._has_site or is_foreign)
            return path, None if is_of_site and not exists else exists
        # A site serves each page as a folder, and its own root is not the project's.
        folder = posixpath.dirname(page.file)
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
        # MyST looks among the pages too.
        is_label = anchor.lower() in self._labels or (
            "conf.py" in self._by_name and f"{anchor}.md" in self._by_name
        )
        # A directive gives an anchor to each object that it describes.
        is_generated |= any(passage.roles for passage in self._pages[path].passages) and (
            "." in anchor or self._source.mentions(anchor.removeprefix("module-"))
        )
        return None if is_generated or is_label or re.match(r"L\d+|readme$", anchor) else False
