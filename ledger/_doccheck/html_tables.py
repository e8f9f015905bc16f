"""The rows of tables that are written in HTML, as text whose code stands in backticks."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser


@dataclass
class Row:
    # Counted from the first of the HTML, which is 0.
    line: int
    is_of_titles: bool = False
    cells: list[str] = field(default_factory=list)


class _Rows(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self._pieces: list[str] | None = None

    def handle_starttag(self, tag: str, _attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("tr", "td", "th"):
            self.end_cell()
        if tag == "tr":
            self.rows.append(Row(self.getpos()[0] - 1))
        elif tag in ("td", "th") and self.rows:
            row, line = self.rows[-1], self.getpos()[0] - 1
            row.line, row.is_of_titles = row.line if row.cells else line, tag == "th"
            self._pieces = []
        elif tag in ("code", "br") and self._pieces is not None:
            self._pieces.append("`" if tag == "code" else " ")

    def handle_endtag(self, tag: str) -> None:
        if tag == "code" and self._pieces is not None:
            self._pieces.append("`")
        elif tag in ("td", "th", "tr", "table"):
            self.end_cell()

    def handle_data(self, data: str) -> None:
        if self._pieces is not None:
            self._pieces.append(data.replace("`", "'"))

    def end_cell(self) -> None:
        if self._pieces is not None:
            self.rows[-1].cells.append(re.sub(r"\s+", " ", "".join(self._pieces)).strip())
        self._pieces = None


def html_rows(html: str) -> list[Row]:
    parser = _Rows()
    parser.feed(html.replace("<![", "<!-"))  # A malformed marked section would raise.
    parser.end_cell()
    return [row for row in parser.rows if row.cells]
