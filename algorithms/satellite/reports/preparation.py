"""The report on a prepared scene."""

import numpy as np
import pandas as pd
import pyproj

from ...i18n import sentences, tr
from ...ranges import span_label
from ...reports.page import Report
from ..gf1.atmosphere import MAX_AOT
from ..gf1.calibration import solar_irradiance
from ..gf1.metadata import BEIJING
from ..gf1.result import PreparedScene
from ..sensors.catalog import BANDS
from ..sensors.layout import LEVEL_NAMES, RADIANCE
from .panels import band_labels, colour_views


def scene_report(scene: PreparedScene) -> Report:
    verdict = tr(
        "The GF-1 {camera} scene of {date} is ready as {level}, over {area:,.0f} km².",
        camera=scene.metadata.camera,
        date=scene.date,
        level=tr(LEVEL_NAMES[scene.level]),
        area=scene.area,
    )
    if scene.warnings:
        verdict = sentences(verdict, tr("Read the cautions below before using it."))
    report = Report(tr("Prepared GF-1 scene"), verdict, doubtful=bool(scene.warnings))
    report.numbers(*_cards(scene))
    for warning in scene.warnings:
        report.caution(warning)
    colour_views(report, scene.preview, scene.level, scene.grid)
    _bands(report, scene)
    if scene.aot_limits is not None:
        _aerosol(report, scene.aot_limits.highest)
    _acquisition(report, scene)
    return report


def _span(low: float, high: float, spec: str) -> str:
    return span_label(format(low, spec), format(high, spec))


def _cards(scene: PreparedScene) -> list[tuple[str, str, str]]:
    year = scene.calibration.year
    origin = tr("provisional") if scene.provisional else tr("published by CRESDA")
    heights = {"dem": tr("from the DEM"), "given": tr("as given"), "rpc": tr("the RPC's mean")}
    gains = (str(year), origin) if year else (tr("Your own"), tr("as given"))
    if scene.calibration.is_delivered:
        gains = tr("The product's"), tr("from its metadata")
    cards = [
        (tr("Gains"), *gains),
        (tr("Ground elevation (m)"), _span(*scene.heights, ",.0f"), heights[scene.height_source]),
    ]
    if scene.aot is not None:
        note = tr("as given") if scene.aot_limits is None else tr("from the darkest targets")
        cards.insert(0, (tr("Aerosol optical depth"), f"{scene.aot:.2f}", note))
    cloud = scene.metadata.cloud_percent
    if 0 <= cloud <= 100:
        cards.append((tr("Cloud cover"), f"{cloud:.0f}%", tr("of the whole scene, as delivered")))
    return cards


def _bands(report: Report, scene: PreparedScene) -> None:
    report.section(tr("Calibration and values"))
    low, median, high = np.percentile(scene.pixels, [1, 50, 99], axis=1)
    values = {tr("Darkest 1%"): low, tr("Median"): median, tr("Brightest 1%"): high}
    table = {
        tr("Band"): band_labels(BANDS),
        tr("Gain"): scene.calibration.gains,
        tr("Offset"): scene.calibration.offsets,
        "ESUN": solar_irradiance(scene.metadata.camera),
    }
    formats = dict.fromkeys(values, ".1f" if scene.level == RADIANCE else ".3f")
    caption = tr(
        "Radiance = gain × count + offset, in W/(m² sr µm). The last three columns are {level}. "
        "The file holds whole numbers with a scale, which QGIS applies by itself.",
        level=tr(LEVEL_NAMES[scene.level]),
    )
    report.table(
        pd.DataFrame(table | values), caption, formats | {tr("Gain"): ".4f", "ESUN": ".2f"}
    )


def _aerosol(report: Report, limits: np.ndarray) -> None:
    report.section(
        tr("Aerosol"),
        tr(
            "Haze brightens dark ground, so the darkest targets in each band limit how much there "
            "can be, once the least that such water or vegetation reflects is allowed for. The "
            "lowest limit is used for the whole scene. Without vegetation the limits are "
            "loose, and a usual depth within them is taken. If you have a measured value, give it "
            "instead."
        ),
    )
    table = {
        tr("Band"): band_labels(BANDS),
        tr("Aerosol depth at most"): np.where(limits < MAX_AOT - 0.001, limits, np.nan),
    }
    formats = {tr("Aerosol depth at most"): ".2f"}
    report.table(pd.DataFrame(table), formats=formats, strong=[int(limits.argmin())])


def _acquisition(report: Report, scene: PreparedScene) -> None:
    angles, grid = scene.angles, scene.grid
    facts = {
        tr("Product"): scene.name,
        tr("Beijing time"): f"{scene.time.astimezone(BEIJING):%Y-%m-%d %H:%M:%S}",
        "UTC": f"{scene.time:%Y-%m-%d %H:%M:%S}",
        tr("Sun zenith angle (°)"): _span(angles.sun.min(), angles.sun.max(), ".1f"),
        tr("View zenith angle (°)"): _span(angles.view.min(), angles.view.max(), ".1f"),
        tr("Saturated pixels"): f"{scene.saturated:.1%}",
        tr("Coordinate system"): pyproj.CRS(grid.crs).name,
        tr("Map grid"): tr(
            "{width:,} x {height:,} cells of {cell:g} m",
            width=grid.width,
            height=grid.height,
            cell=grid.transform.a,
        ),
    }
    report.section(tr("Acquisition and geometry"))
    caption = tr(
        "No ground control was used, so the scene may lie tens of metres off. Check a shoreline "
        "against your map before sampling narrow rivers."
    )
    report.table(pd.DataFrame(facts.items(), columns=[tr("Item"), tr("Value")]), caption)
