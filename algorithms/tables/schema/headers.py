"""What a header names, and in which unit."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import permutations

from .spelling import plain, squeezed
from .units import looks_like_unit, unit_named
from .vocabulary import TERMS, Kind, Term

IGNORED = "ignored_"  # begins the name under which an import passes on an ignored column
# What a long table says of each value.
VALUE_ROLES = (
    "parameter",
    "value",
    "unit",
    "qualifier",
    "detection_limit",
    "detection_unit",
    "speciation",
    "fraction",
    "medium",
)

_KEYS = {
    squeezed(spelling): term.key
    for term in TERMS.values()
    for spelling in (term.key, *term.spellings.split())
}
_BRACKETS = re.compile(r"[(\[【]((?:[^()\[\]【】]|\([^()]*\))*)[)\]】]")
# Words around a name that do not change what it means.
_FILLER = re.compile(
    r"^(?:daily|hourly|monthly|annual)(?:mean|average)|(?:浓度值?|含量|监测值|[月年日]?平?均值|数?值"
    r"|conc(?:entration)?|as(?:[npfc]|o2|n[ho][234]|po4)|以\w{1,4}计|湖库)$"
)
_REMARK = re.compile(
    r"as \w{1,3}|湖.?库.*|[-/]?|field|lab|laboratory|in ?situ|surface|total|mean|average|avg|[np]"
    r"|2[05] ?°?c|\d+ ?h|lr|以.*计"
)
_OTHER_QUANTITY = re.compile(
    r"dissolved|filtered|particulate|class|grade|limit|flag|min|max|sd|std|sediment|soil|index"
    r"|.*(?:溶解态|可溶|颗粒|类别|等级|限值|标准|倍数|指数|最[大小高低]|底泥|沉积物|土壤|同期|同比).*"
)
_SPECIES = re.compile(r"(?:(?<![a-z])as[ _-]?|以)(nh4|nh3|no3|no2|po4)(?![+-]?-?[np]\b)")
# Also measured as pigment or volume, so only their unit makes them counts of cells.
_CELL_COUNTS = ("cyanobacteria", "totalcyanobacteria", "cyanos", "bluegreenalgae", "蓝藻", "蓝绿藻")
_FRACTIONS = ("total", "recoverable", "extractable", "unfiltered", "dissolved", "filtered")
_SOLUTES = ("do", "do_sat", "nh3n", "no3n", "no2n", "srp", "f", "ph", "conductivity", "doc")
_FIELD_READINGS = ("temp", "air_temp", "secchi")  # which some databases also call dissolved
_IDENTIFIER = re.compile(
    r"(?:^|[\W_])(?:id|code|cd|no|number|num|uuid)\W*$|(?:编号|编码|代码|代号|号码|电话)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Meaning:
    key: str | None = None
    unit: str = ""  # as it was written

    @property
    def term(self) -> Term | None:
        return TERMS[self.key] if self.key else None

    @property
    def is_measurement(self) -> bool:
        return self.term is not None and self.term.kind is not Kind.ROLE


def without_brackets(text: str) -> str:
    return _BRACKETS.sub(" ", text).strip(" /,")


def key_of(name: str) -> str | None:
    word = squeezed(name)
    return _KEYS.get(word) or _KEYS.get(_FILLER.sub("", word))


def _one_key(*names: str) -> str | None:
    """The key of a name in two languages, such as 氨氮 NH3-N, if both agree."""
    keys = {key_of(name) for name in names}
    if keys == {"cod", "codmn"}:
        return "codmn"
    return keys.pop() if len(keys) == 1 else None


def _named(name: str) -> str | None:
    halves = re.fullmatch(r"([一-鿿]+)(\W*[a-z].*)|([a-z][^一-鿿]*)([一-鿿]+)", name)
    if halves:
        return key_of(name) or _one_key(*filter(None, halves.groups()))
    return key_of(name) or _catalogued(name)


def _catalogued(name: str) -> str | None:
    """A water variable as laboratories list it: Zinc, total recoverable; Coliform - Fecal."""
    words = re.findall(r"[^\W_]+", name)
    if not 1 < len(words) <= 4 or min(map(len, words)) < 3:
        return None
    rest = [word for word in words if word not in _FRACTIONS]
    key = next(filter(None, (key_of("".join(order)) for order in permutations(words))), None)
    if key is None and rest and (key := key_of("".join(rest))):
        if "dissolved" in words or "filtered" in words:
            key = key_in_fraction(key, "dissolved")
        elif key == "srp":  # total phosphate may be either
            key = None
    return key if key and TERMS[key].kind is Kind.WATER else None


@lru_cache(maxsize=4096)
def meaning_of(header: str) -> Meaning:
    """What a header means on its own."""
    text = re.sub(r" #\d+$", "", plain(header))[:120]  # a header that occurs twice is numbered
    if re.fullmatch(r"g_[a-z\d_]+", text):  # an indicator's class, from grading
        return Meaning("derived")
    if re.fullmatch(r"no\s*[.:]|#", text):
        return Meaning("serial")
    if re.match(r"no\?", text):  # NO₂, NO₃ or NOₓ, whose subscript was lost
        return Meaning()
    name = without_brackets(text)
    asides = [aside.strip() for aside in _BRACKETS.findall(text)]
    asides = [part.strip() for aside in asides for part in aside.split(",")]
    asides = [re.sub(r"^(?:单位|units?)\s*:", "", a) for a in asides if not _REMARK.fullmatch(a)]
    unit = next((a for a in asides if looks_like_unit(a) and not _same(a, name)), "")
    others = [aside for aside in asides if aside != unit]
    if not unit and not _named(name):
        name, unit = _without_trailing_unit(name)
    key = _named(name)
    if others and (whole := key_of(name + "".join(others))):  # 铬(六价), COD(Mn)
        key = whole
    elif others and key and TERMS[key].kind is not Kind.ROLE:
        words = [aside for aside in others if key_of(aside)]
        if any(map(_OTHER_QUANTITY.fullmatch, others)):  # such as TP (dissolved)
            key = key_in_fraction(key, " ".join(others))
        elif words:
            key = _one_key(name, *words)
        elif not unit:  # one that we do not know, which must not pass for the standard one
            unit = next((a for a in others if a.isascii() and a.strip("?")), "")
    elif "%" in name and not unit:
        unit = "%"
    key = key or ("cyano_cells" if squeezed(name) in _CELL_COUNTS and _is_count(unit) else None)
    return Meaning(key_in_unit(key, unit), with_species(key, unit, text))


def key_in_unit(key: str | None, unit: str) -> str | None:
    """The unit can show that a name stands for another variable."""
    symbol = known.symbol if (known := unit_named(unit)) else ""
    if key == "nh3n" and symbol == "µg/m³":
        return "nh3_air"
    return "do_sat" if key == "do" and symbol == "%" else key


def key_in_fraction(key: str | None, fraction: str) -> str | None:
    """Filtering the water changes its total phosphorus or zinc, but not its nitrate."""
    if fraction not in ("dissolved", "filtered", "溶解态", "可溶"):
        return None
    if key in _SOLUTES + _FIELD_READINGS:
        return key
    return "doc" if key == "toc" else None


def with_species(key: str | None, unit: str, text: str) -> str:
    """The unit, with the ion that the text says it is expressed as: mg/l as nh4."""
    species = _SPECIES.search(plain(text))
    if not (species and key and TERMS[key].molar_mass):
        return unit
    known = unit_named(unit)
    return unit if known and known.species else f"{unit or 'mg/l'} as {species[1]}"


def _is_count(unit: str) -> bool:
    known = unit_named(unit)
    return known is not None and known.family == "count"


def _same(aside: str, name: str) -> bool:
    """Whether 氟化物(F) gives a symbol, rather than degrees Fahrenheit."""
    return key_of(aside) is not None and key_of(aside) == _named(name)


def _without_trailing_unit(text: str) -> tuple[str, str]:
    """For TP_ugL, TP mg/L and 总磷mg/L."""
    for cut in range(1, len(text)):
        name, unit = text[:cut], text[cut:].lstrip(" _,/-:")
        apart = len(name + unit) < len(text) or name[-1].isascii() != text[cut].isascii()
        if not (apart or "/" in unit) or unit in ("1", "in", "ph"):
            continue
        found = unit_named(unit) or unit_named(unit.replace("_", "/"))
        # A lone letter after an unknown name, as in zone_c, is no unit.
        key = _named(name)
        measured = key is not None and (TERMS[key].kind is not Kind.ROLE or key in ("lon", "lat"))
        if found and (measured or (apart and found.family == "mass")):
            return name, found.symbol
    return text, ""


def meanings_of(
    headers: Iterable[str], decided: Mapping[str, Meaning | None] | None = None
) -> dict[str, Meaning]:
    """What headers mean given the table's other headers: NO2 is nitrite in a table about water."""
    decided = decided or {}
    meanings = {h: decided.get(h, meaning_of(h)) or Meaning() for h in headers}
    ambiguous = ("temp", "no", "no2", "nox", "co")
    ammonia = [h for h in meanings if squeezed(without_brackets(plain(h))) in ("nh3", "ammonia")]
    kinds = {
        m.term.kind
        for h, m in meanings.items()
        if m.term and m.key not in ambiguous and h not in ammonia
    }
    keys = {meaning.key for meaning in meanings.values()}
    if ammonia and Kind.AIR not in kinds:
        kinds.add(Kind.WATER)
    is_water = Kind.WATER in kinds and Kind.AIR not in kinds
    is_air = Kind.AIR in kinds or (not is_water and bool(keys & {"no2", "nox", "co"}))
    for header, meaning in meanings.items():
        key, word = meaning.key, squeezed(header)
        if header in decided:
            continue
        if header in ammonia and Kind.WATER not in kinds and not meaning.unit.endswith("l"):
            key = "nh3_air"
        elif key in ambiguous[1:] and not re.search("[一-鿿]|oxide", word):
            dissolved = meaning.unit.lower().endswith("l") and not meaning.unit.endswith("mol")
            if key == "no" and not meaning.unit and not (is_air or Kind.WEATHER in kinds):
                key = "serial"
            elif dissolved or (is_water and "m" not in meaning.unit):
                key = "no2n" if key == "no2" else None
        elif key == "temp" and word.startswith(("temp", "温度")):
            rival = sum(m.key == "temp" for m in meanings.values()) > 1
            if rival or (Kind.WATER not in kinds and (is_air or Kind.WEATHER in kinds)):
                key = "air_temp"
        elif (key in ("x", "y") and not {"x", "y"} <= keys) or (
            key in VALUE_ROLES and {"parameter", "value"} - keys
        ):
            key = None
        elif not meaning.unit and (word in ("sd", "ss", "lead", "wt") or header in ("F", "CN")):
            # Also a standard deviation, a lead time or a curve number, unless others confirm it.
            terms = [m.term for other, m in meanings.items() if m.term and other != header]
            if not any(
                t.kind is Kind.WATER or (t.key == "station" and key in ("f", "cn")) for t in terms
            ):
                key = None
        meanings[header] = replace(meaning, key=key)
    return meanings


def holds_measurements(headers: list[str]) -> bool:
    if len(headers) > 2 and any(meaning_of(header).key == "parameter" for header in headers):
        return True
    known = [meaning for meaning in meanings_of(headers).values() if meaning.key]
    return len(known) > 1 and any(m.is_measurement or m.key == "value" for m in known)


def is_identifier(header: str) -> bool:
    return bool(
        _IDENTIFIER.search(header) or re.search(r"[a-z](?:I[Dd]|Code|Identifier)$|^@id$", header)
    )
