"""Frames as files."""

from collections.abc import Iterable
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio
import xlsxwriter
from pyogrio.errors import DataLayerError, DataSourceError
from xlsxwriter.exceptions import FileCreateError

from ..errors import InputError
from ..files import staged, unwritable
from ..i18n import tr

SHEET_ROWS = 1_048_575
# Cells that a spreadsheet would run as a formula. Signed numbers and the "--" of no data are safe.
_FORMULA = r"^(?=[=@\t\r]|[+-](?![-\d.,\s]*(?:[eE][+-]?\d+)?$))"


def beside_input(inputs: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """The input's rows with our columns added. An input column that clashes gets `_in`."""
    renamed = _free_names(inputs.columns, results.columns)
    joined = inputs.rename(columns=renamed)
    joined[list(results.columns)] = results.set_axis(inputs.index)
    return joined


def _free_names(names: Iterable[str], ours: Iterable[str]) -> dict[str, str]:
    # Field names are compared without case in GeoPackages and shapefiles.
    clashing = {name.lower() for name in ours}
    taken = clashing | {name.lower() for name in names}
    renamed = {}
    for name in names:
        if name.lower() in clashing:
            free = name
            while free.lower() in taken:
                free += "_in"
            taken.add(free.lower())
            renamed[name] = free
    return renamed


def write_layer(frame: pd.DataFrame, path: str | Path, layer: str | None = None) -> None:
    """Write a new file in the format that its extension names."""
    suffix = Path(path).suffix.lower()
    with staged(path) as target:
        try:
            if suffix == ".csv":
                _write_csv(_without_geometry(frame), target)
            elif suffix == ".xlsx":
                _write_workbook(_without_geometry(frame), target)
            else:
                _write_ogr(frame, target, layer or target.stem)
        except (OSError, DataLayerError, DataSourceError, FileCreateError) as error:
            raise unwritable(path, error) from error


def _write_ogr(frame: pd.DataFrame, path: Path, layer: str) -> None:
    options = {}
    if path.suffix.lower() == ".gpkg":
        # An input's own `fid` or `geom` is an ordinary column here: its values may repeat.
        ours = {"FID": "fid", "GEOMETRY_NAME": "geom"}
        free = _free_names(list(ours.values()), map(str, frame.columns))
        options = {option: free.get(name, name) for option, name in ours.items()}
    elif path.suffix.lower() == ".shp":
        frame = frame.rename(columns=_shapefile_names(frame.columns))
    pyogrio.write_dataframe(frame, path, layer=layer, layer_options=options, encoding="UTF-8")


def _shapefile_names(names: Iterable[str]) -> dict[str, str]:
    """Long names cut to ten bytes. GDAL would cut them in the middle of a Chinese character."""
    taken, cut = {name.lower() for name in names}, {}
    for name in (name for name in names if len(name.encode()) > 10):
        endings = ("", *map(str, range(1, len(taken) + 1)))
        tries = (name.encode()[: 10 - len(end)].decode(errors="ignore") + end for end in endings)
        cut[name] = next(short for short in tries if short.lower() not in taken)
        taken.add(cut[name].lower())
    return cut


def _without_geometry(frame: pd.DataFrame) -> pd.DataFrame:
    """Points keep their place as longitude and latitude."""
    if not isinstance(frame, gpd.GeoDataFrame):
        return frame
    table = pd.DataFrame(frame.drop(columns=frame.geometry.name))
    if frame.crs and "lon" not in table and set(frame.geom_type.dropna()) == {"Point"}:
        points = frame.geometry.to_crs(4326)
        table = table.assign(lon=points.x.round(7), lat=points.y.round(7))
    return table


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    def as_text(values: pd.Series) -> pd.Series:
        codes, words = pd.factorize(values)
        safe = pd.Series(words, dtype=object).replace(_FORMULA, "'", regex=True)
        return safe.reindex(codes).set_axis(values.index)

    text = table.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"])
    table = table.assign(**{name: as_text(text[name]) for name in text})
    # Without the byte order mark Excel garbles Chinese.
    header = as_text(table.columns.to_series()).tolist()
    table.to_csv(path, index=False, header=header, encoding="utf-8-sig")


def open_workbook(path: Path) -> xlsxwriter.Workbook:
    """A workbook in which text stays text."""
    options = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "remove_timezone": True,
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd hh:mm",
    }
    return xlsxwriter.Workbook(path, options)


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    if len(table) > SHEET_ROWS:
        raise InputError(
            tr("{rows:,} rows do not fit in a workbook. Save as GeoPackage.", rows=len(table))
        )
    with open_workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
        for number, (_, values) in enumerate(table.items()):
            sheet.write_column(1, number, values.astype(object).where(values.notna(), None))
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, table.shape[1] - 1, 16)
