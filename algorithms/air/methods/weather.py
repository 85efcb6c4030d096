"""The weather of the last hours and days. Pollution builds up, so the hour alone tells little."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..series.clock import YEAR_HOURS, ewma, shifted
from ..series.hours import Hours, Roles

HALF_LIVES = (2, 6, 18, 54, 300)  # hours


class WeatherHistory:
    """`now` is hours x variables, with spreads of about 1. `means` are its moving averages."""

    def __init__(self, hours: Hours, roles: Roles, scores: np.ndarray, wind: np.ndarray) -> None:
        """`scores` are the z-scores of the present variables, and `wind` is in mean speeds."""
        columns = {key: scores[:, n] for n, key in enumerate(roles.present) if key in roles.weather}
        if _has_dew_point(roles):
            temperature = hours.values["air_temp"]
            dew_point = _dew_point(hours, roles)
            # The dew point marks the air mass, and its depression the nearness of saturation.
            columns["air_temp"], columns["dew_point"] = (temperature - 13) / 10, dew_point / 10
            columns["depression"] = np.sqrt(np.maximum(temperature - dew_point, 0)) - 3
        table = np.column_stack(
            [*columns.values(), 2 * np.sqrt(np.abs(wind)) - 2, wind.real, wind.imag]
        )
        self.depression = np.nan_to_num(columns.get("depression", np.zeros(len(hours))))
        self.means = [ewma(table, half_life, 1e-9) for half_life in HALF_LIVES]
        self.now = np.where(np.isnan(table), self.means[0], table)

    def bands(self, rows: np.ndarray) -> list[np.ndarray]:
        """The present weather, and its swings at each time scale."""
        steps = [part[rows] for part in (self.now, *self.means)]
        return [steps[0], *map(np.subtract, steps, steps[1:])]

    def predictors(self) -> list[np.ndarray]:
        """Means, anomalies and 24-hour changes."""
        hours_2, hours_6, hours_18, hours_54, hours_300 = self.means
        changes = [np.nan_to_num(part - shifted(part, 24)) for part in (self.now, hours_6)]
        return [hours_18, self.now - hours_300, hours_6 - hours_54, hours_2 - hours_18, *changes]


def mixing(hours: Hours, wind: np.ndarray) -> list[np.ndarray]:
    """Signs of how deeply the air is mixed: the sun, the day's warming, gusts and calms."""
    summer = -np.cos(2 * np.pi * (hours.numbers + 10 * 24) / YEAR_HOURS)
    sun = [np.cos(2 * np.pi * (hours.numbers - noon) / 24) + 0.35 * summer for noon in (10, 12, 14)]
    temperature = hours.values.get("air_temp", np.zeros(len(hours)))
    coldest, warmest = -_highest(-temperature, 24), _highest(temperature, 24)
    warming = [temperature - shifted(temperature, lag) for lag in (1, 3)]
    warming += [temperature - coldest, warmest - temperature, warmest - coldest]
    gusts = [_highest(np.abs(wind), span) for span in (4, 12, 24)]
    calms = [ewma(1 / (np.abs(wind) + 0.25), half_life, 1e-9) for half_life in (2, 8)]
    return [np.nan_to_num(column) for column in (*sun, *warming, *gusts, *calms)]


def _highest(values: np.ndarray, span: int) -> np.ndarray:
    """Of each hour and those before it, passing over gaps."""
    padded = np.append(np.full(span - 1, np.nan), values)
    return np.asarray(np.fmax.reduce(sliding_window_view(padded, len(values))))


def history_width(roles: Roles) -> int:
    """The number of variables in a WeatherHistory."""
    keys = set(roles.present) & set(roles.weather)
    return len(keys | {"dew_point", "depression"} if _has_dew_point(roles) else keys) + 3


def _has_dew_point(roles: Roles) -> bool:
    return "air_temp" in roles.known and ("dew_point" in roles.known or "humidity" in roles.known)


def _dew_point(hours: Hours, roles: Roles) -> np.ndarray:
    """As measured, or else by Magnus's formula with Sonntag's constants."""
    if "dew_point" in roles.known:
        return hours.values["dew_point"]
    temperature, humidity = hours.values["air_temp"], hours.values["humidity"].clip(1, 100)
    gamma = np.log(humidity / 100) + 17.62 * temperature / (243.12 + temperature)
    return np.asarray(243.12 * gamma / (17.62 - gamma))
