"""The whole watershed workflow from one dialog."""

from dataclasses import replace
from typing import Any

from ...algorithms.i18n import mark, tr
from ...algorithms.standards.scale import GOOD
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..water import water_bodies, water_parameters
from . import quality, shared


class MapWaterQuality(Algorithm):
    title = mark("Map water quality (all steps)")
    summary = mark("Maps the water quality of every sub-basin from station samples and terrain.")
    help = mark(
        "Give the samples and either a DEM or your own basins. Land cover and rasters such as "
        "population or rainfall make the map much better."
        "\n\n"
        "The stations are put into classes by a self-organising map (A is the cleanest; these are "
        "not GB 3838 grades). Basins are delineated to end at the stations and are described. A "
        "random forest learns the classes from the basins' features and labels every basin. "
        "Monitored basins show the measured class, and those unlike any of them are hatched."
        "\n\n"
        "The report says how often the forest was right for stations that it had not seen. "
        "Save Concentrations by basin, or give a scenario, to estimate each indicator too."
    )
    keywords = mark("SOM-RF,random forest,water quality,watershed,sub-basin,unmonitored,one step")

    def declare(self) -> list[Any]:
        return [
            *quality.samples(),
            shared.dem(optional=True),
            p.features(
                "BASINS",
                tr("Your own basins"),
                tr("Used instead of delineating. Their numeric fields serve as features too."),
                p.POLYGONS,
                optional=True,
            ),
            *shared.cover_parameters(),
            quality.indicators(),
            quality.class_count(),
            *shared.drainage_parameters(outlets=False),
            p.method(
                tr(
                    "Recommended gives steadier classes and also uses upstream features. As "
                    "published follows Wang, Wang and Yu (2020). Compare with rival methods "
                    "scores both."
                )
            ),
            p.raster(
                "SCENARIO_LANDCOVER",
                tr("Scenario's land cover"),
                tr("Another land cover with the same codes, for the change in each indicator."),
                optional=True,
            ),
            quality.scenario(advanced=True),
            quality.target(advanced=True),
            *water_parameters(advanced=True),
            tables.station_field(advanced=True),
            p.field(
                "FEATURES",
                tr("Features"),
                tr(
                    "The basins' fields to learn from. If empty, all that describe the basins, "
                    "and all that come from the rasters."
                ),
                "BASINS",
                many=True,
                advanced=True,
            ),
            quality.folds(),
            p.rivals(default=False),
            p.seed(),
            *tables.reading(),
            quality.basins_output(p.POLYGONS),
            shared.streams_output(),
            p.layer_output("STATIONS_OUT", tr("Classed stations"), tr("A row for each station.")),
            p.layer_output(
                "CONCENTRATIONS",
                tr("Concentrations by basin"),
                tr("Each indicator's concentration in every basin, and its change in a scenario."),
                p.POLYGONS,
                by_default=False,
            ),
            p.model_output(tr("The trained forest, for Predict basin water quality.")),
            p.report_output(tr("The map, the classes, the accuracy and the features that matter.")),
            *quality.score_outputs(),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.watershed.quality.workflow import map_water_quality

        found = map_water_quality(
            job["INPUT"],
            drainage=shared.drainage_options(job),
            water=water_bodies(job),
            concentrations=job.wants("CONCENTRATIONS"),
            scenario_landcover=job["SCENARIO_LANDCOVER"],
            target=job["TARGET"] or GOOD,
            **{key.lower(): job[key] for key in ("DEM", "BASINS", "STATIONS", "STATION_FIELD")},
            **quality.keywords(job, "FIELDS", "FEATURES", "CLASSES", "FOLDS", "SCENARIO"),
            **shared.cover_options(job),
        )
        style = replace(quality.basin_style(found.prediction, found.labels), caption=found.caption)
        job.save_layer("OUTPUT", found.prediction.basins, style)
        style = quality.station_style(found.classes, found.stations, brief=True)
        job.save_layer("STATIONS_OUT", found.stations, style)
        if job.wants("STREAMS") and found.delineation:
            style = shared.streams_style(found.streams, found.delineation.caption)
            job.save_layer("STREAMS", found.streams, style)
        if estimated := found.concentrations:
            job.save_layer(
                "CONCENTRATIONS", estimated.basins, quality.concentration_style(estimated)
            )
        quality.save_model(job, found.training.model)
        job.save_report(found.report)
