from ...algorithms.colours import BLUE
from ...algorithms.i18n import mark, tr
from .. import parameters as p
from .. import tables
from ..base import Algorithm
from ..job import Job
from ..styling.vectors import Plain


class ImportTable(Algorithm):
    title = mark("Import monitoring tables")
    summary = mark("Merges CSV files and workbooks into one clean table or point layer.")
    help = mark(
        "Headers are recognised in Chinese and English and given standard names, and values are "
        "converted to standard units. Values below detection are flagged. Impossible values and "
        "stray words count as missing, and the report lists them.\n\n"
        "Title rows, rows of units, footnotes and tables with a row for each value need no "
        "preparation. Where a table leaves a question open, such as the year of its dates, the "
        "message names the advanced parameter that answers it.\n\n"
        "The other algorithms read tables in the same way, so a single table need not be "
        "imported first."
    )
    keywords = mark("import,merge,clean,csv,excel,workbook,table,units,detection limit,join")

    def declare(self) -> list[p.Definition]:
        return [
            *tables.files(),
            tables.stations(),
            *tables.reading(),
            p.layer_output(
                "OUTPUT",
                tr("Imported table"),
                tr("Every row of the tables. It is a point layer if the rows have locations."),
                p.TABLE,
            ),
            p.report_output(tr("What was recognised, converted and dropped in each table.")),
        ]

    def work(self, job: Job) -> None:
        from ...algorithms.tables.importing import import_tables

        options, progress = tables.read_options(job), job.progress.part(0, 0.7)
        imported = import_tables(tables.sources(job), options, job["STATIONS"], progress)
        style = Plain(
            BLUE,
            2.2,
            title=tr("Monitoring stations"),
            caption=tr("{count:,} imported {count:row|rows}", count=len(imported.frame)),
            labels="station",
            time="time",
            aliases=imported.titles,
        )
        job.save_layer("OUTPUT", imported.frame, style)
        job.save_report(imported.report)
