"""Each indicator's concentration in every basin."""

from typing import Any

from ...algorithms.colours import BLUE, RED
from ...algorithms.i18n import mark, tr
from ...algorithms.standards.scale import GOOD
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..styling.vectors import Class, Classes
from ..water import water_bodies, water_parameters
from . import quality


class EstimateConcentrations(Algorithm):
    title = mark("Estimate basin concentrations")
    summary = mark("Estimates each indicator's concentration in every basin, and under a scenario.")
    help = mark(
        "A model learns the stations' median concentrations from the features of their basins, and "
        "is tested on blocks of stations that it has not seen."
        "\n\n"
        "For an indicator such as tp, the output has the estimate, its 80% interval tp_lo to "
        "tp_hi, the chance tp_p of exceeding the GB 3838 limit, the measured tp_obs, and the "
        "feature tp_drv that drives it. Basins take the limits for rivers unless given as lakes."
        "\n\n"
        "With a scenario, tp_chg is the change in percent, and tp_clo to tp_chi its 80% interval. "
        "Where a basin or its scenario is unlike any monitored basin, applicable is false. The map "
        "is hatched there, and where the stations cannot tell a rise from a fall."
    )
    keywords = mark("concentration,regression,scenario,land use change,interval,exceedance,driver")

    def declare(self) -> list[Any]:
        return [
            quality.described_basins(),
            tables.table(
                "STATIONS",
                tr("Samples or stations"),
                tr(
                    "Samples, or a row for each station. If empty, the basins' own fields hold the "
                    "measurements, blank where a basin is not monitored."
                ),
                optional=True,
            ),
            p.field(
                "FIELDS",
                tr("Indicators"),
                tr("If empty, every recognised water-quality indicator except temperature."),
                "STATIONS",
                many=True,
            ),
            quality.features("FEATURES"),
            quality.scenario(),
            quality.target(),
            quality.legend(),
            *water_parameters(advanced=True),
            quality.folds(),
            p.rivals(),
            p.seed(),
            *tables.reading(),
            p.layer_output(
                "OUTPUT", tr("Concentrations by basin"), tr("The basins with estimates."), p.TABLE
            ),
            p.layer_output(
                "VALIDATION",
                tr("Held-out stations"),
                tr("Each station's median of each indicator, and its estimate while held out."),
                p.TABLE,
            ),
            p.report_output(tr("A map of each indicator or of its change, and the accuracy.")),
            p.number_output("R2", tr("Held-out R² of the logarithms")),
            p.skill_output(),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.watershed.quality.concentrations import basin_concentrations

        keys = "STATIONS", "FIELDS", "FEATURES", "SCENARIO", "LEGEND", "FOLDS", "SEED"
        found = basin_concentrations(
            job["INPUT"],
            target=job["TARGET"] or GOOD,
            water=water_bodies(job),
            rivals=job.wants_rivals,
            options=tables.read_options(job),
            progress=job.progress.part(0, 0.8),
            **{key.lower(): job[key] for key in keys},
        )
        style = Classes(
            'to_int("observed" >= "lo" AND "observed" <= "hi")',
            [Class(1, tr("Within the 80% interval"), BLUE), Class(0, tr("Outside it"), RED)],
            title=tr("Held-out stations"),
            caption=found.evaluation.verdict,
            labels="station",
        )
        job.numbers |= {"R2": found.evaluation.score, "SKILL": found.evaluation.skill}
        job.save_layer("OUTPUT", found.basins, quality.concentration_style(found))
        job.save_layer("VALIDATION", found.validation, style)
        job.save_report(found.report)
