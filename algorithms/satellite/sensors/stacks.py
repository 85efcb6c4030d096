"""A raster of several bands as the layout of a scene.

What the user declares counts first, and then what the file states. The rest is inferred where the
values confirm it, and noted. Otherwise the user is asked.
"""

import datetime
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from ...errors import InputError
from ...i18n import listing, sentences, tr
from ...rasters.reading import Raster, RasterLike
from .catalog import BANDS, QUALITY_LAYERS, SENSORS, WAVELENGTHS, Sensor
from .layout import (
    LEVEL_NAMES,
    LEVELS,
    RADIANCE,
    SURFACE,
    TOA,
    Band,
    Scaling,
    SceneLayout,
    utc_time,
)
from .stack_bands import (
    Positions,
    contradicts_usual_order,
    find_bands,
    is_plain_four,
    labels_of,
    number_in,
    states_other_colours,
)

# In the order of processing, since each step tends to add its word to the name.
_LEVEL_WORDS = {
    TOA: "toa|msil1c|s2msi1c|表观反射率",
    SURFACE: "sr|boa|surface|msil2a|s2msi2a|l2sp|flaash|quac|地表反射率|大气校正",
}
_TIME_TAGS = ("ACQUISITION_TIME", "ACQUISITIONDATETIME", "PRODUCT_START_TIME")
_DATE_TAGS = ("ACQUISITION_DATE", *_TIME_TAGS, "DATE_ACQUIRED")
_DATE = re.compile(
    r"(?<!\d)((?:19|20)\d\d)(?:(\d\d)(\d\d)(?:\d{6})?|[-_.年](\d\d?)[-_.月](\d\d?))(?!\d)"
)
_SAMPLED_ROWS = 24
# Water, shade and leaves are all darker than this in some band. With Sentinel-2's added 0.1,
# nothing is.
MAX_DARKEST = 0.08


@dataclass(frozen=True)
class Declared:
    """What the user says of a stack, as `import_scene` takes it."""

    sensor: str | None = None
    bands: str | None = None
    scale: float | None = None
    offset: float | None = None
    level: str | None = None
    date: datetime.date | None = None


def date_in(text: str) -> datetime.date | None:
    """The first date written year first, as in GF1_WFV3_E89.0_N23.9_20200523_L1A."""
    for parts in _DATE.findall(text):
        with suppress(ValueError):
            return datetime.date(*(int(part) for part in parts if part))
    return None


def stack_layout(source: RasterLike, declared: Declared | None = None) -> SceneLayout:
    """Without `declared`, four unnamed bands are blue, green, red and near infrared."""
    with Raster(source) as raster:
        return _Stack(source, raster, declared).layout()


