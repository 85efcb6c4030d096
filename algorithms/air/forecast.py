"""Hourly NOx from a trained model: a hindcast over the past, a forecast over the weather ahead."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from ..i18n import listing, tr
from ..progress import SILENT, Progress
from ..tables.options import DEFAULTS, ReadOptions
from ..tables.reading import TableSource, read_table
from ..tables.table import Table
from ..tables.variables import Variable
from ..tables.vocabulary import TERMS
from ..threads import in_threads
from .clock import HOUR, times_of
from .hours import TARGET, Readings, hourly, require_room
from .model import Basis, NoxModel, basis_of
from .published import published_keys
from .stations import UNNAMED, Track, at_stations, placed_row, shown, tracks_of
from .variables import measured, readings_of, target_of

# Values this many times off the training range are in another unit: slips are by 60 or 1000.
FAR = 20


@dataclass(frozen=True)
class Forecast:
    """`rows` has station, time, nox_pred, nox_low, nox_high, nox_obs, kind and basis."""

    rows: pd.DataFrame
    model: NoxModel
    tables: list[Table]
    unit: str


def forecast_nox(
    source: TableSource,
    model: NoxModel | str | Path,
    future: TableSource | None = None,
    *,
    time_field: str | None = None,
    station_field: str | None = None,
    hindcast: bool = True,
    stations: TableSource | None = None,
    options: ReadOptions = DEFAULTS,
    progress: Progress = SILENT,
) -> Forecast:
    """A row for each station and hour that has its weather, in time order.

    Each hour is forecast from the concentrations of at least the model's lead earlier. `future`
    holds weather and traffic; without a station column it holds for every station.
    """
    model = model if isinstance(model, NoxModel) else NoxModel.load(model)
    table = read_table(source, options, progress.part(0, 0.2), stations)
    fields = {"station": station_field, "time": time_field}
    tracks = _tracks(table, model, fields)
    trained_as = _match_stations(tracks, model, table)
    variables = _variables(table, tracks.values(), model)
    records = {name: readings_of(tracks[name], variables) for name in trained_as}
    _check_units(table, variables, records.values(), model)
    tables, ahead = [table], {}
    if future is not None:
        tables.append(read_table(future, options, progress.part(0.2, 0.3)))
        ahead = _ahead(tables[1], table, model, fields, list(records))
    require_room(
        replace(record, seconds=np.r_[record.seconds, ahead.get(name, record).seconds])
        for name, record in records.items()
    )

    def predict(name: str) -> pd.DataFrame:
        hours = hourly(trained_as[name], records[name], model.roles, ahead.get(name))
        observed = hours.values[TARGET]
        end = hours.numbers[~np.isnan(observed)].max(initial=hours.numbers[0] - 1)
        rows = hours.with_weather(model.roles) & (hindcast | (hours.numbers > end))
        numbers, bounds = hours.numbers[rows], model.predict(hours, rows)
        fitted = (model.span[0] <= numbers) & (numbers <= model.span[1])
        return pd.DataFrame(
            {
                "station": shown(name, table),
                "time": times_of(numbers * HOUR),
                **dict(zip(("nox_pred", "nox_low", "nox_high"), bounds.T, strict=True)),
                "nox_obs": observed[rows],
                "kind": np.select([numbers > end, fitted], ["forecast", "fitted"], "hindcast"),
                "basis": np.array([b.name.lower() for b in Basis])[
                    basis_of(hours, model.roles)[rows]
                ],
                "row": placed_row(tracks[name], table),
            }
        )

    parts = dict(zip(records, in_threads(predict, records, progress.part(0.3, 0.9)), strict=True))
    if len(empty := [shown(name, table) for name, part in parts.items() if part.empty]) == len(
        parts
    ):
        raise InputError(
            tr(
                "There is no hour with weather to forecast. Give the weather of the coming hours "
                "in Weather and traffic ahead (FUTURE)."
            )
        )
    if empty:
        table.warn(
            tr(
                "These stations have no hour with weather to forecast: {stations}.",
                stations=listing(empty),
            )
        )
    rows = pd.concat([part for part in parts.values() if len(part)])
    rows = rows.sort_values("time", kind="stable", ignore_index=True)
    places, target = rows.pop("row").to_numpy(), model.variables[TARGET]
    unit = target.unit or (variables[TARGET].unit if TARGET in variables else "")
    return Forecast(at_stations(rows, places, table), model, tables, unit)


def _tracks(
    table: Table, model: NoxModel, fields: dict[str, str | None], like: Table | None = None
) -> dict[str, Track]:
    """A field that was named, here or in training, is used wherever a table has it."""
    named = {}
    for part, given in fields.items():
        found = (name for name in (given, model.fields[part]) if name and table.has(name))
        named[part] = next(found, None if like else given)
    return tracks_of(table, named["station"], named["time"], like, table.in_service)


def _match_stations(tracks: dict[str, Track], model: NoxModel, table: Table) -> dict[str, str]:
    """The model's name for each station of the table that it knows."""
    if len(tracks) == len(model.stations) == 1 and UNNAMED in (*tracks, *model.stations):
        return {next(iter(tracks)): model.stations[0]}
    matched = {name: name for name in tracks if name in model.stations}
    strangers = [shown(name, table) for name in tracks if name not in matched]
    if not matched:
        raise InputError(
            tr(
                "The model was trained for {known}, and {table} holds {stations}. Each street "
                "needs its own training. If the names are in another column, choose it in "
                "Station field (STATION_FIELD).",
                known=listing(name or tr("one unnamed station") for name in model.stations),
                table=table.name,
                stations=listing(name or tr("one unnamed station") for name in tracks),
            )
        )
    if strangers:
        table.warn(
            tr(
                "The model was not trained for these stations, which were left out: {stations}.",
                stations=listing(strangers),
            )
        )
    return matched


