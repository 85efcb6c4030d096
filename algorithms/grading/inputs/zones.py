"""Polygons for the groups of a bulletin or a ranking."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import pandas as pd

from ...errors import InputError
from ...i18n import listing, tr
from ...tables.stations.identity import normalized_name
from ...tables.stations.sites import station_places
from ...vectors.reading import Layer, name_of, read_features
from .groups import Grouping, GroupKind
from .records import Records

# 苏州 is 苏州市, and 广西 is 广西壮族自治区.
_SUFFIX = re.compile(r"(?<=..)(?:(?:壮族|回族|维吾尔)?自治区|[省市县区]|地区|流域|province|city)$")


@dataclass(frozen=True)
class GroupZones:
    grouping: Grouping
    shapes: gpd.GeoSeries  # by the group's name; a zone without stations keeps its own

    def beside(self, groups: pd.DataFrame) -> gpd.GeoDataFrame:
        """Rows with a `group`, each on its polygon. Zones without a row are added, blank."""
        absent = pd.DataFrame({"group": self.shapes.index.difference(groups["group"])})
        rows = groups.merge(absent, "outer", "group", sort=False) if len(absent) else groups
        order = pd.Index(groups["group"]).append(pd.Index(absent["group"]))
        rows = rows.set_index("group").loc[order].rename_axis("group").reset_index()
        return gpd.GeoDataFrame(rows, geometry=self.shapes.reindex(order).array)


def read_zones(
    layer: Layer, records: Records, groupings: Sequence[Grouping], by_place: bool
) -> GroupZones:
    """The polygons of the grouping whose names a column of the layer shares most.

    Where none does and `by_place` allows it, the zones group the stations that lie in them.
    """
    zones = read_features(layer)
    name = name_of(zones)
    zones = zones[zones.geom_type.isin(["Polygon", "MultiPolygon"])]
    if zones.empty:
        raise InputError(tr("{name} holds no polygons. Choose other zones (ZONES).", name=name))
    zones = zones.set_geometry(zones.geometry.make_valid())
    columns = zones.drop(columns=zones.geometry.name).astype("string")
    matches = [(g, _matched(columns[c], g.labels)) for g in groupings for c in columns]
    matches = [(g, found) for g, found in matches if found.isin(g.labels).any()]
    if matches:
        grouping, names = max(matches, key=lambda m: m[1][m[1].isin(m[0].labels)].nunique())
    elif by_place and records.table.usable_places is not None:
        names = _zone_names(columns)
        grouping = _by_place(zones, names, records, name)
    else:
        raise InputError(
            tr(
                "No column of {name} names these groups: {groups}. Choose other zones (ZONES), or "
                "spell their names as the records do.",
                name=name,
                groups=listing(group for g in groupings for group in g.labels.unique()) or "–",
            )
        )
    shapes = zones.geometry.to_frame().dissolve(names.to_numpy(object), sort=False).geometry
    unplaced = set(grouping.labels) - {*shapes.index, tr("No group")}
    if unplaced:
        message = tr("These groups have no polygon in {name}: {groups}.")
        records.table.warn(message.format(name=name, groups=listing(sorted(unplaced), 30)))
    return GroupZones(grouping, shapes)


def _matched(names: pd.Series, labels: pd.Series) -> pd.Series:
    """Each zone's name as the records spell it, or else as it is."""

    def stem(name: str) -> str:
        return _SUFFIX.sub("", normalized_name(name))

    groups = labels.unique()
    exact, loose = {normalized_name(g): g for g in groups}, {stem(g): g for g in groups}
    for name in names.dropna():  # beside 长沙市 itself, 长沙县 is another zone
        if normalized_name(name) in exact:
            loose.pop(stem(name), None)
    return names.fillna("–").map(lambda n: exact.get(normalized_name(n)) or loose.get(stem(n), n))


def _zone_names(columns: pd.DataFrame) -> pd.Series:
    """The first column of words that tells most zones apart, or else their numbers."""
    worded = [c for c in columns if columns[c].str.contains(r"[^\d\s.+e-]").fillna(False).all()]
    if not worded:
        return pd.Series([str(n + 1) for n in range(len(columns))], columns.index)
    return columns[max(worded, key=lambda column: columns[column].nunique())]


def _by_place(zones: gpd.GeoDataFrame, names: pd.Series, records: Records, name: str) -> Grouping:
    records.table.places_with_crs()
    places = station_places(records.table, records.station_field)
    points = gpd.GeoSeries(places).to_crs(zones.crs).representative_point()
    stations, found = zones.sindex.query(points, "intersects")
    if len(found) == 0:
        raise InputError(tr("No station lies in a zone of {name} (ZONES).", name=name))
    labels = pd.Series(names.to_numpy(object)[found], points.index[stations])
    labels = labels[~labels.index.duplicated()].reindex(points.index).fillna(tr("No group"))
    records.table.note(
        tr("Stations are grouped by the zone of {name} that they lie in.", name=name)
    )
    return Grouping(GroupKind.FIELD, tr("Zone"), labels, "district")
