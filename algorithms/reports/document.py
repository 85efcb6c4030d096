"""A report as an editable Word document, in the look of a template. All text is escaped."""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches

from ..files import staged
from ..i18n import listing, text_width, tr
from ..progress import SILENT, Progress
from .page import Report
from .template import Template, open_template

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DPI = 160
_LETTER = 95  # twentieths of a point: about the width of a letter in a table
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Document(Report):
    """Takes the blocks of a report: sections, text, cautions, notes, tables and charts.

    `fields` fill the template's {{placeholders}}, and stand under the title in their order.
    """

    def __init__(
        self,
        title: str,
        fields: Mapping[str, str],
        template: str | Path | None = None,
        progress: Progress = SILENT,
    ) -> None:
        super().__init__(title, "")
        self.fields, self.template, self._progress = dict(fields), template, progress

    @contextmanager
    def chart(self, caption: str, width: float = 6.3, height: float = 3) -> Iterator["Figure"]:
        from . import charts

        with charts.drawing(width, height) as figure:
            yield figure
            picture = io.BytesIO()
            figure.savefig(picture, format="png", dpi=_DPI, pil_kwargs={"compress_level": 1})
        self.blocks.append(("chart", {"png": picture, "width": width, "caption": caption}))

    def save(self, path: str | Path, settings: Mapping[str, str] | None = None) -> None:
        template = open_template(self.template, {"title": self.title} | self.fields)
        if template.unknown:
            warning = tr(
                "Fill in these placeholders of the template by hand: {unknown}. Only {known} are "
                "filled in for you.",
                unknown=listing(template.unknown),
                known=listing(["title", *self.fields]),
            )
            self._progress.warn(warning)
        writer = _Writer(template)
        if "title" not in template.filled:
            writer.paragraph("Title", self.title)
            for text in filter(None, self.fields.values()):
                writer.paragraph("Subtitle", text)
        if self.synthetic:
            writer.paragraph("Bulletin Caution", tr("Synthetic sample data, not for issue."))
        for kind, block in self.blocks:
            if kind == "table":
                writer.table(block)
            elif kind == "chart":
                writer.chart(block)
            else:
                writer.paragraph(_STYLES[kind], block)
        content = template.finish(self.title, self.fields.get("issuer", ""))
        with staged(path) as target:
            target.write_bytes(content)


_STYLES = {
    "section": "Heading 1",
    "subsection": "Heading 2",
    "text": "Body Text",
    "caution": "Bulletin Caution",
    "note": "Bulletin Note",
}


def _run(text: str, look: str = "") -> str:
    text = escape(_NOT_IN_XML.sub("", text))
    return f'<w:r>{look}<w:t xml:space="preserve">{text}</w:t></w:r>'


class _Writer:
    """Writes XML, since python-docx takes about a millisecond for each cell of a table."""

    def __init__(self, template: Template) -> None:
        self.template = template
        self.numbers = {"Figure": 0, "Table": 0}

    def _add(self, xml: str) -> Any:
        # With the namespace on a wrapper instead, lxml takes quadratic time to move a table.
        element = parse_xml(xml.replace(">", f" {nsdecls('w')}>", 1))
        self.template.insert(element)
        return element

    def _paragraph(self, style: str, runs: str, look: str = "") -> str:
        style = escape(self.template.style_ids[style])
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{look}</w:pPr>{runs}</w:p>'

    def paragraph(self, style: str, text: str) -> None:
        self._add(self._paragraph(style, _run(text)))

    def _caption(self, kind: str, label: str, text: str, look: str = "") -> None:
        """The number is a field, so Word renumbers when a user adds or deletes one."""
        self.numbers[kind] += 1
        number = _run(str(self.numbers[kind]))
        field = f'<w:fldSimple w:instr=" SEQ {kind} \\* ARABIC ">{number}</w:fldSimple>'
        self._add(self._paragraph("Caption", _run(label) + field + _run(f"  {text}"), look))

    def chart(self, block: dict[str, Any]) -> None:
        width = min(Inches(block["width"]), self.template.width)
        picture = self.template.document.part.new_pic_inline(block["png"], width)
        picture.docPr.set("descr", _NOT_IN_XML.sub("", block["caption"]))
        self._add(self._paragraph("Bulletin Figure", "")).add_r().add_drawing(picture)
        self._caption("Figure", tr("Figure "), block["caption"])

    def table(self, block: dict[str, Any]) -> None:
        self._caption("Table", tr("Table "), block["caption"], "<w:keepNext/>")
        header, rows, colours = block["header"], block["rows"], block["colours"]
        texts = [[f"■ {text}" if text in colours else text for text in row] for row in rows]
        widths = _column_widths(header, texts, self.template.width.twips)

        def cell(text: str, width: int, keep: bool) -> str:
            swatch = ""
            if text in colours:
                swatch = _run("■\u00a0", f'<w:rPr><w:color w:val="{colours[text][1:]}"/></w:rPr>')
            content = self._paragraph(
                "Bulletin Table Text", swatch + _run(text), "<w:keepNext/>" if keep else ""
            )
            look = f'<w:tcW w:w="{width}" w:type="dxa"/><w:vAlign w:val="center"/>'
            return f"<w:tc><w:tcPr>{look}</w:tcPr>{content}</w:tc>"

        lines = []
        for number, row in enumerate([header, *rows]):
            # The header repeats on each page, and a short table stays in one piece.
            repeat = "" if number else "<w:tblHeader/>"
            keep = number < (len(rows) if len(rows) <= 8 else 3)
            cells = "".join(
                cell(text, width, keep) for text, width in zip(row, widths, strict=True)
            )
            lines.append(f"<w:tr><w:trPr><w:cantSplit/>{repeat}</w:trPr>{cells}</w:tr>")
        grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
        self._add(
            f'<w:tbl><w:tblPr><w:tblStyle w:val="{self.template.style_ids["Bulletin Table"]}"/>'
            f'<w:tblW w:w="{sum(widths)}" w:type="dxa"/><w:tblLayout w:type="fixed"/>'
            f'<w:tblLook w:val="0420" w:firstRow="1"/></w:tblPr><w:tblGrid>{grid}</w:tblGrid>'
            f"{''.join(lines)}</w:tbl>"
        )
        self.paragraph("Bulletin Note", "")


def _column_widths(header: list[str], rows: list[list[str]], total: int) -> list[int]:
    """Each column gets room for its longest word. Long texts wrap in what is left."""
    words, needs = [], []
    for name, *cells in zip(header, *rows, strict=True):
        word = min(max(map(text_width, name.split() or [""])), 10 if name.isascii() else 8)
        inner = max(map(text_width, " ".join(cells).split() or [""]))
        words.append(_LETTER * (2 + max(word + 1, min(inner, 10))))
        needs.append(_LETTER * (2 + max(word + 1, *map(text_width, cells))))
    spare = np.subtract(needs, words, dtype=float)
    while sum(words) + spare.sum() > total and spare.max() > 1:
        spare = np.minimum(spare, 0.95 * spare.max())
    widths = words + spare
    return [int(width) for width in widths * total / widths.sum()]
