"""Where the sun stands, by the low-precision formulae of the Astronomical Almanac (0.01 degree)."""

import datetime
from typing import Any

import numpy as np

_EPOCH = datetime.datetime(2000, 1, 1, 12, tzinfo=datetime.timezone.utc)


def _days_and_anomaly(time: datetime.datetime) -> tuple[float, float]:
    days = (time - _EPOCH) / datetime.timedelta(days=1)
    return days, np.radians(357.528 + 0.9856003 * days)


def sun_distance(time: datetime.datetime) -> float:
    """In astronomical units."""
    _, anomaly = _days_and_anomaly(time)
    return float(1.00014 - 0.01671 * np.cos(anomaly) - 0.00014 * np.cos(2 * anomaly))


def sun_position(time: datetime.datetime, lon: Any, lat: Any) -> tuple[np.ndarray, np.ndarray]:
    """The zenith angle, and the azimuth clockwise from north, in degrees."""
    days, anomaly = _days_and_anomaly(time)
    mean_longitude = 280.460 + 0.9856474 * days
    ecliptic = np.radians(mean_longitude + 1.915 * np.sin(anomaly) + 0.020 * np.sin(2 * anomaly))
    tilt = np.radians(23.439 - 4e-7 * days)
    ascension = np.arctan2(np.cos(tilt) * np.sin(ecliptic), np.cos(ecliptic))
    declination = np.arcsin(np.sin(tilt) * np.sin(ecliptic))
    hour = np.radians(280.46061837 + 360.98564736629 * days + lon) - ascension
    sin, cos = np.sin(np.radians(lat)), np.cos(np.radians(lat))
    east = -np.cos(declination) * np.sin(hour)
    north = cos * np.sin(declination) - sin * np.cos(declination) * np.cos(hour)
    up = sin * np.sin(declination) + cos * np.cos(declination) * np.cos(hour)
    zenith = np.arctan2(np.hypot(east, north), up)
    return np.degrees(zenith), np.degrees(np.arctan2(east, north)) % 360
