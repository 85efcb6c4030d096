"""The parameters of every algorithm that prepares raw GF-1 products."""

from typing import TYPE_CHECKING, Any

from ...algorithms.i18n import tr
from .. import parameters as p
from ..job import Job

if TYPE_CHECKING:
    from ...algorithms.satellite.gf1.prepare import Options


def preparation_parameters() -> list[p.Definition]:
    return [
        p.raster(
            "DEM",
            tr("DEM"),
            tr(
                "Ground heights in metres, in any coordinate system. They place hills correctly "
                "and tell how much air lies above them. Without a DEM the ground is taken as flat."
            ),
            optional=True,
        ),
        p.number(
            "ELEVATION",
            tr("Ground elevation (m)"),
            tr(
                "The height of the ground where there is no DEM, such as your lake's level. Left "
                "empty, it is the nearest height in the DEM, or the scene's mean height from "
                "its RPC."
            ),
            low=-500,
            high=9000,
            advanced=True,
        ),
        p.number(
            "AOT",
            tr("Aerosol optical depth"),
            tr(
                "At 550 nm: about 0.1 on a clear day and 1 in thick haze. Leave it empty to take "
                "it from each scene's darkest targets."
            ),
            low=0,
            high=2,
            advanced=True,
        ),
        p.text(
            "GAINS",
            tr("Gains"),
            tr(
                "For a year after 2022, or in place of the built-in table: CRESDA's gains for "
                "blue, green, red and near infrared, then four offsets if there are any. For "
                "several scenes, label each set: WFV1 2023: 0.19, 0.15, 0.12, 0.13; WFV2 2023: …"
            ),
        ),
        p.flag(
            "LATEST_GAINS",
            tr("Use the latest gains for a year without any (provisional)"),
            tr(
                "Gains move by up to a third from year to year, so such a scene is marked as "
                "provisional."
            ),
        ),
    ]


def preparation_options(job: Job, many: bool = True, **more: Any) -> "Options":
    """`many` says that the options serve several scenes. `more` are other fields of Options."""
    from ...algorithms.satellite.gf1.calibration import parse_gains
    from ...algorithms.satellite.gf1.prepare import Options

    parse_gains(job["GAINS"] or "", many)  # to refuse them before any archive is read
    keys = "DEM", "ELEVATION", "AOT", "GAINS", "LATEST_GAINS"
    return Options(**{key.lower(): job[key] for key in keys} | more)
