"""The metadata of Sentinel-2 and Landsat products, as the layout of a scene."""

import math
import re

from ...errors import InputError
from ...i18n import listing, tr
from ...sources import RasterSource
from .catalog import BANDS, SENSORS, Sensor
from .deliveries import MTL_ENDINGS, SAFE_METADATA, Delivery
from .layout import SURFACE, TOA, Band, Scaling, SceneLayout, utc_time

_SAFE_IMAGE = re.compile(r"IMG_DATA/.*_(?:B0?(\d+A?)|(SCL))(?:_(\d+)m)?\.jp2$")
_LANDSAT_SENSORS = {"OLI": "landsat8", "OLI_TIRS": "landsat8", "TM": "landsat7", "ETM": "landsat7"}


def product_layout(delivery: Delivery) -> SceneLayout:
    members = delivery.members()
    safes = [name for name in members if name.endswith(SAFE_METADATA)]
    mtls = [name for ending in MTL_ENDINGS for name in members if name.endswith(ending)]
    if len(safes) + len({name.rpartition("_MTL")[0] for name in mtls}) > 1:
        raise InputError(
            tr("{name} holds several products. Unpack it, and choose one.", name=delivery.path.name)
        )
    if not (safes or mtls):
        raise delivery.damaged()
    try:
        if safes:
            return _sentinel2(delivery, members, delivery.text(safes[0]))
        return _landsat(delivery, members, delivery.text(mtls[0]))
    except InputError:
        raise
    except (ValueError, ZeroDivisionError) as error:
        raise delivery.damaged() from error


def _field(text: str, key: str) -> str:
    """The first value of a key in XML, JSON or Landsat's ODL; empty if there is none."""
    found = re.search(rf'\b{key}(?:(?: \w+="[^"]*")*>|"?\s*[=:])\s*"?([^"<\s,]+)', text)
    return found[1] if found else ""


def _sentinel2(delivery: Delivery, members: list[str], metadata: str) -> SceneLayout:
    sensor, is_surface = SENSORS["sentinel2"], "2A" in _field(metadata, "PRODUCT_TYPE")
    images = [(found, name) for name in members if (found := _SAFE_IMAGE.search(name))]
    images.sort(key=lambda image: -int(image[0][3] or 0))  # so that the finest of a band is kept
    files = {found[2] or f"B{found[1]}": name for found, name in images}
    # Since 2022 a thousand is added to every value, so that negative reflectance can be stored.
    listed = re.findall(r'_ADD_OFFSET band_id="(\d+)">([^<]+)', metadata)
    added = {int(number): float(value) for number, value in listed}
    scale = 1 / float(_field(metadata, "(?:BOA_|L2A_BOA_)?QUANTIFICATION_VALUE"))
    scaling = {label: (scale, scale * added.get(k, 0)) for k, label in enumerate(sensor.bands)}
    quality = [("SCL", Band(_source(delivery, files["SCL"])))] if "SCL" in files else []
    for name in members:
        if name.endswith("MSK_CLASSI_B00.jp2") and not is_surface:  # cloud, cirrus and snow
            quality = [("MSK_CLASSI", Band(_source(delivery, name), k)) for k in (1, 2, 3)]
    time = utc_time(_field(metadata, "PRODUCT_START_TIME"))
    if time is None:
        raise delivery.damaged()
    bands, level = _bands(delivery, sensor, files, scaling), SURFACE if is_surface else TOA
    title = _field(metadata, "SPACECRAFT_NAME") or sensor.title
    return SceneLayout(delivery.name, bands, quality, level, title, time)


def _landsat(delivery: Delivery, members: list[str], metadata: str) -> SceneLayout:
    title = _field(metadata, "SPACECRAFT_ID").replace("_", " ").title()
    instrument = _field(metadata, "SENSOR_ID")
    time = utc_time(f"{_field(metadata, 'DATE_ACQUIRED')}T{_field(metadata, 'SCENE_CENTER_TIME')}")
    if time is None:
        raise delivery.damaged()
    if instrument not in _LANDSAT_SENSORS:
        raise InputError(
            tr(
                "{name} is from Landsat's {sensor}, which lacks a blue band. Choose a scene of TM, "
                "ETM+ or OLI.",
                name=delivery.name,
                sensor=instrument,
            )
        )
    sensor = SENSORS[_LANDSAT_SENSORS[instrument]]
    # A level-2 file also lists the factors of the level-1 product that it was made from.
    _, is_surface, surface = metadata.partition("LEVEL2_SURFACE_REFLECTANCE_PARAMETERS")
    factors, prefix = (surface, "_SR_") if is_surface else (metadata, "_")
    sun = 1 if is_surface else math.sin(math.radians(float(_field(metadata, "SUN_ELEVATION"))))
    if sun < 0.03:
        raise InputError(tr("{name} was taken with the sun down.", name=delivery.name))

    def ending_in(ending: str) -> str | None:
        return next((name for name in members if name.upper().endswith(f"{ending}.TIF")), None)

    labels = [label for label, band in sensor.bands.items() if band]
    files = {label: name for label in labels if (name := ending_in(prefix + label))}
    scaling = {
        label: (
            float(_field(factors, f"REFLECTANCE_MULT_BAND_{label[1:]}")) / sun,
            float(_field(factors, f"REFLECTANCE_ADD_BAND_{label[1:]}")) / sun,
        )
        for label in files
    }
    # Before the collections, the bits of BQA had other meanings.
    layers = ("QA_PIXEL", "BQA") if _field(metadata, "COLLECTION_NUMBER") else ()
    quality = [(key, Band(_source(delivery, name))) for key in layers if (name := ending_in(key))]
    bands, level = _bands(delivery, sensor, files, scaling), SURFACE if is_surface else TOA
    return SceneLayout(delivery.name, bands, quality, level, title, time)


def _bands(
    delivery: Delivery, sensor: Sensor, files: dict[str, str], scaling: Scaling
) -> dict[str, Band]:
    """By our names, from the files and the scaling by the sensor's labels."""
    labels, bands = list(files), {}
    for name, (position, wavelength) in sensor.named(labels).items():
        label = labels[position - 1]
        bands[name] = Band(_source(delivery, files[label]), 1, *scaling[label], wavelength)
    needed = {band[0]: label for label, band in sensor.bands.items() if band and band[0] in BANDS}
    missing = [label for name, label in needed.items() if name not in bands]
    if missing:
        raise InputError(
            tr(
                "{name} lacks the files of these bands: {bands}. Download them into the product.",
                name=delivery.name,
                bands=listing(missing),
            )
        )
    return bands


def _source(delivery: Delivery, member: str) -> RasterSource:
    return RasterSource(delivery.raster(member), member.rpartition("/")[2])
