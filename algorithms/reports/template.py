"""The Word file that gives a document its styles, margins, header and footer.

Any .docx serves, such as an earlier bulletin that was restyled. If a paragraph reads {{bulletin}}
the contents take its place, and otherwise they replace the whole body. A style that the file lacks
is added.
"""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import docx
from docx.opc.exceptions import OpcError
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Emu, Mm
from docx.text.paragraph import Paragraph

from ..errors import InputError
from ..i18n import language, tr

_PLACEHOLDER = re.compile(r"[{｛]{2}\s*(\w+)\s*[}｝]{2}")  # a Chinese keyboard types wide braces
_CENTRED = '<w:jc w:val="center"/>'


def _paragraph_style(
    points: float, before: int, after: int, heading: bool = False, first: str = "", last: str = ""
) -> str:
    """`first` and `last` are properties that the format wants before and after the spacing."""
    latin, chinese = ("Arial", "黑体") if heading else ("Times New Roman", "宋体")
    line = 320 if points == 11 else 240
    bold = "<w:b/>" if heading else ""
    return (
        f'<w:qFormat/><w:pPr>{first}<w:spacing w:before="{20 * before}" w:after="{20 * after}" '
        f'w:line="{line}" w:lineRule="auto"/>{last}</w:pPr><w:rPr><w:rFonts w:ascii="{latin}" '
        f'w:hAnsi="{latin}" w:eastAsia="{chinese}"/>{bold}<w:sz w:val="{2 * points:.0f}"/>'
        '<w:lang w:eastAsia="zh-CN"/></w:rPr>'
    )


def _styles() -> dict[str, str]:
    """The body of each style's XML, by its name in Word."""
    keep, shaded = "<w:keepNext/>", '<w:shd w:val="clear" w:color="auto" w:fill="FDF3DC"/>'
    indent = '<w:ind w:firstLine="440"/>' if language() == "zh" else ""
    rules = "".join(
        f'<w:{side} w:val="single" w:sz="{size}" w:color="8A96A3"/>'
        for side, size in (("top", 10), ("bottom", 10), ("insideH", 2))
    )
    margins = "".join(f'<w:{side} w:w="40" w:type="dxa"/>' for side in ("left", "right"))
    return {
        "Title": _paragraph_style(18, 12, 10, True, last=_CENTRED),
        "Subtitle": _paragraph_style(13, 0, 6, last=_CENTRED),
        "Heading 1": _paragraph_style(14, 16, 8, True, keep, '<w:outlineLvl w:val="0"/>'),
        "Heading 2": _paragraph_style(11.5, 10, 6, True, keep, '<w:outlineLvl w:val="1"/>'),
        "Body Text": _paragraph_style(11, 0, 6, last=indent),
        "Caption": _paragraph_style(9, 6, 6, True, last=_CENTRED),
        "Bulletin Caution": _paragraph_style(10, 4, 8, first=shaded),
        "Bulletin Note": _paragraph_style(8.5, 0, 4),
        "Bulletin Figure": _paragraph_style(9, 6, 0, first=keep, last=_CENTRED),
        "Bulletin Table Text": _paragraph_style(8.5, 2, 2, last=_CENTRED),
        "Bulletin Table": (
            f"<w:tblPr>{_CENTRED}<w:tblBorders>{rules}</w:tblBorders><w:tblCellMar>{margins}"
            '</w:tblCellMar></w:tblPr><w:tblStylePr w:type="firstRow"><w:rPr><w:b/></w:rPr><w:tcPr>'
            '<w:shd w:val="clear" w:color="auto" w:fill="E6EEF4"/></w:tcPr></w:tblStylePr>'
        ),
    }


@dataclass(frozen=True)
class Template:
    document: Any
    place: Any  # the paragraph that the contents go before
    style_ids: dict[str, str]  # by name: Chinese Word gives its styles ids such as "a3"
    filled: set[str]  # the placeholders that its body had
    unknown: list[str]  # those anywhere that nothing fills
    width: Emu  # between the margins

    def insert(self, element: Any) -> None:
        self.place.addprevious(element)

    def finish(self, title: str, author: str) -> bytes:
        self.place.getparent().remove(self.place)
        properties = self.document.core_properties
        properties.title, properties.author = title, " ".join(author.split())[:255]
        properties.comments, properties.created = "", datetime.now()
        content = io.BytesIO()
        self.document.save(content)
        return content.getvalue()