def _variables(table: Table, tracks: Iterable[Track], model: NoxModel) -> dict[str, Variable]:
    roles, named = model.roles, model.fields["target"]
    keys = published_keys(roles) if model.is_published else roles.known + roles.pollutants
    has_target = table.has(named or "nox") or (not named and table.has("no") and table.has("no2"))
    needs_target = roles.lead and not model.is_published and not has_target
    _require(table, [named or "nox"] * bool(needs_target) + [k for k in keys if k != "traffic"])
    variables = {key: measured(table, key) for key in keys if table.has(key)}
    return variables | ({TARGET: target_of(table, tracks, named)} if has_target else {})


def _ahead(
    table: Table, past: Table, model: NoxModel, fields: dict[str, str | None], stations: list[str]
) -> dict[str, Readings]:
    _require(table, model.roles.weather)
    variables = {key: measured(table, key) for key in model.roles.known if table.has(key)}
    tracks = _tracks(table, model, fields, past)
    records = {name: readings_of(track, variables) for name, track in tracks.items()}
    _check_units(table, variables, records.values(), model)
    if len(records) == 1 and UNNAMED in (*records, *stations):
        return dict.fromkeys(stations, next(iter(records.values())))
    if not records.keys() & set(stations):
        raise InputError(
            tr(
                "{table} holds the stations {stations}, and none of them is in {past}. Use the "
                "same names, or leave out the station column if the weather holds for all.",
                table=table.name,
                stations=listing(records),
                past=past.name,
            )
        )
    if lacking := [name for name in stations if name not in records]:
        table.warn(tr("There is no weather ahead for {stations}.", stations=listing(lacking)))
    return records


def _require(table: Table, keys: Iterable[str]) -> None:
    if lacking := [key for key in keys if not table.has(key)]:
        raise InputError(
            tr(
                "{table} lacks what the model was trained on: {variables}. Add those columns, or "
                "train a model without them.",
                table=table.name,
                variables=listing(
                    f"{tr(TERMS[k].name)} ({k})" if k in TERMS else k for k in lacking
                ),
            )
        )


def _check_units(
    table: Table, variables: dict[str, Variable], records: Iterable[Readings], model: NoxModel
) -> None:
    records = list(records)
    for key, variable in variables.items():
        trained = model.variables[key]
        if key != "traffic" and variable.unit and trained.unit and variable.unit != trained.unit:
            raise InputError(
                tr(
                    "{table}: {column} is in {unit}, and the model was trained on {trained}. "
                    "Convert the column, or train the model on the same unit.",
                    table=table.name,
                    column=variable.header,
                    unit=variable.unit,
                    trained=trained.unit,
                )
            )
        values = np.concatenate([record.values[key] for record in records])
        low, high, values = trained.low or 0, trained.high or 0, values[values > 0]
        is_stated = key != "traffic" and variable.unit and trained.unit
        if is_stated or not len(values) or high <= 0 or key == "rain":
            continue
        median, top = np.percentile(values, [50, 99])
        if median > FAR * high or (len(values) >= 24 and top < high / (2 * FAR)):
            raise InputError(
                tr(
                    "{table}: {column} is typically {median:.3g}, and ran from {low:.3g} to "
                    "{high:.3g} in training. It seems to be in another unit. Convert the column, "
                    "or train the model on the same unit.",
                    table=table.name,
                    column=variable.header,
                    median=median,
                    low=low,
                    high=high,
                )
            )
