"""Translation from one gettext catalogue, for QGIS and for the library alike."""

import gettext
import string
import unicodedata
from collections.abc import Iterable
from pathlib import Path

CATALOGUES = Path(__file__).parents[1] / "i18n"
CHINESE_FONTS = (
    "Microsoft YaHei",
    "PingFang SC",
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "SimHei",
    "Noto Sans Mono CJK SC",
    "WenQuanYi Micro Hei",
)

_language = "en"
_catalogue = gettext.NullTranslations()


def set_language(locale: str) -> None:
    """Choose by locale name: Chinese gives Simplified Chinese, and any other English."""
    global _language, _catalogue
    if locale.lower().startswith("zh"):
        with (CATALOGUES / "zh_CN.mo").open("rb") as file:
            _language, _catalogue = "zh", gettext.GNUTranslations(file)
    else:
        _language, _catalogue = "en", gettext.NullTranslations()


def language() -> str:
    return _language


class _Formatter(string.Formatter):
    def format_field(self, value: object, format_spec: str) -> str:
        one, bar, many = format_spec.partition("|")
        if not bar:
            return format(value, format_spec)
        return one if value == 1 else many


def tr(text: str, /, **values: object) -> str:
    """Translate a whole sentence or label, then fill in its named fields.

    Words agree with a number as in "{count} {count:row has|rows have}". Chinese leaves that out.
    """
    translated = _catalogue.gettext(text) if text else ""  # "" is the key of the file's header
    return _Formatter().format(translated, **values) if values else translated


def mark(text: str) -> str:
    """Put a constant in the catalogue. It is translated later, by `tr`, where it is shown."""
    return text


def listing(items: Iterable[object], limit: int = 10) -> str:
    """Items in a row for a message, cut short after `limit`."""
    names = [str(item) for item in items]
    shown = tr(", ").join(names[:limit])
    if len(names) <= limit:
        return shown
    return tr("{shown} and {count} more", shown=shown, count=len(names) - limit)


def sentences(*parts: str) -> str:
    """Translated sentences as one paragraph. Chinese puts no space between them."""
    return ("" if _language == "zh" else " ").join(filter(None, parts))


def text_width(text: object) -> int:
    """In Latin letters, of which a Chinese character or a sign such as Ⅲ takes two."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WFA" else 1 for letter in str(text))


def joined(clauses: Iterable[str]) -> str:
    """Clauses of one sentence, which may have commas of their own."""
    return ("；" if _language == "zh" else "; ").join(clauses)


def ordinal_heading(number: int, title: str) -> str:
    """A chapter's heading, numbered up to 19: "2. Rivers", or 二、河流."""
    if _language != "zh" or number > 19:
        return f"{number}. {title}"
    tens, units = divmod(number, 10)
    return f"{'十' if tens else ''}{' 一二三四五六七八九'[units].strip()}、{title}"
