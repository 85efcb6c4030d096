"""Results as layers: stations beside their lasting attributes, and zones."""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd

from ..i18n import tr
from ..standards.limits import INDICATORS
from ..standards.scale import GOOD, STATUSES
from ..tables.stations.sites import at_stations, sites_of
from ..vectors.writing import beside_input
from .bulletins.contents import Bulletin
from .bulletins.wording import shares
from .inputs.records import Output, Records
from .inputs.zones import GroupZones
from .methods.means import Means, arrays
from .periods import Period


def with_sites(rows: pd.DataFrame, records: Records, headers: Sequence[str] = ()) -> pd.DataFrame:
    """Rows that have a `station`. `headers` are columns to add even if they vary in a station."""
    table, rows = records.table, rows.reset_index(drop=True)
    if records.has_stations:
        sites = sites_of(table, records.station_field).loc[rows["station"].astype(object)]
        sites = sites.reset_index(drop=True).drop(columns=records.station_header, errors="ignore")
    else:
        sites = at_stations(table, pd.DataFrame(index=rows.index))
    for header in headers:
        if header not in sites and header != records.station_header:
            sites[header] = rows["station"].astype(object).map(records.by_station(header))
    frame = beside_input(sites, rows)
    frame.insert(0, "station", frame.pop("station"))
    return frame


def means_output(
    means: Means,
    records: Records,
    headers: Sequence[str],
    rows: np.ndarray | slice = slice(None),
    failing: bool = False,
) -> Output:
    """The means and their classes. `failing` adds a field of that name, for a map's labels."""
    attributes, spans, period = means.attributes, means.spans, means.spans[0].period
    columns = {"station": attributes["station"]}
    if period.is_dated:
        # Cumulative periods overlap, so on a time line each stands for its last month.
        shown = [
            s.period.finest.containing(s.last) if period is Period.CUMULATIVE else s for s in spans
        ]
        codes = attributes["span"].to_numpy()
        columns["period"] = np.array([span.code for span in spans], object)[codes]
        columns["time"] = pd.DatetimeIndex([span.start for span in shown]).as_unit("ns")[codes]
        columns["until"] = pd.DatetimeIndex([span.end for span in shown]).as_unit("ns")[codes]
    columns["n_samples"] = attributes["n_samples"]
    if period.is_dated and period is not Period.WEEK:
        columns |= {"n_months": attributes["n_months"], "thin": attributes["thin"]}
    decimals = {key: 3 for key in means.rounded if key not in INDICATORS}  # chlorophyll, Secchi
    added = pd.DataFrame(columns | arrays(means.rounded.round(decimals))).join(means.results)
    if failing:
        targets = attributes.get("target", 0)
        added["failing"] = means.grades > np.where(targets > 0, targets, GOOD)
    frame = with_sites(added.iloc[rows], records, headers)
    return Output(frame, "station", *(("time", "until") if period.is_dated else ()))


def zone_statuses(bulletin: Bulletin, zones: GroupZones) -> gpd.GeoDataFrame:
    """Each zone's status and, if the zones are what the bulletin ranks, its rank."""
    verdicts = bulletin.of(zones.grouping)
    verdicts = verdicts[verdicts["group"] != tr("No group")]
    frame = pd.DataFrame(
        {
            "group": verdicts["group"],
            "status": (verdicts["status"] + 1).astype("Int32"),
            "stat_name": [tr(STATUSES[status]) for status in verdicts["status"]],
            "n_stations": verdicts["stations"].astype("Int32"),
            "good_pct": (100 * shares(verdicts["good"])).round(1),
            "worst_pct": (100 * shares(verdicts["worst"])).round(1),
            "pollutants": verdicts["pollutants"],
        }
    )
    if bulletin.ranks and bulletin.ranked is zones.grouping:
        frame = frame.merge(bulletin.ranks.table[["group", "cwqi", "rank"]], "left", "group")
    return zones.beside(frame)
