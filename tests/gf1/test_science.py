"""Sun, RPC, calibration and atmosphere against references that were computed elsewhere."""

import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from envirogauge.algorithms.errors import InputError
from envirogauge.algorithms.satellite.gf1.atmosphere import Angles, Atmosphere, season
from envirogauge.algorithms.satellite.gf1.calibration import (
    calibration,
    parse_gains,
    solar_irradiance,
)
from envirogauge.algorithms.satellite.gf1.metadata import CAMERAS, read_metadata
from envirogauge.algorithms.satellite.gf1.rpc import read_rpc
from envirogauge.algorithms.satellite.gf1.sun import sun_distance, sun_position
from envirogauge.benchmarks.gf1_products import real_part


def test_the_sun_stands_where_five_real_products_say(data):
    for row in pd.read_csv(data / "gf1/sun_check.csv").itertuples():
        time = datetime.datetime.fromisoformat(f"{row.CenterTime}+08:00")
        stated = row.xml_SolarZenith, row.xml_SolarAzimuth
        assert sun_position(time, row.lon, row.lat) == pytest.approx(stated, abs=0.02)


@pytest.mark.parametrize(("day", "distance"), [("2020-01-05", 0.98324), ("2020-07-04", 1.01669)])
def test_perihelion_and_aphelion(day, distance):
    time = datetime.datetime.fromisoformat(f"{day}T10:00+00:00")
    assert sun_distance(time) == pytest.approx(distance, abs=1e-4)


def test_the_real_metadata_and_rpc(data):
    xml, rpb = real_part(data, 0, 0, (13719, 12000))
    metadata, rpc = read_metadata(xml, "a"), read_rpc(rpb, "a")
    assert (metadata.camera, metadata.time.isoformat()) == ("WFV3", "2020-05-23T05:03:08+00:00")
    column, row, height, *place = pd.read_csv(data / "gf1/rpc_checkpoints.csv").to_numpy().T
    np.testing.assert_allclose(rpc.ground(column - 0.5, row - 0.5, height), place, atol=1e-6)
    zenith, azimuth = rpc.view(*rpc.ground([6000], [6859], 0))
    assert (zenith[0], azimuth[0]) == pytest.approx((90 - 81.2272, 281.853), abs=0.1)


def test_the_tables_hold_the_published_figures(data):
    gains = pd.read_csv(data / "gf1/calibration.csv").query("satellite == 'GF1'")
    for (camera, year), rows in gains.groupby(["camera", "year"]):
        found = calibration(camera, year)
        np.testing.assert_allclose(
            [found.gains, found.offsets], rows[["gain", "offset"]].T, atol=1e-6
        )
    for camera, rows in (
        pd.read_csv(data / "gf1/esun.csv").query("satellite == 'GF1'").groupby("camera")
    ):
        assert list(solar_irradiance(camera)) == list(rows.esun)


def test_labelled_gains_apply_to_their_camera_and_year_only():
    text = "wfv1 2023：0.1，0.2，0.3，0.4；WFV2 2023: .2 .2 .2 .2 1 2 3 -4"
    assert list(calibration("WFV1", 2023, text).gains) == [0.1, 0.2, 0.3, 0.4]
    assert list(calibration("WFV2", 2023, text).offsets) == [1, 2, 3, -4]
    assert calibration("WFV1", 2020, text).year == 2020
    with pytest.raises(InputError, match="no calibration gains for WFV3 in 2023"):
        calibration("WFV3", 2023, text)
    with pytest.raises(InputError, match="label each set"):
        parse_gains("0.1 0.2 0.3 0.4", many=True)


@pytest.mark.parametrize(
    "text", ["5.851 7.153 8.368 7.474", ".1 .2 .3", "a b c d", "nan .1 .1 .1", "0,1 0,1 0,1 0,1"]
)
def test_unusable_gains(text):
    with pytest.raises(InputError, match="cannot be used"):
        parse_gains(text)


def test_the_table_recovers_the_reflectance_of_6s(data):
    errors = []
    for _, case in pd.read_csv(data / "gf1/sixs_reference.csv").groupby("case"):
        angles = Angles(*case[["sun_zenith", "view_zenith", "rel_azimuth"]].to_numpy()[:1].T)
        air = Atmosphere("WFV1", angles, {case.atmosphere.iloc[0]: 1}).terms(case.aot550.iloc[0], 0)
        errors.append(
            abs(air.ground(case[["toa_rho_0p02", "toa_rho_0p30"]].to_numpy()) - [0.02, 0.3]).max()
        )
    assert np.mean(np.array(errors) < 0.005) >= 0.95


@given(
    st.sampled_from(CAMERAS),
    st.floats(0, 76),
    st.floats(0, 45),
    st.floats(-360, 360),
    st.floats(0, 1),
)
def test_haze_brightens_and_height_darkens_black_ground(camera, sun, view, azimuth, aot):
    angles = Angles(*np.array([[sun], [view], [azimuth]]))
    air = Atmosphere(camera, angles, {"tropical": 1})
    low, high, hazy = air.terms(aot, 0), air.terms(aot, 3000), air.terms(aot + 0.2, 0)
    assert (high.path < low.path).all() and (low.path < hazy.path).all()
    assert (high.transmittance > low.transmittance).all() and (high.gas <= 1).all()
    np.testing.assert_allclose(low.ground(low.toa(0.2)), 0.2)


def test_seasons_are_reversed_in_the_south():
    july = datetime.date(2020, 7, 1)
    assert season(july, 31)["midlat_summer"] == season(july, -31)["midlat_winter"] == 1
