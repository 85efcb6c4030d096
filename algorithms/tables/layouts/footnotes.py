"""Units that a title or a footnote states: 单位：mg/L（汞、砷为μg/L）, or Note: TP in µg/L."""

import re

from ..schema.headers import key_of
from ..schema.spelling import plain
from ..schema.vocabulary import TERMS, Kind

ALL = ""  # in place of a key, for the concentrations that are not named

_UNIT = re.compile(
    r"((?<![a-z])(?:(?:[munμ]|\?+)g\s?(?:/\s?(?:l|m3)|[·. ]l-1)|[muμ]s/cm|ms/m|pp[mb]|cm)(?![a-z])"
    r"|[毫微纳]克[/每]升|厘米)"
)
_EXCEPT = re.compile(r"除([^外]*)外|(?:except|apart from|other than)\b(.*)")
_OTHERS = re.compile(r".*(?:其[余它他]|\b(?:others?|otherwise|rest|remaining)\b)")
_ONLY_FILLER = re.compile(
    r"(?:[\W\d]|[备注释说明单位均为是以的各项目指标浓度含量数据结果表中所有全部监测量计值]"
    r"|\b(?:notes?|units?|all|the|values?|data|results?|concentrations?|are|is|in|as|of|for|given"
    r"|expressed|reported|measured|parameters|variables|columns)\b)*"
)
_WORD = re.compile(r"[a-z][a-z\d.+-]*|[一-鿿α]")
_LONGEST_NAME = 9  # words, or Chinese characters


def named_in(text: str) -> list[str]:
    """The keys of the measurements that a text names."""
    return _named(_prepared(text))


def _prepared(text: str) -> str:
    # As, DO and NO are also words, which only their case tells apart.
    text = re.sub(r"(?<=\S)\t+", ",", text[:5000])
    return plain(re.sub(r"\b(?:as|do|no)\b", " ", text, flags=re.ASCII))


def _named(text: str) -> list[str]:
    words, keys = _WORD.findall(text), []
    while words:
        runs = range(min(len(words), _LONGEST_NAME), 0, -1)
        found = ((n, key) for n in runs if (key := key_of("".join(words[:n]))))
        length, key = next(found, (1, None))
        if key and TERMS[key].kind not in (Kind.ROLE, Kind.BAND):
            keys.append(key)
        del words[:length]
    return list(dict.fromkeys(keys))


def units_stated(title: str, footnotes: str) -> tuple[dict[str, str], list[str]]:
    """The units by key or under ALL, and those whose subject could not be made out."""
    units: dict[str, str] = {}
    unclear = []
    for text, is_title in ((title, True), (footnotes, False)):
        for sentence in re.split(r"[\n;。]|\.\s", _prepared(text)):
            pieces = _UNIT.split(sentence)
            for place in range(1, len(pieces), 2):
                before, unit, after = pieces[place - 1 : place + 2]
                if re.search(r"(?<![a-z\d.])[\d.]+\s*$", before):  # a quantity, such as a limit
                    continue
                if leading := re.match(r"\s*(?:for\b|:)(.*)", after):  # µg/L for Hg and As
                    is_last = place + 2 == len(pieces)
                    before, pieces[place + 1] = leading[1] if is_last else _head(leading[1]), ""
                elif place + 2 == len(pieces) and (excepted := _EXCEPT.search(after)):
                    units = dict.fromkeys(_named(excepted[0]), "") | units
                if excepted := re.search("除([^外]*)外", before):
                    units = dict.fromkeys(_named(excepted[1]), "") | units
                    before = before[excepted.end() :]
                subject = _subject(before)
                if keys := _named(subject):
                    units |= dict.fromkeys(keys, unit)
                elif (is_title or _ONLY_FILLER.fullmatch(subject)) and ALL not in units:
                    units[ALL] = unit
                elif unit != units.get(ALL):
                    unclear.append(unit)
    return units, unclear


def _head(text: str) -> str:
    return text.rpartition(",")[0] or text


def _subject(text: str) -> str:
    """The last clause, with the names that are listed before it."""
    if others := _OTHERS.match(text):
        return text[others.end() :]
    *earlier, subject = text.split(",")
    for clause in reversed(earlier):
        name = re.split(r"[:(]|except|除", clause)[-1]
        if not key_of(name):
            break
        subject = f"{name},{subject}"
    return subject
