import re

from ...algorithms.files import require_format
from ...algorithms.i18n import mark, tr
from ...algorithms.standards.scale import STATUS_COLOURS, STATUSES
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..styling.vectors import Class, Classes
from ..water import grade_style, water_bodies, water_parameters
from . import shared


class WriteBulletin(Algorithm):
    title = mark("Write water quality bulletin")
    summary = mark("Turns a folder of exports into the month's bulletin, as a Word document.")
    help = mark(
        "The document follows the national bulletin: an overview, rivers by basin, lakes with "
        "their trophic state, regions, changes and the ranking, with numbered charts and a map, "
        "and annexes of completeness and excluded readings. The workbook has every figure and "
        "list.\n\n"
        "Keep all the exports in one folder. Next month, add the new file and run again: the "
        "latest month is reported, and compared with the month and the year before.\n\n"
        "To get your own look, restyle a bulletin in Word (its styles, margins, header and footer) "
        "and choose it as the template."
    )
    keywords = mark("water quality,bulletin,monthly report,Word,docx,template,GB 3838,ranking")

    def declare(self) -> list[p.Definition]:
        word = tr("Word documents") + " (*.docx)"
        return [
            *tables.files(),
            tables.stations(),
            *water_parameters("STATIONS"),
            *shared.periods(),
            p.text(
                "GROUP_FIELDS",
                tr("Group fields"),
                tr(
                    "Headers, separated by semicolons. Each gets a chapter; cities, or else the "
                    "first, are ranked. Leave it empty for the provinces, cities and districts."
                ),
            ),
            shared.zones(),
            *shared.targets("STATIONS"),
            *p.imprint(),
            p.file(
                "TEMPLATE",
                tr("Template"),
                tr("A Word file whose styles, margins, header and footer the bulletin takes."),
                f"{word};;{tr('All files')} (*.*)",  # or QGIS refuses a .doc without saying why
                optional=True,
            ),
            p.text(
                "STATION_FIELD",
                tr("Station field"),
                tr("The column that names the stations. Leave it empty to have it recognised."),
                advanced=True,
            ),
            *tables.reading(),
            p.file_output(
                "OUTPUT", tr("Bulletin document"), tr("An editable Word document."), word
            ),
            p.file_output(
                "BULLETIN",
                tr("Bulletin workbook"),
                tr("Every figure of the document, and its lists in full."),
                tr("Excel workbooks") + " (*.xlsx)",
            ),
            p.layer_output(
                "STATIONS_OUT",
                tr("Water quality classes"),
                tr("Each station's means and class in the period. Failing stations are labelled."),
                p.TABLE,
            ),
            p.layer_output(
                "ZONES_OUT",
                tr("Water status of the zones"),
                tr("The zones, coloured by their status. Made only if zones are given."),
                p.POLYGONS,
            ),
            p.file_output(
                "REPORT",
                tr("Report"),
                tr("The bulletin as a web page, with what was read from each file."),
                tr("HTML files") + " (*.html)",
                by_default=False,
            ),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.grading.bulletin import write_bulletin

        require_format(job.destination("OUTPUT"), [".docx"])
        groups = re.split("[;；]", job["GROUP_FIELDS"] or "")
        result = write_bulletin(
            tables.sources(job),
            water=water_bodies(job),
            workbook=job.path("BULLETIN"),
            issuer=job["ISSUER"],
            approval_number=job["APPROVAL_NUMBER"],
            group_fields=[name.strip() for name in groups if name.strip()],
            zones=job["ZONES"],
            stations=job["STATIONS"],
            station_field=job["STATION_FIELD"],
            options=tables.read_options(job),
            progress=job.progress.part(0, 0.6),
            **shared.period_options(job),
        )
        document = result.document(job["TEMPLATE"], job.progress.part(0.6, 0.9))
        document.synthetic = job.synthetic
        document.save(job.path("OUTPUT"))
        style = grade_style(
            caption=result.caption,
            labels="station",
            labelled='"failing"',
            time="time",
            until="until",
        )
        job.save_layer("STATIONS_OUT", result.stations, style)
        if result.zones is not None:
            job.save_layer("ZONES_OUT", result.zones, _by_status(result.caption))
        job.save_report(result.report)


def _by_status(caption: str) -> Classes:
    # Pale, so that stations of the same colour stand out.
    classes = [
        Class(status, tr(name), f"#80{colour[1:]}", 0.4)
        for status, (name, colour) in enumerate(zip(STATUSES, STATUS_COLOURS, strict=True), 1)
    ]
    return Classes(
        "status",
        classes,
        tr("No data"),
        title=tr("Water status"),
        caption=caption,
        labels="group",
        label_detail="stat_name",
        aliases={"status": tr("Status (1-5)")},
    )