def open_template(path: str | Path | None, fields: Mapping[str, str]) -> Template:
    """Our own look without a `path`. Placeholders such as {{title}} are filled from `fields`."""
    document = _plain_document() if path is None else _read(Path(path))
    styles = document.styles.element
    known = {name.get(qn("w:val")).lower(): name.getparent() for name in styles.iter(qn("w:name"))}
    ids = {}
    for name, body in _styles().items():
        style = known.get(name.lower())
        if style is not None and path is None:
            styles.remove(style)
        if style is None or path is None:
            kind = "table" if name == "Bulletin Table" else "paragraph"
            # Word writes the names of these two kinds of its own styles in lower case.
            written = name.lower() if name.startswith(("Heading", "Caption")) else name
            style = parse_xml(
                f'<w:style {nsdecls("w")} w:type="{kind}" w:styleId="{name.replace(" ", "")}">'
                f'<w:name w:val="{written}"/>{body}</w:style>'
            )
            styles.append(style)
        ids[name] = style.get(qn("w:styleId"))

    place = _place_of_contents(document)
    filled = _fill(document.element.body, fields)
    found = set(filled)
    for relation in document.part.rels.values():
        if relation.reltype.endswith(("/header", "/footer")):
            found |= _fill(relation.target_part.element, fields)
    section = document.sections[-1]
    margins = (section.left_margin or Mm(25)) + (section.right_margin or Mm(25))
    width = Emu((section.page_width or Mm(210)) - margins)
    return Template(document, place, ids, filled, sorted(found - {"bulletin", *fields}), width)


def _read(path: Path) -> Any:
    try:
        return docx.Document(str(path))
    except (OpcError, BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        message = tr("{name} cannot be read as a template (TEMPLATE). Save it in Word as .docx.")
        raise InputError(message.format(name=path.name)) from error


def _plain_document() -> Any:
    """A4, with the page number at the foot."""
    document = docx.Document()
    section = document.sections[0]
    section.page_width, section.page_height = Mm(210), Mm(297)
    section.left_margin = section.right_margin = Mm(25)
    section.top_margin = section.bottom_margin = Mm(24)
    footer = section.footer.paragraphs[0]
    footer.alignment = 1  # centred
    number = f'<w:fldSimple {nsdecls("w")} w:instr=" PAGE "><w:r><w:t>1</w:t></w:r></w:fldSimple>'
    footer._p.append(parse_xml(number))
    return document


def _place_of_contents(document: Any) -> Any:
    for paragraph in document.paragraphs:
        # Word capitalises the first word of a paragraph as it is typed.
        if _PLACEHOLDER.findall(paragraph.text.lower()) == ["bulletin"]:
            return paragraph._p
    document.element.body.clear_content()
    # An earlier bulletin's pictures and charts must not travel on, hidden in the new file.
    for key, relation in list(document.part.rels.items()):
        if relation.reltype.endswith(("/image", "/chart", "/oleObject", "/package", "/hyperlink")):
            del document.part.rels[key]
    return document.add_paragraph()._p


def _fill(part: Any, fields: Mapping[str, str]) -> set[str]:
    """Fill the placeholders that `fields` has, and give the names of all.

    Word splits text into runs as it likes, so a placeholder can begin and end in any of them.
    """
    found = set()
    for element in part.iter(qn("w:p")):
        runs = Paragraph(element, None).runs  # type: ignore[arg-type]
        texts = [run.text for run in runs]
        owners = [(k, offset) for k, text in enumerate(texts) for offset in range(len(text))]
        for match in reversed([*_PLACEHOLDER.finditer("".join(texts))]):
            name = match[1].lower()
            found.add(name)
            if name not in fields:
                continue
            (first, start), (last, end) = owners[match.start()], owners[match.end() - 1]
            text = runs[first].text[:start] + fields[name] + runs[last].text[end + 1 :]
            for run in runs[first : last + 1]:
                run.text = ""
            runs[first].text = text
    return found
