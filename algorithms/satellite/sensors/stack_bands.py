"""Which band of a stack is which: from the user, or else from its names or wavelengths."""

import re
import unicodedata

import numpy as np
from rasterio.io import DatasetReader

from ...errors import InputError
from ...i18n import listing, tr
from .catalog import BANDS, QUALITY_LAYERS, SENSORS, WAVELENGTHS, Sensor

# By our name, the position from 1 and the wavelength in nm.
Positions = dict[str, tuple[int, float]]

_SYNONYMS = {
    "蓝": "blue",
    "绿": "green",
    "红": "red",
    "近红外": "nir",
    "nearinfrared": "nir",
    "nir08": "nir2",
    "swir": "swir1",
    "swir16": "swir1",
    "swir22": "swir2",
}
# As in B04, SR_B4, B04_10m, and GDAL's "B4, central wavelength 665 nm".
_LABEL = re.compile(r"(?:S[RT]_)?B0?(\d+A?)(?![\dA-Z])")


def labels_of(dataset: DatasetReader, given: str | None) -> list[str]:
    """For each band, our name for it, the sensor's label, a quality layer's key, or nothing."""
    if not given:
        return [_label(text or "") for text in dataset.descriptions]
    text = re.sub(r"\s*[=:]\s*", "=", unicodedata.normalize("NFKC", given))
    items = re.findall(r"[^\s,;、]+", text)
    if len(items) == 4 and all(item.isdecimal() for item in items):
        items = [f"{name}={item}" for name, item in zip(BANDS, items, strict=True)]
    elif len(items) == dataset.count and "=" not in text:
        items = [f"{item}={k}" for k, item in enumerate(items, 1) if item != "-"]
    labels, own = [""] * dataset.count, labels_of(dataset, None)
    for item in items:
        word, _, place = item.partition("=")
        k = int(place) if place.isdecimal() else 0
        if _label(place) and _label(place) in own:
            k = own.index(_label(place)) + 1
        if (
            not (1 <= k <= dataset.count and _label(word))
            or labels[k - 1]
            or _label(word) in labels
        ):
            raise InputError(
                tr(
                    "Bands (BANDS) cannot be read at “{part}”. The raster has {count} "
                    "{count:band|bands}. Give their positions like blue=2, green=3, red=4, nir=8. "
                    "The other names are {names}.",
                    part=item,
                    count=dataset.count,
                    names=listing(list(WAVELENGTHS)[4:]),
                )
            )
        labels[k - 1] = _label(word)
    # The file's own quality layer still counts.
    return [a or (b if b in QUALITY_LAYERS else "") for a, b in zip(labels, own, strict=True)]


def _label(text: str) -> str:
    text = text.strip()
    word = re.sub(r"[\s_-]|band$|光?波段$|光$", "", text.lower())
    word = _SYNONYMS.get(word, word)
    if word in WAVELENGTHS:
        return word
    key, numbered = text.upper().partition(",")[0], _LABEL.match(text.upper())
    if key in QUALITY_LAYERS:
        return key
    return f"B{numbered[1]}" if numbered else ""


def find_bands(
    dataset: DatasetReader, labels: list[str], sensor: Sensor | None
) -> tuple[Positions, Sensor | None]:
    """The bands and, if it is known, their sensor. No bands if the stack leaves any doubt."""
    stated = _wavelengths(dataset)
    by_wavelength = _by_wavelength(stated)
    by_name = {
        label: (k, stated[k - 1] or WAVELENGTHS[label].usual)
        for k, label in enumerate(labels, 1)
        if label in WAVELENGTHS
    }
    if _is_complete(by_name) and sum(label in WAVELENGTHS for label in labels) == len(by_name):
        return by_name, sensor
    numbered = [label for label in labels if label[1:2].isdecimal()]
    if sensor and not (numbered or by_name):
        orders = [order for order in map(str.split, sensor.stacks) if len(order) == len(labels)]
        if orders and not by_wavelength:
            return sensor.named(orders[0]), sensor
    fitting = [
        each
        for each in ([sensor] if sensor else SENSORS.values())
        if set(numbered) <= set(each.bands) and _is_complete(each.named(labels))
    ]
    readings = {tuple((n, k) for n, (k, _) in each.named(labels).items()) for each in fitting}
    if len(readings) == 1 and len(set(numbered)) == len(numbered):
        return fitting[0].named(labels), fitting[0] if len(fitting) == 1 else None
    return by_wavelength, sensor


def is_plain_four(dataset: DatasetReader, labels: list[str]) -> bool:
    """Whether it has four bands that are at most counted, so that only custom gives their order."""
    is_unnamed = labels in ([""] * 4, ["B1", "B2", "B3", "B4"])
    return is_unnamed and not _by_wavelength(_wavelengths(dataset))


def states_other_colours(dataset: DatasetReader) -> bool:
    """Whether the file marks its bands with colours in another order than blue, green, red.

    A picture does not count: it is red first by default, and is refused by its values.
    """
    colours = zip((colour.name for colour in dataset.colorinterp), BANDS, strict=True)
    return dataset.dtypes[0] != "uint8" and any(c in BANDS and c != usual for c, usual in colours)


def contradicts_usual_order(pixels: np.ndarray) -> bool:
    """Whether reflectance (4 x pixels) cannot be blue, green, red and near infrared."""
    second, brightest = np.sort(pixels, axis=0)[-2:]
    is_leaf = (brightest > 0.12) & (brightest > 2 * second)  # only ever in near infrared
    in_last = pixels.argmax(axis=0) == 3
    # Soil and silt brighten red more than blue, and little on land does the opposite. Haze adds
    # the same colour to the darkest pixels, and cloud adds light without much colour.
    brightness, redness = pixels[:3].mean(axis=0), pixels[2] - pixels[0]
    added = brightness - np.percentile(brightness, 10)
    redness = redness - np.median(redness[added <= 0])
    is_coloured = (added > 0) & (abs(redness) > np.maximum(0.3 * added, 0.005))
    is_coloured &= pixels[:3].min(axis=0) < 0.75 * pixels[:3].max(axis=0)
    is_coloured &= pixels[3] > 0.05  # clear water is blue in its own right
    votes = (is_leaf, in_last), (is_coloured, redness > 0)
    return any(np.mean(v & ~usual) > 3 * np.mean(v & usual) + 0.005 for v, usual in votes)


def _is_complete(bands: Positions) -> bool:
    return all(name in bands for name in BANDS)


def number_in(text: str | None) -> float | None:
    """A tag's number, if it holds one."""
    try:
        return float(text or "")
    except ValueError:
        return None


def _wavelengths(dataset: DatasetReader) -> list[float]:
    """Each band's in nm, as ENVI, GDAL and our own scenes state it; 0 if it is not stated."""
    tags = ({key.upper(): text for key, text in dataset.tags(k).items()} for k in dataset.indexes)
    values = (number_in(own.get("WAVELENGTH")) or 0 for own in tags)
    return [1000 * value if value < 20 else value for value in values]  # some are in µm


def _by_wavelength(wavelengths: list[float]) -> Positions:
    """No bands unless the usual four are among them."""
    found: Positions = {}
    for name, (shortest, longest, usual) in WAVELENGTHS.items():
        free = [band for band in enumerate(wavelengths, 1) if band not in found.values()]
        within = [band for band in free if shortest <= band[1] < longest]
        if within:
            found[name] = min(within, key=lambda band: abs(band[1] - usual))
    return found if _is_complete(found) else {}
