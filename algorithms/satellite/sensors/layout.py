"""Where a scene's bands are stored, and what their values mean."""

import datetime
from dataclasses import dataclass, field

from ...i18n import mark
from ...rasters.reading import RasterLike

SURFACE, TOA, RADIANCE = LEVELS = ("surface", "toa", "radiance")
LEVEL_NAMES = {
    SURFACE: mark("surface reflectance"),
    TOA: mark("top-of-atmosphere reflectance"),
    RADIANCE: mark("radiance"),
}
Scaling = dict[str, tuple[float, float]]  # each band's scale and offset


@dataclass(frozen=True)
class Band:
    """Reflectance is the stored value x `scale` + `offset`."""

    source: RasterLike
    index: int = 1
    scale: float = 1
    offset: float = 0
    wavelength: float = 0  # nm


@dataclass(frozen=True)
class SceneLayout:
    name: str
    bands: dict[str, Band]  # by our names
    quality: list[tuple[str, Band]]  # each with its key in QUALITY_LAYERS
    level: str
    sensor: str = ""
    time: datetime.datetime | None = None  # UTC
    date: datetime.date | None = None  # local
    view_zenith: float = 0  # degrees
    provisional: bool = False
    notes: list[str] = field(default_factory=list)  # what was assumed


def local_date(time: datetime.datetime, lon: float) -> datetime.date:
    """By the sun, which in China gives Beijing's date, and elsewhere the date on local records."""
    return (time + datetime.timedelta(hours=((lon + 180) % 360 - 180) / 15)).date()


def utc_time(text: str) -> datetime.datetime | None:
    """A time such as 2022-10-05T11:54:11.024Z, to the second; None if it is none or not UTC."""
    try:
        time = datetime.datetime.strptime(text[:19], "%Y-%m-%dT%H:%M:%S")
    except ValueError:
        return None
    return time.replace(tzinfo=datetime.timezone.utc) if text.endswith("Z") else None