class _Stack:
    def __init__(self, source: RasterLike, raster: Raster, declared: Declared | None) -> None:
        self._source, self._raster, self._name = source, raster, raster.name
        self._dataset = dataset = raster.dataset
        self._declared, self._is_import = declared or Declared(), declared is not None
        domains = dataset.tags(ns="IMAGERY") | dataset.tags(ns="ENVI") | dataset.tags()
        self._tags = {key.upper(): value for key, value in domains.items()}
        self._words = f"{Path(dataset.name).stem} {raster.name}".lower()
        self._notes: list[str] = []
        self._labels = labels_of(dataset, self._declared.bands)
        is_declared = bool(self._declared.sensor or self._declared.bands)
        self._is_order_assumed = not is_declared and is_plain_four(dataset, self._labels)
        self._positions, self._sensor = self._find_bands()

    def layout(self) -> SceneLayout:
        tags, scaling = self._tags, self._find_scaling()
        self._check_order(scaling)
        bands = {
            name: Band(self._source, k, *scaling[name], wavelength)
            for name, (k, wavelength) in self._positions.items()
        }
        layers = [(key, k) for k, key in enumerate(self._labels, 1) if key in QUALITY_LAYERS]
        level, provisional = self._find_level(scaling), tags.get("PROVISIONAL") == "yes"
        if provisional:
            self._notes.append(
                tr(
                    "{name} is provisional: it was calibrated with another year's gains.",
                    name=self._name,
                )
            )
        time = next(filter(None, (utc_time(tags.get(tag, "")) for tag in _TIME_TAGS)), None)
        dates = [tags.get(tag, "") for tag in _DATE_TAGS]
        date = date_in(dates[0]) if time else date_in(" ".join([*dates, self._words]))
        return SceneLayout(
            self._name,
            bands,
            [(key, Band(self._source, k)) for key, k in layers],
            level,
            tags.get("SENSOR") or (self._sensor.title if self._sensor else ""),
            None if self._declared.date else time,
            self._declared.date or date,
            number_in(tags.get("VIEW_ZENITH")) or 0,
            provisional,
            self._notes,
        )

    def _ask(self, cause: str, question: str) -> InputError:
        """Only Import scene has the parameters that answer."""
        return InputError(
            sentences(cause, "" if self._is_import else tr("Run Import scene on it."), question)
        )

    def _find_bands(self) -> tuple[Positions, Sensor | None]:
        dataset = self._dataset
        given = SENSORS[self._declared.sensor] if self._declared.sensor else None
        positions, sensor = find_bands(dataset, self._labels, given)
        if self._is_order_assumed and states_other_colours(dataset):
            positions = {}
        elif self._is_order_assumed and not positions and not self._is_import:
            positions = {name: (k, WAVELENGTHS[name].usual) for k, name in enumerate(BANDS, 1)}
            self._notes.append(
                tr(
                    "The bands of {name} were taken to be blue, green, red and near infrared, in "
                    "that order.",
                    name=self._name,
                )
            )
        if positions:
            return positions, sensor
        if dataset.count < 4:
            raise InputError(
                tr(
                    "A scene needs four bands: blue, green, red and near infrared. {name} has "
                    "{count}. Give a whole product, or a stack of its bands.",
                    name=self._name,
                    count=dataset.count,
                )
            )
        names = [name or str(k) for k, name in enumerate(dataset.descriptions, 1)]
        cause = tr(
            "{name} does not say which of its bands ({bands}) are blue, green, red and near "
            "infrared. Sensors number them differently.",
            name=self._name,
            bands=listing(names, 13),
        )
        example = tr("Give Bands (BANDS), such as blue=2, green=3, red=4, nir=8.")
        choice = tr("Or choose Sensor (SENSOR), if the bands are in that sensor's order.")
        raise self._ask(cause, sentences(example, "" if given else choice))

    def _check_order(self, scaling: Scaling) -> None:
        """Bands that are unnamed or only numbered may have been stacked in any order."""
        if self._is_order_assumed and contradicts_usual_order(self._reflectance(scaling)):
            raise self._ask(
                tr(
                    "The bands of {name} are not named, and their values do not look like blue, "
                    "green, red and near infrared in that order.",
                    name=self._name,
                ),
                tr(
                    "Give Bands (BANDS): 3, 2, 1, 4 if red comes first, or 1, 2, 3, 4 if blue does."
                ),
            )

    @cached_property
    def _sample(self) -> np.ndarray:
        """The stored values of valid pixels in rows spread over the scene, as 4 x pixels."""
        height, width = self._raster.grid.shape
        bands = [self._positions[name][0] for name in BANDS]
        scales = np.array([[self._dataset.scales[k - 1]] for k in bands])
        offsets = np.array([[self._dataset.offsets[k - 1]] for k in bands])
        for count in (_SAMPLED_ROWS, 20 * _SAMPLED_ROWS):  # more if it is mostly empty
            rows = np.unique(np.linspace(0, height - 1, count).astype(int))
            lines = [self._raster.read(Window(0, row, width, 1), bands, float) for row in rows]
            stored = (np.dstack(lines)[:, 0] - offsets) / scales
            stored = stored[:, np.isfinite(stored).all(axis=0) & stored.any(axis=0)]
            if stored.shape[1] >= 100:
                break
        if not stored.size:
            raise InputError(tr("{name} holds no valid pixels.", name=self._name))
        return np.asarray(stored)

    def _reflectance(self, scaling: Scaling) -> np.ndarray:
        scales, offsets = np.transpose([scaling[name] for name in BANDS])[..., None]
        return np.asarray(self._sample * scales + offsets)

    def _stated_scaling(self, index: int) -> tuple[float | None, float | None]:
        """A band's scale and offset, as far as the user or the file states them."""
        tags = self._tags | self._dataset.tags(index)

        def tag(*keys: str) -> float | None:
            return next((number_in(tags[key]) for key in keys if key in tags), None)

        scale: float | None = self._dataset.scales[index - 1]
        if scale == 1:
            divisor = tag(
                "REFLECTANCE_SCALE_FACTOR", "BOA_QUANTIFICATION_VALUE", "QUANTIFICATION_VALUE"
            )
            scale = 1 / divisor if divisor else None
        offset = self._dataset.offsets[index - 1] or tag("BOA_ADD_OFFSET", "RADIO_ADD_OFFSET")
        if self._declared.scale:  # 10000 says the same as 0.0001
            scale = min(self._declared.scale, 1 / self._declared.scale)
        return scale, offset if self._declared.offset is None else self._declared.offset

    def _find_scaling(self) -> Scaling:
        if self._tags.get("LEVEL") == RADIANCE:
            raise InputError(
                tr(
                    "{name} holds radiance, which changes with the sun's height. Prepare it as "
                    "surface or top-of-atmosphere reflectance.",
                    name=self._name,
                )
            )
        stated = {name: self._stated_scaling(k) for name, (k, _) in self._positions.items()}
        stated_scale, stated_offset = stated["blue"]
        inferred = stated_scale or (1 if np.median(self._sample.max(axis=0)) <= 1.5 else 1e-4)
        scaling = {}
        for name, (own_scale, own_offset) in stated.items():
            scale, offset = own_scale or inferred, own_offset or 0
            # No reflectance is offset by more than 1, so -1000 is in stored units.
            scaling[name] = scale, offset * scale if abs(offset) > 1 else offset
        is_prepared = self._tags.get("LEVEL") in LEVELS and self._dataset.scales[0] != 1
        if self._is_import or not is_prepared:
            self._check_scaling(scaling, stated_scale, stated_offset)
        return scaling

    def _check_scaling(
        self, scaling: Scaling, stated_scale: float | None, stated_offset: float | None
    ) -> None:
        """Ask unless the values that it gives look like reflectance."""
        values, is_scaled = self._reflectance(scaling), scaling["blue"][0] != 1
        is_inferred = is_scaled and not stated_scale
        is_plausible = 0.001 < np.median(values.max(axis=0)) <= 1.5
        darkest = np.percentile(values.min(axis=0), 1)
        is_too_dark = darkest < -MAX_DARKEST * 2 or np.median(values[1]) < -0.01
        is_bytes = is_inferred and self._sample.max() <= 255  # per cent, radiance or a picture
        may_hide_offset = stated_offset is None and (
            not stated_scale or self._declared.scale or self._sensor is SENSORS["sentinel2"]
        )
        is_too_bright = may_hide_offset and darkest > MAX_DARKEST
        if not is_plausible or is_too_dark or is_too_bright or is_bytes:
            raise self._ask_for_scaling(is_stored=is_scaled or not is_plausible)
        if is_inferred:
            self._refuse_counts()
            self._notes.append(tr("{name} was read as reflectance times 10000.", name=self._name))

    def _ask_for_scaling(self, is_stored: bool) -> InputError:
        low, high = np.percentile(self._sample, [0.5, 99.5])
        cause = tr(
            "The values of {name}, from {low:g} to {high:g}, do not look like reflectance. They "
            "may be stored with a scale and an offset. Counts, radiance and pictures cannot be "
            "used.",
            name=self._name,
            low=float(f"{low:.4g}"),
            high=float(f"{high:.4g}"),
        )
        question = tr(
            "Give Scale (SCALE) and Offset (OFFSET): 0.0001 and -0.1 for Sentinel-2 processed "
            "since 2022, 0.0000275 and -0.2 for Landsat level 2, and an offset of 0 if there is "
            "none."
        )
        if not is_stored:
            question = tr(
                "If it is reflectance that still holds an offset, give Offset (OFFSET): -0.1 for "
                "Sentinel-2 processed since 2022, -0.2 for Landsat level 2, or 0 if there is none."
            )
        return self._ask(cause, question)

    def _refuse_counts(self) -> None:
        """Ten-bit values are dark reflectance, unless the name or a hazy blue says otherwise."""
        if self._sample.max() > 1023 or self._stated_level():
            return
        blue, green, red = np.percentile(self._sample[:3], 1, axis=1)
        if re.search(r"l[12]a\d{10}", self._words) or blue > green > red:
            raise InputError(
                tr(
                    "{name} has no value above 1023, so it may hold raw counts. If it is "
                    "reflectance times 10000, end the file's name with _sr for surface or _toa for "
                    "top of atmosphere.",
                    name=self._name,
                )
            )

    def _stated_level(self) -> str | None:
        """From the user, the tags, or a word in the names of the file or its bands."""
        if self._declared.level or self._tags.get("LEVEL") in LEVELS:
            return self._declared.level or self._tags["LEVEL"]
        first_band = self._dataset.descriptions[0] or ""
        words = f"{self._words} {self._tags.get('PRODUCT_TYPE', '')} {first_band}".lower()
        named = [
            level
            for level, pattern in _LEVEL_WORDS.items()
            if re.search(f"(?<![a-z])({pattern})(?![a-z])", words)
        ]
        return named[-1] if named else None

    def _find_level(self, scaling: Scaling) -> str:
        level = self._stated_level()
        if level:
            return level
        # Seen through the air, even black ground is blue: Rayleigh scattering alone gives 0.06.
        blue, green, red = np.percentile(self._reflectance(scaling)[:3], 1, axis=1)
        level = TOA if blue > 0.06 and blue > green > red else SURFACE
        self._notes.append(
            tr(
                "{name} does not state its level. Its darkest pixels look like {level}. If that is "
                "wrong, end the file's name with _sr for surface or _toa for top of atmosphere.",
                name=self._name,
                level=tr(LEVEL_NAMES[level]),
            )
        )
        return level
