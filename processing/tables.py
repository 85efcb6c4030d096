"""The parameters of every algorithm that reads a monitoring table."""

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingParameterCrs, QgsProcessingParameterFeatureSource

from ..algorithms.errors import InputError
from ..algorithms.i18n import tr
from . import parameters as p
from .parameters import Definition

if TYPE_CHECKING:
    from ..algorithms.tables.options import ReadOptions
    from .job import Job


class TableParameter(QgsProcessingParameterFeatureSource):
    """A layer, or a CSV file or workbook, even one that QGIS cannot open."""

    def clone(self) -> "TableParameter":
        return TableParameter(self)

    def checkValueIsAcceptable(self, value: Any, context: Any = None) -> bool:
        from ..algorithms.sources import table_file

        return bool(table_file(value) or super().checkValueIsAcceptable(value, context))


def table(key: str, label: str, help: str, **flags: bool) -> Definition:
    """A layer, or a CSV file or workbook. It reads as a `LayerSource` for `read_table`."""
    return p.finish(TableParameter(key, label, [p.TABLE]), help, **flags)


def files() -> list[Definition]:
    """INPUT and INPUT_FOLDER, of which `sources` gives the tables."""
    return [
        p.files(
            "INPUT",
            tr("Tables"),
            tr("CSV files and workbooks. Every sheet that holds measurements is read."),
            optional=True,
        ),
        folder(),
    ]


def folder() -> Definition:
    help = tr("Every CSV file and workbook in it that holds measurements is read.")
    return p.folder("INPUT_FOLDER", tr("Folder of tables"), help, optional=True)


def sources(job: "Job") -> list[Any]:
    """From INPUT, which is one table or several, and INPUT_FOLDER."""
    from ..algorithms.sources import flattened

    found = [source for source in flattened([job["INPUT"], job["INPUT_FOLDER"]]) if source]
    if not found:
        raise InputError(tr("Choose a folder of tables (INPUT_FOLDER), or tables (INPUT)."))
    return found


def stations(help: str = "", **flags: bool) -> Definition:
    help = help or tr(
        "A table or layer with a row for each station. Its locations, water body types and other "
        "attributes are joined by station name or code."
    )
    return table("STATIONS", tr("Stations"), help, **{"optional": True} | flags)


def station_field(**flags: Any) -> Definition:
    help = tr("The column that names the stations. Leave it empty to have it recognised.")
    return p.field("STATION_FIELD", tr("Station field"), help, **flags)


def time_field(key: str = "TIME_FIELD", **flags: Any) -> Definition:
    label = tr("Date field") if key == "DATE_FIELD" else tr("Time field")
    help = tr("The column of dates or times. Leave it empty to have it recognised.")
    return p.field(key, label, help, **flags)


def reading() -> list[Definition]:
    """The advanced parameters that answer the reader's questions."""
    return [
        p.text(
            "UNITS",
            tr("Units"),
            tr(
                "The units of columns that state none, such as TP=µg/L; Zn=µg/L. A unit on its "
                "own applies to every column whose values are unlikely in the standard unit."
            ),
            advanced=True,
        ),
        p.number(
            "YEAR",
            tr("Year"),
            tr("The year of dates that have none, such as 04-01 08:00."),
            low=1900,
            high=2200,
            whole=True,
            advanced=True,
        ),
        p.choice(
            "DATE_ORDER",
            tr("Date order"),
            tr("How to read dates such as 01/02/2021, where the column itself does not show it."),
            [tr("Recognise"), tr("Day first"), tr("Month first"), tr("Year first")],
            0,
            advanced=True,
        ),
        p.text(
            "TIME_ZONE",
            tr("Time zone"),
            tr(
                "Such as +08:00 or Asia/Shanghai. Times without an offset are taken to be in this "
                "zone, and times with one are converted to it."
            ),
            advanced=True,
        ),
        p.choice(
            "COORDINATES",
            tr("Coordinates"),
            tr(
                "Where the longitudes and latitudes came from. Those picked on Chinese web maps "
                "are several hundred metres off until they are converted."
            ),
            [tr("WGS 84 or CGCS2000 (GPS)"), tr("GCJ-02 (Amap, Tencent)"), tr("BD-09 (Baidu)")],
            0,
            advanced=True,
        ),
        p.finish(
            QgsProcessingParameterCrs("TABLE_CRS", tr("CRS of the coordinates")),
            tr("Needed only where a table's coordinate columns are in metres."),
            optional=True,
            advanced=True,
        ),
        p.choice(
            "DECIMAL_MARK",
            tr("Decimal mark"),
            tr("How to read numbers such as 1,234, where the table itself does not show it."),
            [tr("Recognise"), tr("Point (1,234.5)"), tr("Comma (1.234,5)")],
            0,
            advanced=True,
        ),
        p.text(
            "IGNORE",
            tr("Columns to ignore"),
            tr(
                "Headers, separated by semicolons, that must not be recognised: one of two columns "
                "for the same variable, or a column that is not what its header suggests. A star "
                "stands for all numeric columns that are not recognised."
            ),
            advanced=True,
        ),
        p.text(
            "COLUMNS",
            tr("Column meanings"),
            tr(
                "What headers mean that are not recognised, such as Oxy=DO; P=TP (µg/L); "
                "Where=station. In a table with a row for each value, the names of the variables "
                "count as headers."
            ),
            advanced=True,
        ),
        p.text(
            "ENCODING",
            tr("Encoding"),
            tr(
                "Of text files that are not in UTF-8, UTF-16, GBK or Windows-1252, such as big5, "
                "cp949, shift_jis or cp1251."
            ),
            advanced=True,
        ),
    ]


def read_options(job: "Job") -> "ReadOptions":
    from ..algorithms.tables.options import Coordinates, DateOrder, DecimalMark, ReadOptions

    return ReadOptions(
        units=job["UNITS"],
        year=job["YEAR"],
        date_order=DateOrder(job["DATE_ORDER"]),
        time_zone=job["TIME_ZONE"],
        coordinates=Coordinates(job["COORDINATES"]),
        crs=job["TABLE_CRS"],
        decimal_mark=DecimalMark(job["DECIMAL_MARK"]),
        ignore=job["IGNORE"],
        columns=job["COLUMNS"],
        encoding=job["ENCODING"],
    )
