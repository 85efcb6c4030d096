from functools import partial
from typing import TYPE_CHECKING

from ...algorithms.colours import CLEAN_TO_POLLUTED
from ...algorithms.i18n import mark, sentences, tr
from .. import parameters as p
from ..base import Algorithm
from ..job import Job
from ..styling.rasters import RasterRamp
from . import shared
from .preparation import preparation_options, preparation_parameters

if TYPE_CHECKING:
    from ...algorithms.satellite.monitoring import SceneMonitoring


class MonitorScenes(Algorithm):
    title = mark("Monitor scenes")
    summary = mark("Turns an archive of scenes into maps by date, a frequency map and time series.")
    help = mark(
        "Maps each GF-1, Sentinel-2 or Landsat scene, and joins the scenes of a date into one map. "
        "The model decides what is mapped: polluted water or a concentration. Without a model it "
        "is algal scum. A scene that cannot be used is reported, and the rest go on.\n\n"
        "Run it again with the same output folder to resume after an interruption, or to add new "
        "scenes. Finished scenes are kept unless the model or the settings have changed."
    )
    keywords = mark(
        "GF-1,Sentinel-2,Landsat,time series,batch,archive,frequency,bloom,Dask,cluster"
    )

    def declare(self) -> list[p.Definition]:
        dem, *calibration = preparation_parameters()
        model_help = tr("From Train ELM ensemble or Train retrieval model. Empty maps algal scum.")
        return [
            *shared.archive(),
            p.finish(p.model(""), model_help, optional=True),
            shared.water(),
            shared.zones(),
            dem,
            *shared.advanced([*calibration, shared.ndvi_threshold()]),
            shared.shore_cells(),
            shared.mask_water(),
            p.text(
                "SCHEDULER",
                tr("Dask scheduler"),
                tr(
                    "The address of a running Dask cluster, such as tcp://host:8786, whose workers "
                    "see the same files. Leave it empty to run on this computer."
                ),
                advanced=True,
            ),
            p.folder_output(
                "OUTPUT",
                tr("Maps by date"),
                tr("A folder with a map such as polluted_2021-05-01.tif for each date."),
            ),
            p.raster_output(
                "FREQUENCY",
                tr("Frequency or mean"),
                tr(
                    "Band 1 is the per cent of its observed dates on which a pixel was polluted "
                    "or had scum, or its mean concentration. Band 2 is the number of those dates."
                ),
            ),
            p.layer_output(
                "SUMMARY",
                tr("Summary by zone and date"),
                tr("Each zone's observed share, and its verdict, grade or mean."),
                p.POLYGONS,
            ),
            p.report_output(tr("Each zone's time series, and what became of each scene.")),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.satellite.monitoring import monitor_scenes

        result = monitor_scenes(
            shared.scenes_of(job),
            job["MODEL"],
            job.live_folder("OUTPUT"),
            frequency=job.path("FREQUENCY"),
            water=job["WATER"],
            zones=job["ZONES"],
            mask_water=job["MASK_WATER"],
            ndvi_threshold=job["NDVI_THRESHOLD"],
            shore_cells=job["SHORE_CELLS"],
            preparation=preparation_options(job),
            scheduler=job["SCHEDULER"],
            summarize=job.wants("SUMMARY") or job.wants("REPORT"),
            progress=job.progress.part(0, 0.97),
        )
        _deliver(job, result)


def _deliver(job: Job, result: "SceneMonitoring") -> None:
    from ...algorithms.satellite.maps.concentration import ConcentrationMethod
    from ...algorithms.satellite.maps.pollution import PollutionMethod
    from ...algorithms.satellite.masks.cover import HIDDEN
    from .styling import looks

    method, summary = result.method, result.summary
    period = tr("Scenes from {first} to {last}.", first=min(result.maps), last=max(result.maps))
    caption = sentences(method.caption, period)
    codes = [
        code for code, (field, *_) in HIDDEN.items() if summary is None or summary[field].any()
    ]
    if isinstance(method, ConcentrationMethod):
        of_date = partial(looks.concentration_map, method.model)
        title = tr("{name}, mean of all dates", name=method.model.title)
        overall = of_date(title=title, caption=caption)
        zones = looks.concentration_zones(method.model, caption, time="date")
    elif isinstance(method, PollutionMethod):
        of_date, title = partial(looks.pollution_map, codes), tr("Share of dates polluted")
        overall = RasterRamp(0, 100, CLEAN_TO_POLLUTED, "%", title=title, caption=caption)
        zones = looks.pollution_zones(caption, time="date")
    else:
        of_date, title = partial(looks.scum_map, codes), tr("Share of dates with scum")
        overall = RasterRamp(0, 100, CLEAN_TO_POLLUTED, "%", title=title, caption=caption)
        zones = looks.scum_zones(caption, time="date")
    for date, path in result.maps.items():
        job.file_styles[path.name] = of_date(**looks.on_date(date, method.caption))
    job.styles["FREQUENCY"] = overall
    if summary is not None:
        job.save_layer("SUMMARY", summary, zones)
    job.save_report(result.report)
