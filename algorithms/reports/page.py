"""A report: one offline HTML file that opens with its verdict. All text is escaped."""

import datetime
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np
import pandas as pd

from ..files import staged
from ..i18n import language, sentences, tr
from .panels import Drawing, Panel

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Report:
    """Add blocks in reading order, then save. `doubtful` shows the verdict as a warning.

    A `compact` report is set tightly, for a bulletin that must fit one printed page.
    """

    def __init__(
        self, title: str, verdict: str, doubtful: bool = False, compact: bool = False
    ) -> None:
        self.title, self.verdict, self.doubtful = title, verdict, doubtful
        self.compact = compact
        self.synthetic = False
        self.blocks: list[tuple[str, Any]] = []

    def section(self, title: str, text: str = "") -> None:
        self.blocks.append(("section", title))
        if text:
            self.text(text)

    def subsection(self, title: str) -> None:
        self.blocks.append(("subsection", title))

    def note(self, text: str) -> None:
        """Small print."""
        self.blocks.append(("note", text))

    def text(self, text: str, doubtful: bool = False) -> None:
        self.blocks.append(("caution" if doubtful else "text", text))

    def caution(self, text: str) -> None:
        self.blocks.append(("caution", text))

    def items(self, items: Iterable[str]) -> None:
        if items := list(items):
            self.blocks.append(("items", items))

    def verbatim(self, text: str) -> None:
        """Text whose lines and indents matter, such as a tree's rules."""
        self.blocks.append(("verbatim", text))

    def numbers(self, *cards: tuple[str, str, str]) -> None:
        """Headline figures, each as label, value and a note such as its baseline."""
        self.blocks.append(("numbers", cards))

    def table(
        self,
        frame: pd.DataFrame,
        caption: str = "",
        formats: Mapping[str, str] | None = None,
        colours: Mapping[str, str] | None = None,
        strong: Collection[int] = (),
        max_rows: int = 100,
    ) -> None:
        """The frame's columns, without its index.

        `formats` gives format specs by column (".0%"), `colours` a swatch for cells by their
        text, and `strong` the positions of rows to stress.
        """
        specs = [(formats or {}).get(name) for name in frame.columns]
        rows = [
            [show(value, spec) for value, spec in zip(row, specs, strict=True)]
            for row in frame.head(max_rows).itertuples(index=False)
        ]
        if len(frame) > max_rows:
            note = tr(
                "The first {limit} of {count:,} rows are shown.", limit=max_rows, count=len(frame)
            )
            caption = sentences(caption, note)
        numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
        layout = {"numeric": numeric, "colours": colours or {}, "strong": strong}
        content = {"header": list(frame.columns), "rows": rows, "caption": caption}
        self.blocks.append(("table", content | layout))

    def figure(self, caption: str, *panels: Panel) -> None:
        """Panels side by side."""
        self.blocks.append(("figure", {"panels": list(panels), "caption": caption}))

    def to_the_left(self, panel: Panel) -> None:
        """Add a panel to the figure or chart that was added last."""
        _, figure = self.blocks[-1]
        figure["panels"].insert(0, panel)

    @contextmanager
    def chart(self, caption: str, width: float = 9, height: float = 3.4) -> Iterator["Figure"]:
        """A matplotlib figure to draw on within the block. The page is 9 inches wide."""
        from . import charts

        with charts.drawing(width, height) as figure:
            yield figure
            self.figure(caption, Drawing(charts.as_svg(figure)))

    def html(self, settings: Mapping[str, str] | None = None) -> str:
        return _template().render(
            report=self,
            language="zh-CN" if language() == "zh" else "en",
            today=datetime.date.today(),
            settings=settings,
            synthetic=tr("Synthetic sample data: the scores say nothing about real accuracy"),
            settings_title=tr("Settings"),
        )

    def save(self, path: str | Path, settings: Mapping[str, str] | None = None) -> None:
        with staged(path) as target:
            target.write_text(self.html(settings), encoding="utf-8")


def show(value: Any, spec: str | None = None) -> str:
    """Format a value for a page: three significant digits, and a dash for a missing one."""
    if pd.isna(value):
        return "–"
    if spec is not None:
        return format(value, spec)
    if isinstance(value, bool | np.bool_):
        return tr("yes") if value else tr("no")
    if isinstance(value, float | np.floating):
        if abs(float(value)) >= 1000:
            return f"{value:,.0f}"
        return np.format_float_positional(value, 3, fractional=False, trim="-")
    if isinstance(value, datetime.datetime):
        return value.strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")
    return str(value)


@cache
def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    environment.globals["show"] = show
    return environment.get_template("page.html")
